/* Settles which values are to share a register.
 *
 * A conditional write keeps its tied operand in the other lanes, so that operand must die there: if it does
 * not, the write is turned round or gets a copy. A value that flows into a phi gets that phi as its goal.
 * Where a loop's phi is still in use when its next value is made, the copy between them is put in the block,
 * where it can share an instruction, and not left for the back edge.
 */
#include "codegen/phases.h"

#include "ir/cfg.h"

#include <string.h>

enum { STAYS_LIVE = UINT32_MAX };

typedef struct {
    MachineFunction *fn;
    Arena *scratch;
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
    MachineOps out = {0};
    note_last_uses(t, block, true);
    for (uint32_t i = 0; i < block->ops.count; i++) {
        MachineOp op = block->ops.items[i];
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
            VEC_PUSH(t->scratch, out, copy);
        }
        VEC_PUSH(t->scratch, out, op);
    }
    note_last_uses(t, block, false);
    block->ops =
        (MachineOps){arena_copy(fn->arena, out.items, out.count * sizeof(MachineOp)), out.count, out.count};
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

static uint32_t find_definition(const MachineBlock *block, uint32_t value, uint32_t before, uint32_t reach)
{
    for (uint32_t i = before; i-- && before - i <= reach;)
        if (block->ops.items[i].dst == value)
            return i + 1;
    return 0;
}

/* Moves `next = f(phi)` down past the phi's last use, if nothing in between needs it. */
static bool sink_past(Tier *t, MachineBlock *block, uint32_t from, uint32_t to, uint32_t phi)
{
    enum { LONGEST_MOVE = 256 };
    MachineOp *ops = block->ops.items, op = ops[from];
    if (to - from > LONGEST_MOVE || machine_has_effect(&op) || op.cond != QPU_ALWAYS ||
        !machine_uses(&op, phi))
        return false;
    for (uint32_t i = from + 1; i <= to; i++) {
        if (machine_uses(&ops[i], op.dst))
            return false;
    }
    note_last_uses(t, block, false);
    memmove(ops + from, ops + from + 1, (to - from) * sizeof op);
    ops[to] = op;
    note_last_uses(t, block, true);
    return true;
}

/* The block that does the work at the end of a loop: the one before the back edge, if that is only an edge.
 */
static MachineBlock *working_latch(const MachineFunction *fn, const IrLoop *loop)
{
    MachineBlock *latch = machine_block(fn, ir_latch(loop));
    bool is_edge = latch->ops.count == 1 && latch->ir->preds.count == 1;
    MachineBlock *before = is_edge ? machine_block(fn, latch->ir->preds.items[0]) : latch;
    return before->ir->loop == loop && machine_end(before)->kind != OP_CALL ? before : latch;
}

static bool lives_into(const MachineBlock *block, uint32_t value)
{
    VEC_EACH (live, block->live_in)
        if (*live == value)
            return true;
    return false;
}

static bool is_phi_of(const MachineBlock *block, uint32_t value)
{
    VEC_EACH (phi, block->phis)
        if (phi->dst == value)
            return true;
    return false;
}

static bool needs_copy(Tier *t, MachineBlock *latch, const MachineBlock *header, const MachinePhi *phi)
{
    enum { LONGEST_SEARCH = 4096 };
    Operand next = phi->src[1];
    if (next.kind != OPERAND_VALUE || next.n == phi->dst)
        return next.kind == OPERAND_CONSTANT;
    if (t->fn->values.items[next.n].goal != phi->dst || is_phi_of(header, next.n) ||
        lives_into(header, next.n))
        return true;
    uint32_t defined = find_definition(latch, next.n, latch->ops.count, LONGEST_SEARCH),
             last = t->last_use[phi->dst];
    if (last == STAYS_LIVE || !defined)
        return last != 0;
    if (last <= defined)
        return false;
    return !sink_past(t, latch, defined - 1, last - 1, phi->dst);
}

static bool is_read_on_exit(const MachineFunction *fn, const MachineBlock *latch, const IrLoop *loop,
                            uint32_t value)
{
    for (uint32_t i = 0; i < latch->ir->succ_count; i++)
        if (!ir_loop_contains(loop, latch->ir->succ[i]) &&
            lives_into(machine_block(fn, latch->ir->succ[i]), value))
            return true;
    return false;
}

/* Each copy comes after those that read its phi. Cycles are left to the edge. */
static void add_copies(MachineFunction *fn, MachineBlock *latch, MachinePhi **copies, uint32_t count)
{
    MachineOp end = latch->ops.items[--latch->ops.count];
    for (uint32_t i = 0; i < count;) {
        bool is_read = false;
        for (uint32_t k = 0; k < count; k++)
            is_read |= operand_is(copies[k]->src[1], copies[i]->dst);
        if (is_read) {
            i++;
            continue;
        }
        Operand *next = &copies[i]->src[1];
        MachineOp copy = next->kind == OPERAND_CONSTANT ? machine_constant(next->n) : machine_move(*next);
        if (next->kind == OPERAND_VALUE && fn->values.items[next->n].goal == copies[i]->dst)
            fn->values.items[next->n].goal = 0;
        copy.at = end.at;
        copy.dst = machine_new_value(fn, false);
        fn->values.items[copy.dst].goal = copies[i]->dst;
        *next = value_operand(copy.dst);
        VEC_PUSH(fn->arena, latch->ops, copy);
        copies[i] = copies[--count];
        i = 0;
    }
    VEC_PUSH(fn->arena, latch->ops, end);
}

static void copy_before_back_edge(Tier *t, const IrLoop *loop)
{
    MachineFunction *fn = t->fn;
    MachineBlock *header = machine_block(fn, loop->header), *latch = working_latch(fn, loop);
    MachinePhi *copies[REG_COUNT];
    uint32_t count = 0;
    note_last_uses(t, latch, true);
    VEC_EACH (phi, header->phis)
        if (!is_read_on_exit(fn, latch, loop, phi->dst) && needs_copy(t, latch, header, phi) &&
            latch->live_out.count + count < machine_register_count(fn))
            copies[count++] = phi;
    note_last_uses(t, latch, false);
    add_copies(fn, latch, copies, count);
}

void tie_values(MachineFunction *fn)
{
    Arena scratch = {0};
    size_t most_values = fn->values.count;
    EACH_BLOCK (block, fn)
        most_values += block->ops.count + block->phis.count;
    Tier t = {.fn = fn, .scratch = &scratch, .last_use = ARENA_NEW(&scratch, uint32_t, most_values)};
    choose_goals(fn, &scratch);
    VEC_EACH (loop, fn->ir->loops)
        copy_before_back_edge(&t, *loop);
    find_live_values(fn);
    EACH_BLOCK (block, fn)
        tie_in_block(&t, block);
    spread_goals(fn);
    arena_free(&scratch);
}
