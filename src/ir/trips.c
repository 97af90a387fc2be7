#include "ir/trips.h"

#include "ir/cfg.h"
#include "ir/range.h"

IrValue ir_latch_test(const IrLoop *loop, bool *again_if)
{
    const IrBlock *latch = ir_latch(loop);
    if (latch->last->op != IR_BRANCH)
        return NULL;
    IrValue test = ir_current(latch->last->src[0]);
    *again_if = (latch->succ[0] == loop->header) != (test->op == IR_BNOT);
    return test->op == IR_BNOT ? ir_current(test->src[0]) : test;
}

IrBlock *ir_after_latch(const IrLoop *loop)
{
    const IrBlock *latch = ir_latch(loop);
    return latch->succ[latch->succ[0] == loop->header];
}

IrValue ir_count_trips(IrFunction *fn, PolyCache *polys, const IrLoop *loop)
{
    bool again_if;
    IrValue test = ir_latch_test(loop, &again_if);
    if (!test || (test->op != IR_EQ && test->op != IR_SLT && test->op != IR_ULT))
        return NULL;
    IrValue src[2] = {ir_current(test->src[0]), ir_current(test->src[1])};
    uint32_t side = ir_loop_contains(loop, src[1]->block);
    IrValue limit = src[!side];
    int32_t step;
    Poly start;
    if (ir_loop_contains(loop, limit->block) || !poly_constant_step(polys, loop, src[side], &step) ||
        !poly_start(polys, loop, poly_of(polys, src[side]), &start))
        return NULL;
    bool rises = step > 0, stays_below = again_if == !side;
    uint32_t size = rises ? (uint32_t)step : -(uint32_t)step;
    if (!is_power_of_two(size) || (test->op == IR_EQ ? again_if : rises != stays_below))
        return NULL;
    /* A counter that can pass its limit can also wrap round; only the signed kind may be assumed not to. */
    if (test->op == IR_ULT && (size > 1 || !again_if) &&
        !(rises && ir_is_nonnegative(limit) && size < 1U << 30))
        return NULL;

    IrBuilder b = ir_before(fn, ir_preheader(loop)->last);
    IrValue first = src[side] = poly_build(&b, &start);
    IrValue distance = rises ? ir_op2(&b, IR_SUB, limit, first) : ir_op2(&b, IR_SUB, first, limit);
    if (test->op == IR_EQ)
        return ir_opi(&b, IR_ADD, ir_opi(&b, IR_UDIV, distance, size), 1);
    IrValue trips = ir_opi(&b, IR_ADD, ir_opi(&b, IR_UDIV, ir_opi(&b, IR_SUB, distance, again_if), size), 2);
    IrValue holds = ir_op2(&b, test->op, src[0], src[1]), once = ir_const(fn, 1);
    return again_if ? ir_select(&b, holds, trips, once) : ir_select(&b, holds, once, trips);
}

IrInstr *ir_countdown_of(const IrLoop *loop)
{
    bool again_if;
    IrValue test = ir_latch_test(loop, &again_if);
    if (!test || test->op != IR_EQ || again_if || !ir_is_const(test->src[1], 0))
        return NULL;
    IrValue next = test->src[0];
    if (next->op != IR_ADD || !ir_is_const(next->src[1], UINT32_MAX))
        return NULL;
    IrInstr *counter = next->src[0];
    return counter->op == IR_PHI && counter->block == loop->header && counter->src[1] == next ? counter
                                                                                              : NULL;
}
