/* Reuses loads in a loop that slides along an array, one word further in each iteration, as a filter does.
 * What a vector needs next is what it has now, moved one lane down, and the first word of the vector beside
 * it. So only the last of a QPU's vectors keeps loading.
 *
 * Needs and leaves: only word loads that the TMU may serve.
 */
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "normalize/loads.h"
#include "normalize/passes.h"

enum { MOST_LOADS = 32 };

static bool slides(PolyCache *polys, IrShapes shapes, const IrLoop *loop, const IrInstr *load)
{
    int32_t step;
    return load->block == loop->header && ir_is_const(ir_mask_of(load), 1) && !load->access.unaligned &&
           ir_stride(shapes, load->src[0]) == 4 && poly_constant_step(polys, loop, load->src[0], &step) &&
           step == 4;
}

static bool is_beside(PolyCache *polys, const IrInstr *load, const IrInstr *neighbour)
{
    uint32_t apart;
    return poly_values_apart(polys, load->src[0], neighbour->src[0], &apart) && apart == 4 * IR_LANES;
}

/* Words that the loop may store would be stale by the time that another lane wants them. */
static bool has_stores(const IrFunction *fn, const IrLoop *loop)
{
    for (uint32_t at = loop->header->index; at < loop->end; at++)
        IR_EACH_INSTR (instr, fn->blocks.items[at])
            if (instr->op == IR_VDW || instr->op == IR_CALL)
                return true;
    return false;
}

static void slide(IrFunction *fn, PolyCache *polys, const IrLoop *loop, IrInstr *load, IrValue neighbour)
{
    Poly start;
    if (!poly_start(polys, loop, poly_of(polys, load->src[0]), &start))
        return;
    IrBuilder b = ir_before(fn, ir_preheader(loop)->last);
    IrInstr *window = ir_new_phi(fn, loop->header, IR_WORD);
    window->src[0] = ir_load(&b, load->access, poly_build(&b, &start));
    b = ir_before(fn, ir_latch(loop)->last);
    IrValue is_first = ir_opi(&b, IR_EQ, ir_leaf(&b, IR_LANE, 0), 0);
    window->src[1] = ir_opi(&b, IR_ROTATE, ir_select(&b, is_first, neighbour, window), IR_LANES - 1);
    ir_replace(load, window);
}

void slide_windows(IrFunction *fn, Lowering *lowering)
{
    if (lowering->rules.vectors == 1)
        return;
    ir_normalize_loops(fn);
    IrShapes shapes = ir_find_shapes(fn);
    PolyCache polys = {0};
    VEC_EACH (loop, fn->loops) {
        IrInstrs loads = loads_of_loop(fn, *loop);
        IrInstr *sliding[MOST_LOADS];
        uint32_t count = 0;
        VEC_EACH (load, loads)
            if (count < MOST_LOADS && slides(&polys, shapes, *loop, *load))
                sliding[count++] = *load;
        if (count < 2 || has_stores(fn, *loop))
            continue;
        for (uint32_t i = 0; i < count; i++)
            for (uint32_t j = 0; j < count && sliding[i]->block; j++)
                if (is_beside(&polys, sliding[i], sliding[j]))
                    slide(fn, &polys, *loop, sliding[i], sliding[j]);
    }
    arena_free(&polys.arena);
    ir_resolve(fn);
}
