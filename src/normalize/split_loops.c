/* Runs a loop several times, each for some of its sums, if they cannot all be in registers. Loading the
 * operands again is far cheaper than a spill to RAM in every iteration.
 *
 * Needs and leaves: one work-item's code, with stale loads marked.
 */
#include "ir/cfg.h"
#include "ir/copy_loop.h"
#include "ir/optimize.h"
#include "normalize/passes.h"

enum { MOST_SUMS = 44, SUMS_PER_PART = 32, LARGEST_BODY = 2000, MOST_LOOPS = 8 };

/* A phi whose only use is to make its own next value. */
static bool is_sum(const IrInstr *phi, const uint32_t *uses)
{
    IrValue next = phi->src[1];
    return uses[phi->id] == 1 && next->block == phi->block && next->op != IR_PHI && uses[next->id] > 1;
}

static uint32_t count_sums(const IrLoop *loop, const uint32_t *uses)
{
    uint32_t sums = 0, size = 0;
    if (ir_latch(loop) != loop->header || loop->header->succ_count != 2)
        return 0;
    IR_EACH_INSTR (instr, loop->header) {
        if (++size > LARGEST_BODY || (instr != loop->header->last && ir_is(instr, IR_EFFECT)) ||
            instr->access.coherent)
            return 0;
        sums += instr->op == IR_PHI && is_sum(instr, uses);
    }
    return sums;
}

/* Each copy is whole; what its own sums do not need is dead. */
static void split(LoopCopier copier, uint32_t sums, const uint32_t *uses)
{
    const IrBlock *body = copier.body;
    uint32_t parts = (sums + SUMS_PER_PART - 1) / SUMS_PER_PART;
    for (uint32_t part = 0; part < parts; part++) {
        loop_restart(&copier);
        IrBlock *header = ir_do(&copier.b);
        loop_copy_iteration(&copier);
        IrValue truth = loop_copy_of(&copier, body->last->src[0]);
        ir_while(&copier.b, header, IR_BRANCH,
                 body->succ[0] == body ? truth : ir_op1(&copier.b, IR_BNOT, truth));
        uint32_t seen = 0;
        IR_EACH_PHI (phi, body)
            if (is_sum(phi, uses) && seen++ * parts / sums == part)
                loop_take_result(&copier, phi->src[1]);
    }
    loop_retire(&copier);
}

void split_loops(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_normalize_loops(fn);
    const uint32_t *uses = ir_count_uses(fn);
    uint32_t count = 0;
    IrValue *copies = NULL;
    uint32_t values = fn->value_count;
    VEC_EACH (loop, fn->loops) {
        uint32_t sums = count < MOST_LOOPS ? count_sums(*loop, uses) : 0;
        if (sums <= MOST_SUMS)
            continue;
        copies = copies ? copies : ARENA_NEW(fn->arena, IrValue, values);
        split(loop_copier(fn, *loop, copies), sums, uses);
        count++;
    }
    if (count) {
        ir_promote_variables(fn);
        ir_clean_up(fn);
    }
}
