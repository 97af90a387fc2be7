/* Lets a loop's counters and pointers be updated in place.
 *
 * `next = phi + step` can take the phi's register only if the phi is dead by then. So the update sinks to the
 * end of the loop, where it can also set the flags for the branch, and code after the loop that wants the
 * phi's last value gets it back from `next`.
 */
#include "codegen/phases.h"

#include "ir/builder.h"
#include "ir/cfg.h"

typedef struct {
    IrBlock *sink_to; /* for an update: the block that ends its loop */
    IrBlock *exit;    /* for a phi and its update: the loop's only way out, if that leaves from there */
    IrValue undone;   /* for a phi: its last value, computed at the exit */
} Plan;

static bool is_update(const IrLoop *loop, IrValue phi)
{
    IrValue next = phi->src[1];
    if ((next->op != IR_ADD && next->op != IR_SUB) || next->block->loop != loop)
        return false;
    unsigned own = next->src[0] != phi;
    return next->src[own] == phi && (!own || next->op == IR_ADD) &&
           !ir_loop_contains(loop, next->src[!own]->block);
}

static IrBlock *last_working_block(const IrLoop *loop)
{
    IrBlock *latch = ir_latch(loop);
    return latch->first == latch->last && latch->preds.count == 1 ? latch->preds.items[0] : latch;
}

static void plan_loops(const IrFunction *fn, Plan *plans, Arena *scratch)
{
    IrBlock **exits = find_only_exits(scratch, fn);
    VEC_EACH (each, fn->loops) {
        const IrLoop *loop = *each;
        IrBlock *last = last_working_block(loop), *exit = exits[loop->header->index];
        if (last->loop != loop || (last->last->prev && last->last->prev->op == IR_CALL))
            continue;
        if (exit && exit->preds.items[0] != last)
            exit = NULL;
        IR_EACH_PHI (phi, loop->header)
            if (is_update(loop, phi)) {
                plans[phi->id].exit = exit;
                plans[phi->src[1]->id] = (Plan){.sink_to = last, .exit = exit};
            }
    }
}

static IrValue last_value(IrFunction *fn, Plan *plan, IrValue phi)
{
    if (!plan->undone) {
        IrValue next = phi->src[1];
        IrBuilder b = ir_before(fn, plan->exit->first);
        plan->undone =
            IR_EMIT(&b, next->op == IR_ADD ? IR_SUB : IR_ADD, 0, next, next->src[next->src[0] == phi]);
        plan->undone->uniform = phi->uniform;
    }
    return plan->undone;
}

static void visit_use(IrFunction *fn, Plan *plan, IrValue *use, const IrBlock *at)
{
    const IrLoop *loop = (*use)->block->loop;
    bool outside = !ir_loop_contains(loop, at);
    if ((*use)->op == IR_PHI && outside && plan->exit)
        *use = last_value(fn, plan, *use);
    else if (outside ? !plan->exit : at != plan->sink_to && at != ir_latch(loop))
        plan->sink_to = NULL;
}

static void move_before(IrValue value, IrValue place)
{
    ir_remove(value);
    ir_insert(value, place->block, place);
}

/* A test that only a branch uses is made at the branch anyway. */
static void sink_test(IrValue user, const uint32_t *uses)
{
    IrValue truth = user->src[0];
    if (truth->block != user->block || uses[truth->id] != 1 || truth->op < IR_EQ || truth->op > IR_BNOT)
        return;
    move_before(truth, user);
    if (truth->op == IR_BNOT)
        sink_test(truth, uses);
}

static void sink_updates(const IrLoop *loop, Plan *plans, uint32_t known)
{
    IrBlock *last = last_working_block(loop);
    IR_EACH_INSTR (instr, last)
        for (uint32_t i = 0; i < instr->src_count && instr->op != IR_PHI; i++)
            if (instr->src[i]->id < known && plans[instr->src[i]->id].sink_to == last) {
                plans[instr->src[i]->id].sink_to = NULL;
                move_before(instr->src[i], instr);
            }
    IR_EACH_PHI (phi, loop->header)
        if (phi->src[1]->id < known && plans[phi->src[1]->id].sink_to == last)
            move_before(phi->src[1], last->last);
}

void shape_loops(MachineFunction *machine)
{
    IrFunction *fn = machine->ir;
    Arena scratch = {0};
    uint32_t known = fn->value_count;
    const uint32_t *uses = ir_count_uses(fn);
    Plan *plans = ARENA_NEW(&scratch, Plan, known);
    plan_loops(fn, plans, &scratch);
    IR_EACH_BLOCK (block, fn)
        if (block->succ_count == 2)
            sink_test(block->last, uses);
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INSTR (instr, block)
            for (uint32_t i = 0; i < instr->src_count; i++) {
                Plan *plan = instr->src[i]->id < known ? &plans[instr->src[i]->id] : NULL;
                if (plan && (plan->exit || plan->sink_to))
                    visit_use(fn, plan, &instr->src[i], instr->op == IR_PHI ? block->preds.items[i] : block);
            }
    VEC_EACH (loop, fn->loops)
        sink_updates(*loop, plans, known);
    arena_free(&scratch);
}
