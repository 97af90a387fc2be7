/* Keeps in a register what one iteration stores and the next loads, as in a running sum or a recursive
 * filter. Such a load could only go by DMA.
 *
 * Needs and leaves: one work-item's code.
 */
#include "ir/cfg.h"
#include "ir/polynomial.h"
#include "normalize/passes.h"

/* The loop's one effect, if that is a plain store of a word. */
static IrInstr *only_store(const IrLoop *loop)
{
    IrInstr *found = NULL;
    IR_EACH_INSTR (instr, loop->header) {
        if (!ir_is(instr, IR_EFFECT) || instr == loop->header->last)
            continue;
        if (found || instr->op != IR_STORE || instr->access.bytes != 4 || instr->access.is_volatile)
            return NULL;
        found = instr;
    }
    return ir_latch(loop) == loop->header ? found : NULL;
}

static bool reads_previous(PolyCache *polys, const IrLoop *loop, const IrInstr *load, const IrInstr *store)
{
    const Poly *address = poly_of(polys, load->src[0]);
    Poly next;
    return load->access.space == store->access.space && load->access.bytes == 4 &&
           !load->access.is_volatile && poly_step(polys, loop, address, &next) &&
           poly_add(&next, address, 1) && poly_equal(&next, poly_of(polys, store->src[0]));
}

void forward_stores(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_normalize_loops(fn);
    PolyCache polys = {0};
    VEC_EACH (each, fn->loops) {
        const IrLoop *loop = *each;
        IrInstr *store = only_store(loop);
        Poly start;
        IR_EACH_INSTR (load, loop->header) {
            if (!store || load == store)
                break;
            if (load->op != IR_LOAD || !reads_previous(&polys, loop, load, store) ||
                !poly_start(&polys, loop, poly_of(&polys, load->src[0]), &start))
                continue;
            IrBuilder b = ir_before(fn, ir_preheader(loop)->last);
            b.at = load->at;
            IrInstr *kept = ir_new_phi(fn, loop->header, IR_WORD);
            kept->src[0] = ir_load(&b, load->access, poly_build(&b, &start));
            kept->src[1] = store->src[1];
            ir_replace(load, kept);
        }
    }
    arena_free(&polys.arena);
    ir_resolve(fn);
}
