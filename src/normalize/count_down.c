/* Shifts a counter that only ends its loop so that it ends at zero. The addition then sets the flags, and
 * the limit needs no register.
 *
 * Needs and leaves: masked code.
 */
#include "ir/builder.h"
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "normalize/passes.h"

static void shift_counter(IrFunction *fn, const IrLoop *loop, const uint32_t *uses)
{
    const IrInstr *end = ir_latch(loop)->last;
    if (end->op != IR_BRANCH)
        return;
    IrInstr *test = end->src[0]->op == IR_BNOT ? end->src[0]->src[0] : end->src[0];
    for (uint32_t side = 0; test->op == IR_EQ && side < 2; side++) {
        IrValue next = test->src[side], limit = test->src[!side];
        if (next->op != IR_ADD || uses[next->id] != 2 || ir_loop_contains(loop, limit->block) ||
            ir_is_const(limit, 0))
            continue;
        IrInstr *counter = next->src[0];
        if (counter->op != IR_PHI || counter->block != loop->header || counter->src[1] != next ||
            uses[counter->id] != 1)
            continue;
        IrBuilder b = ir_before(fn, ir_preheader(loop)->last);
        counter->src[0] = ir_op2(&b, IR_SUB, counter->src[0], limit);
        counter->bound = next->bound = 0;
        test->src[0] = next;
        test->src[1] = ir_const(fn, 0);
        return;
    }
}

void count_down(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_remove_dead_code(fn);
    ir_normalize_loops(fn);
    const uint32_t *uses = ir_count_uses(fn);
    VEC_EACH (loop, fn->loops)
        shift_counter(fn, *loop, uses);
}
