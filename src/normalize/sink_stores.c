/* Joins stores that end several ways into a block and share an address. Apart, each would have a partial
 * mask, which takes a routine; together they are often one plain transfer.
 *
 * Needs and leaves: one work-item's code.
 */
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "normalize/passes.h"

enum { MOST_WAYS = 32 };

static IrInstr *closing_store(const IrBlock *block)
{
    IrInstr *instr = block->last->prev;
    while (instr && ir_is(instr, IR_PURE))
        instr = instr->prev;
    return block->succ_count == 1 && instr && instr->op == IR_STORE ? instr : NULL;
}

static bool are_alike(PolyCache *polys, const IrInstr *a, const IrInstr *b)
{
    return a->access.space == b->access.space && a->access.bytes == b->access.bytes &&
           a->access.is_volatile == b->access.is_volatile &&
           poly_equal(poly_of(polys, a->src[0]), poly_of(polys, b->src[0]));
}

static void sink_into(IrFunction *fn, PolyCache *polys, IrBlock *join, const IrInstr *model)
{
    /* What all the ways use is defined before they part. */
    IrInstr *value = ir_new_phi(fn, join, IR_WORD);
    IrBuilder b = ir_before(fn, ir_after_phis(join));
    b.at = model->at;
    IrInstr *store = ir_store(&b, model->access, poly_build(&b, poly_of(polys, model->src[0])), value);
    for (uint32_t i = 0; i < join->preds.count; i++) {
        IrInstr *old = closing_store(join->preds.items[i]);
        value->src[i] = old->src[1];
        store->access.objects |= old->access.objects;
        ir_remove(old);
    }
}

/* If only some ways have the store, they get a join of their own, which is returned. */
static IrBlock *sink_one(IrFunction *fn, PolyCache *polys, IrBlock *join)
{
    uint32_t ways = join->preds.count;
    if (ways > MOST_WAYS || (join->loop && join->loop->header == join))
        return NULL;
    for (uint32_t first = 0; first + 1 < ways; first++) {
        const IrInstr *model = closing_store(join->preds.items[first]);
        bool has_it[MOST_WAYS] = {0};
        uint32_t count = 0;
        for (uint32_t i = first; model && i < ways; i++) {
            const IrInstr *store = closing_store(join->preds.items[i]);
            count += has_it[i] = store && are_alike(polys, model, store);
        }
        if (count > 1) {
            join = count == ways ? join : ir_funnel_edges(fn, join, has_it);
            sink_into(fn, polys, join, model);
            return join;
        }
    }
    return NULL;
}

void sink_stores(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    PolyCache polys = {0};
    bool changed = false;
    IR_EACH_BLOCK (block, fn)
        for (IrBlock *join = block; (join = sink_one(fn, &polys, join));)
            changed = true;
    arena_free(&polys.arena);
    if (changed)
        ir_clean_up(fn);
}
