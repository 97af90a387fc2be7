/* Joins an item's stores to `x[i]` and `x[i ^ distance]`, as in a sorting network or a butterfly. Below a
 * distance of 16 each has holes where the other writes, and would take a transfer for every run of lanes.
 *
 * Needs and leaves: masked code.
 */
#include "ir/flow.h"
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "ir/shape.h"
#include "normalize/passes.h"
#include "normalize/shuffle.h"

enum { MOST_PAIRS = 16 };
enum { PARTNERS_VALUE, PARTNER_STORES };

typedef struct {
    IrInstr *own, *other;
    IrValue distance;
} Pair;

static bool is_plain_store(const IrInstr *instr)
{
    return instr->op == IR_STORE && instr->access.space == IR_GLOBAL && !instr->access.elements &&
           !instr->access.is_volatile;
}

/* NULL unless the second address is the first with its index xor-ed. */
static IrValue distance_between(PolyCache *polys, IrShapes shapes, const IrInstr *own, const IrInstr *other)
{
    uint32_t bytes = own->access.bytes;
    Poly apart = *poly_of(polys, other->src[0]);
    if (ir_stride(shapes, own->src[0]) != (int32_t)bytes ||
        !poly_add(&apart, poly_of(polys, own->src[0]), UINT32_MAX))
        return NULL;
    for (const PolyTerm *term = apart.terms; term < apart.terms + apart.count; term++) {
        IrValue atom = term->atoms[0], distance;
        Poly origin, rest = apart;
        if (atom && !term->atoms[1] && term->coefficient == bytes &&
            shuffle_find_exclusive_or(polys, shapes, atom, &origin, &distance) &&
            poly_add(&rest, poly_of(polys, atom->src[atom->src[0] == distance]), bytes) && rest.count == 1)
            return distance;
    }
    return NULL;
}

static Pair find_pair(PolyCache *polys, IrShapes shapes, IrInstr *second)
{
    IrInstr *first = second->prev;
    while (first && ir_is(first, IR_PURE))
        first = first->prev;
    if (!first || !is_plain_store(first) || first->access.bytes != second->access.bytes ||
        ir_mask_of(first) != ir_mask_of(second))
        return (Pair){0};
    IrValue distance = distance_between(polys, shapes, first, second);
    return distance ? (Pair){first, second, distance}
                    : (Pair){second, first, distance_between(polys, shapes, second, first)};
}

static void join(IrFunction *fn, Pair pair, IrInstr *later)
{
    IrInstr *earlier = later == pair.own ? pair.other : pair.own;
    ir_remove(earlier);
    ir_insert(earlier, later->block, later);
    IrBuilder b = ir_before(fn, earlier);
    IrValue mask = ir_mask_of(later),
            is_near = ir_opi(&b, IR_ULT, ir_opi(&b, IR_ADD, pair.distance, UINT32_MAX), IR_LANES - 1);
    ir_set(&b, PARTNERS_VALUE, ir_undef(fn, IR_WORD));
    ir_set(&b, PARTNER_STORES, ir_truth(fn, false));
    IrIf near = ir_if(&b, IR_BRANCH_ANY, is_near, false);
    ir_set(&b, PARTNERS_VALUE, shuffle_exclusive_or(&b, pair.other->src[1], pair.distance));
    ir_set(&b, PARTNER_STORES,
           ir_op2(&b, IR_BAND, is_near, shuffle_mask_exclusive_or(&b, mask, pair.distance)));
    ir_end_if(&b, &near);
    IrValue partner_stores = ir_get(&b, PARTNER_STORES, IR_BOOL),
            partners_value = ir_get(&b, PARTNERS_VALUE, IR_WORD);
    pair.own->src[1] = later == pair.own ? ir_select(&b, mask, pair.own->src[1], partners_value)
                                         : ir_select(&b, partner_stores, partners_value, pair.own->src[1]);
    pair.own->src[2] = ir_op2(&b, IR_BOR, mask, partner_stores);
    pair.other->src[2] = ir_op2(&b, IR_BAND, mask, ir_op1(&b, IR_BNOT, is_near));
    pair.other->access.some_active = false;
}

void join_partners(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    IrInstrs stores = ir_collect_backward(fn, is_plain_store);
    if (stores.count < 2)
        return;
    IrShapes shapes = ir_find_shapes(fn);
    PolyCache polys = {0};
    uint32_t joined = 0;
    for (uint32_t i = 0; i < stores.count && joined < MOST_PAIRS; i++) {
        Pair pair = find_pair(&polys, shapes, stores.items[i]);
        if (pair.distance) {
            join(fn, pair, stores.items[i++]);
            joined++;
        }
    }
    arena_free(&polys.arena);
    if (joined) {
        ir_promote_variables(fn);
        ir_clean_up(fn);
    }
}
