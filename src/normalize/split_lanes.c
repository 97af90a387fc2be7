/* Separates the lane from divisions and masks of an id. If a vector starts at a multiple of 16, then
 * `id / 64` is the same in all its lanes and `id % 64` is still contiguous.
 *
 * Needs and leaves: code with its ids mapped.
 */
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "ir/range.h"
#include "normalize/passes.h"

/* The value in lane 0, if the others count on from it and it is a multiple of 16. */
static IrValue aligned_origin(IrBuilder *b, PolyCache *polys, IrValue value)
{
    Poly rest = *poly_of(polys, value);
    IrValue lane = NULL;
    for (const PolyTerm *term = rest.terms; term < rest.terms + rest.count; term++) {
        uint32_t zeros = (uint32_t)__builtin_ctz(term->coefficient);
        for (int i = 0; i < POLY_DEGREE && term->atoms[i]; i++)
            zeros += ir_low_zeros(term->atoms[i]);
        if (term->coefficient == 1 && term->atoms[0] && term->atoms[0]->op == IR_LANE && !term->atoms[1])
            lane = term->atoms[0];
        else if (zeros < 4)
            return NULL;
    }
    if (!lane || rest.count == 1)
        return NULL;
    poly_add_term(&rest, (PolyTerm){UINT32_MAX, {lane}});
    return poly_build(b, &rest);
}

static IrValue split(IrBuilder *b, IrInstr *instr, void *polys)
{
    IrOp op = instr->op;
    bool divides = op == IR_UDIV || op == IR_UREM;
    if ((!divides && op != IR_SHR && op != IR_AND) || instr->src[1]->op != IR_CONST)
        return NULL;
    uint32_t k = instr->src[1]->imm;
    IrValue origin = divides && k % IR_LANES ? NULL : aligned_origin(b, polys, instr->src[0]);
    if (!origin)
        return NULL;
    IrValue whole = ir_opi(b, op, origin, k);
    return ir_op2(b, IR_ADD, whole, ir_opi(b, op, ir_leaf(b, IR_LANE, 0), k));
}

void split_lanes(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    PolyCache polys = {0};
    if (ir_rewrite_each(fn, split, &polys))
        ir_clean_up(fn);
    arena_free(&polys.arena);
}
