/* Joins stores that end every way into a block and share an address. Apart, each would have a partial mask,
 * which takes a routine; together they are often one plain transfer.
 *
 * Needs and leaves: one work-item's code.
 */
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "normalize/passes.h"

enum { MOST_WAYS = 8 };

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

static bool sink_into(IrFunction *fn, PolyCache *polys, IrBlock *join)
{
    IrInstr *stores[MOST_WAYS];
    uint32_t ways = join->preds.count;
    if (ways < 2 || ways > MOST_WAYS || (join->loop && join->loop->header == join))
        return false;
    for (uint32_t i = 0; i < ways; i++) {
        stores[i] = closing_store(join->preds.items[i]);
        if (!stores[i] || !are_alike(polys, stores[0], stores[i]))
            return false;
    }
    /* What all the ways use is defined before they part. */
    IrInstr *value = ir_new_phi(fn, join, IR_WORD);
    IrBuilder b = ir_before(fn, ir_after_phis(join));
    b.at = stores[0]->at;
    IrInstr *store =
        ir_store(&b, stores[0]->access, poly_build(&b, poly_of(polys, stores[0]->src[0])), value);
    for (uint32_t i = 0; i < ways; i++) {
        value->src[i] = stores[i]->src[1];
        store->access.objects |= stores[i]->access.objects;
        ir_remove(stores[i]);
    }
    return true;
}

void sink_stores(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    PolyCache polys = {0};
    bool changed = false;
    IR_EACH_BLOCK (block, fn)
        while (sink_into(fn, &polys, block))
            changed = true;
    arena_free(&polys.arena);
    if (changed)
        ir_clean_up(fn);
}
