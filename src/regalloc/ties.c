/* Settles which values are to share a register.
 *
 * A conditional write keeps its tied operand in the other lanes, so that operand must die there: if it does
 * not, the write is turned round or gets a copy. A value that flows into a phi gets that phi as its goal.
 */
#include "codegen/phases.h"

enum { STAYS_LIVE = UINT32_MAX };

typedef struct {
    MachineFunction *fn;
    Arena *scratch;
    MachineOps out;
    uint32_t *last_use; /* by value: 1 + an index in the block at hand, STAYS_LIVE, or 0 */
} Tier;

static void note_last_uses(Tier *t, const MachineBlock *block, bool note)
{
    for (uint32_t i = 0; i < block->ops.count; i++)
        EACH_USE (use, &block->ops.items[i])
            t->last_use[use->n] = note ? i + 1 : 0;
    VEC_EACH (value, block->live_out)
        t->last_use[*value] = note ? STAYS_LIVE : 0;
}

static bool is_plain_move(const MachineOp *op)
{
    return machine_is_move(op) && op->src[0].kind == OPERAND_VALUE && !op->src[0].unpack;
}

/* Whether the operand is the phi that the result flows into. */
static bool closes_loop(const Tier *t, const MachineOp *op, Operand operand)
{
    return operand.n == t->fn->values.items[op->dst].goal;
}

static void tie_in_block(Tier *t, MachineBlock *block)
{
    MachineFunction *fn = t->fn;
    t->out.count = 0;
    note_last_uses(t, block, true);
    for (uint32_t i = 0; i < block->ops.count; i++) {
        MachineOp op = block->ops.items[i];
        if (!op.dst && !machine_has_effect(&op))
            continue;
        Operand *tied = &op.src[OPERAND_TIED];
        if (machine_is_tied(&op) && is_plain_move(&op) && t->last_use[op.src[0].n] == i + 1 &&
            (t->last_use[tied->n] != i + 1 || closes_loop(t, &op, op.src[0]))) {
            Operand written = *tied;
            *tied = op.src[0];
            op.src[0] = written;
            op.cond ^= 1;
        }
        if (machine_is_tied(&op) && t->last_use[tied->n] != i + 1) {
            MachineOp copy = machine_move(*tied);
            copy.at = op.at;
            tied->n = copy.dst = machine_new_value(fn, false);
            VEC_PUSH(t->scratch, t->out, copy);
        }
        VEC_PUSH(t->scratch, t->out, op);
    }
    note_last_uses(t, block, false);
    machine_set_ops(fn, block, t->out);
}

/* The busiest edge wins. */
static void choose_goals(MachineFunction *fn, Arena *scratch)
{
    uint32_t *weight = ARENA_NEW(scratch, uint32_t, fn->values.count);
    EACH_BLOCK (block, fn) {
        const MachineBlock *join = machine_phi_block(fn, block);
        if (!join)
            continue;
        uint32_t frequency = 2 * block->frequency + 1 + (join->ir->index <= block->ir->index);
        VEC_EACH (phi, join->phis) {
            Operand operand = phi->src[block->pred_index];
            if (operand.kind == OPERAND_VALUE && operand.n != phi->dst && frequency > weight[operand.n]) {
                weight[operand.n] = frequency;
                fn->values.items[operand.n].goal = phi->dst;
            }
        }
    }
}

static void spread_goals(MachineFunction *fn)
{
    for (uint32_t index = fn->block_count; index--;)
        for (uint32_t i = fn->blocks[index].ops.count; i--;) {
            const MachineOp *op = &fn->blocks[index].ops.items[i];
            if (machine_is_tied(op) && fn->values.items[op->dst].goal)
                fn->values.items[op->src[OPERAND_TIED].n].goal = fn->values.items[op->dst].goal;
        }
}

void tie_values(MachineFunction *fn)
{
    Arena scratch = {0};
    Tier t = {.fn = fn, .scratch = &scratch, .last_use = ARENA_NEW(&scratch, uint32_t, fn->values.count)};
    choose_goals(fn, &scratch);
    EACH_BLOCK (block, fn)
        tie_in_block(&t, block);
    spread_goals(fn);
    arena_free(&scratch);
}
