/* Ends each counted inner loop by a counter that falls to zero. The subtraction then sets the flags, the
 * limit needs no register, and loads that run ahead can tell how many trips are left.
 *
 * Needs and leaves: masked code.
 */
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "ir/trips.h"
#include "normalize/passes.h"

void count_down(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_hoist_invariants(fn);
    PolyCache polys = {0};
    VEC_EACH (each, fn->loops) {
        const IrLoop *loop = *each;
        IrValue trips = loop->has_children || ir_countdown_of(loop) ? NULL : ir_count_trips(fn, &polys, loop);
        if (!trips)
            continue;
        IrBlock *latch = ir_latch(loop);
        IrBuilder b = ir_before(fn, latch->last);
        IrInstr *counter = ir_new_phi(fn, loop->header, IR_WORD);
        counter->src[0] = trips;
        counter->src[1] = ir_opi(&b, IR_ADD, counter, UINT32_MAX);
        IrValue is_done = ir_opi(&b, IR_EQ, counter->src[1], 0);
        latch->last->src[0] = latch->succ[0] == loop->header ? ir_op1(&b, IR_BNOT, is_done) : is_done;
    }
    arena_free(&polys.arena);
}
