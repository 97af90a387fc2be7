/* Separates the lane from divisions and masks of an id. If a vector starts at a multiple of 16, then
 * `id / 64` is the same in all its lanes and `id % 64` is still contiguous.
 *
 * Needs and leaves: code with its ids mapped.
 */
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "normalize/passes.h"

typedef struct {
    PolyCache polys;
    IrValue lane;
} Splitting;

/* The value in lane 0, if the others count on from it and it is a multiple of 16. */
static IrValue aligned_origin(Splitting *s, IrBuilder *b, IrValue value)
{
    Poly origin = *poly_of(&s->polys, value);
    if (!poly_add_term(&origin, (PolyTerm){UINT32_MAX, {s->lane}}) || !origin.count ||
        poly_low_zeros(&origin) < 4)
        return NULL;
    return poly_build(b, &origin);
}

static IrValue split(IrBuilder *b, IrInstr *instr, void *context)
{
    Splitting *s = context;
    IrOp op = instr->op;
    bool divides = op == IR_UDIV || op == IR_UREM;
    if ((!divides && op != IR_SHR && op != IR_AND) || instr->src[1]->op != IR_CONST)
        return NULL;
    uint32_t k = instr->src[1]->imm;
    IrValue origin = divides && k % IR_LANES ? NULL : aligned_origin(s, b, instr->src[0]);
    if (!origin)
        return NULL;
    IrValue whole = ir_opi(b, op, origin, k);
    return ir_op2(b, IR_ADD, whole, ir_opi(b, op, s->lane, k));
}

void split_lanes(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    Splitting s = {.lane = ir_entry_leaf(fn, IR_LANE, 0)};
    if (ir_rewrite_each(fn, split, &s))
        ir_clean_up(fn);
    arena_free(&s.polys.arena);
}
