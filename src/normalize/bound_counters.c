/* Notes how large a loop's counter can get, which makes its products and quotients cheaper.
 *
 * Needs and leaves: one work-item's code.
 */
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "ir/range.h"
#include "ir/trips.h"
#include "normalize/passes.h"

/* Idle lanes and early loads count on a little further, and must still multiply exactly. */
enum { LARGEST_TIGHT_BOUND = 1 << 23 };

/* What the loop's test lets `next` be when it goes round again; 0 if that is not known. */
static uint32_t bound_from_test(const IrLoop *loop, const IrInstr *phi)
{
    bool again_if;
    IrValue test = ir_latch_test(loop, &again_if), first = phi->src[0], next = phi->src[1];
    if (!test || test->src_count != 2 || test->src[0] != next || next->op != IR_ADD || next->src[0] != phi ||
        next->src[1]->op != IR_CONST || next->src[1]->imm > LARGEST_TIGHT_BOUND)
        return 0;
    IrValue limit = test->src[1];
    if (test->op == IR_ULT && again_if)
        return ir_upper_bound(limit);
    /* A larger step could wrap round before it met a limit near the top. */
    if (test->op == IR_SLT && again_if && ir_is_nonnegative(first) &&
        (next->src[1]->imm == 1 || ir_upper_bound(limit) < LARGEST_TIGHT_BOUND))
        return ir_upper_bound(first) < LARGEST_TIGHT_BOUND ? min_u32(ir_upper_bound(limit), INT32_MAX) : 0;
    bool meets_limit = test->op == IR_EQ && !again_if && limit->op == IR_CONST && next->src[1]->imm == 1 &&
                       ir_upper_bound(first) < limit->imm;
    return meets_limit ? limit->imm : 0;
}

void bound_counters(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_normalize_loops(fn);
    VEC_EACH (loop, fn->loops) {
        IR_EACH_PHI (phi, (*loop)->header) {
            uint32_t bound = bound_from_test(*loop, phi);
            bound = bound ? max_u32(bound, ir_upper_bound(phi->src[0])) : UINT32_MAX;
            if (bound <= INT32_MAX)
                phi->bound = bound < LARGEST_TIGHT_BOUND ? bound : INT32_MAX;
        }
    }
}
