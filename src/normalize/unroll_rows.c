/* Unrolls a loop in which each work-item walks along its own row, so that four words at a time can share
 * one transfer (merge_accesses.c) or one step of a buffer (buffer_rows.c). A second loop takes what is left.
 *
 * Needs and leaves: one work-item's code, with stale loads marked.
 */
#include "ir/cfg.h"
#include "ir/copy_loop.h"
#include "ir/optimize.h"
#include "ir/trips.h"
#include "normalize/passes.h"
#include "normalize/routines.h"

enum { LARGEST_BODY = 100, MOST_LOOPS = 32, FACTOR = ROUTINE_MOST_WORDS };

/* Whether all work-items are likely to make the same number of trips. */
static bool has_common_limit(const IrLoop *loop)
{
    bool again_if;
    IrValue test = ir_latch_test(loop, &again_if);
    for (uint32_t i = 0; test && i < test->src_count; i++)
        if (test->src[i]->op == IR_LOAD)
            return false;
    return true;
}

static bool walks_a_row(PolyCache *polys, const IrLoop *loop)
{
    uint32_t size = 0;
    bool found = false, is_even = has_common_limit(loop);
    IR_EACH_INSTR (instr, loop->header) {
        int32_t step;
        if (++size > LARGEST_BODY || instr->op == IR_BARRIER || instr->op == IR_ATOMIC)
            return false;
        bool is_dma = instr->op == IR_STORE || (instr->op == IR_LOAD && instr->access.coherent);
        bool is_buffered =
            instr->op == IR_LOAD && instr->access.lanes_apart && (instr->access.bytes < 4 || !loop->parent);
        found |= (is_dma || (is_buffered && is_even)) && instr->access.space != IR_PRIVATE &&
                 poly_constant_step(polys, loop, instr->src[0], &step) && abs(step) == instr->access.bytes;
    }
    return found;
}

static void copy_loop(LoopCopier *copier, IrValue trips, uint32_t iterations)
{
    IrBuilder *b = &copier->b;
    IrIf runs = ir_if(b, IR_BRANCH, ir_op1(b, IR_BNOT, ir_opi(b, IR_EQ, trips, 0)), false);
    IrRepeat loop = ir_repeat(b, loop_spare_variable(copier), trips);
    for (uint32_t i = 0; i < iterations; i++)
        loop_copy_iteration(copier);
    ir_end_repeat(b, loop);
    ir_end_if(b, &runs);
}

static void unroll(LoopCopier copier, IrValue trips)
{
    loop_restart(&copier);
    copy_loop(&copier, ir_opi(&copier.b, IR_UDIV, trips, FACTOR), FACTOR);
    /* What is left is too short to be worth a buffer. */
    IR_EACH_INSTR (instr, copier.body)
        instr->access.lanes_apart = false;
    copy_loop(&copier, ir_opi(&copier.b, IR_UREM, trips, FACTOR), 1);
    loop_retire(&copier);
}

void unroll_rows(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_normalize_loops(fn);
    PolyCache polys = {0};
    const IrLoop *chosen[MOST_LOOPS];
    IrValue trips[MOST_LOOPS];
    uint32_t count = 0;
    VEC_EACH (loop, fn->loops) {
        if (count == MOST_LOOPS || ir_latch(*loop) != (*loop)->header || !walks_a_row(&polys, *loop))
            continue;
        trips[count] = ir_count_trips(fn, &polys, chosen[count] = *loop);
        count += trips[count] != NULL;
    }
    IrValue *copies = ARENA_NEW(&polys.arena, IrValue, fn->value_count);
    for (uint32_t i = 0; i < count; i++)
        unroll(loop_copier(fn, chosen[i], copies), trips[i]);
    arena_free(&polys.arena);
    if (count) {
        ir_promote_variables(fn);
        ir_clean_up(fn);
    }
}
