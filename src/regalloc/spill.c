/* Brings the pressure down to the number of file registers, so that assignment cannot fail.
 *
 * Within a block, the registers that the plan leaves over are a cache, which drops the value whose next use
 * is furthest away (Belady). Each reload defines a new value, so the code stays in SSA form.
 */
#include "codegen/phases.h"
#include "regalloc/spiller.h"

#include "ir/cfg.h"

#include <string.h>

enum { NEVER = UINT32_MAX };

/* When, in the block's steps, each value of an operation is used next. */
typedef struct {
    uint32_t src[OPERAND_COUNT], dst;
} NextUses;

typedef struct {
    Spiller *spiller;
    MachineFunction *fn;
    uint32_t frequency; /* of the block at hand */
    uint32_t *name;     /* by value: the copy that is in a register, or 0 */
    uint32_t *next_use; /* by value */
    bool *is_hoisted;
    uint32_t cached[2 * QPU_FILE_REGISTERS], cached_count;
    VEC(const IrLoop *) hoisted_loops;
    ValueList hoisted; /* a stack, with `hoisted_loops` */
    MachineOps steps, out;
    VEC(NextUses) next_uses;
} Rewriter;

static bool is_resident(const Rewriter *r, uint32_t value)
{
    const Life *life = &r->spiller->lives[value];
    return (life->global && !life->spilled) || r->is_hoisted[value];
}

static void emit(Rewriter *r, MachineOp op)
{
    VEC_PUSH(r->spiller->scratch, r->out, op);
}

/* Returns a new value equal to the spilled one. */
static uint32_t reload(Rewriter *r, uint32_t value, IrLocation at)
{
    Life *life = &r->spiller->lives[value];
    MachineValue info = r->fn->values.items[value];
    MachineOp op = {.kind = OP_RELOAD, .imm = value};
    if (info.is_constant) {
        op = machine_constant(info.constant);
    } else if (life->recomputable) {
        op = *life->definition;
        op.sets_flags = false;
        EACH_USE (use, &op)
            use->n = r->name[use->n]          ? r->name[use->n]
                     : is_resident(r, use->n) ? use->n
                                              : reload(r, use->n, at);
    } else {
        life->stored = true;
        life->traffic += r->frequency;
    }
    op.at = at;
    op.dst = machine_new_value(r->fn, info.uniform);
    emit(r, op);
    return op.dst;
}

static void drop(Rewriter *r, uint32_t index)
{
    r->name[r->cached[index]] = 0;
    r->cached[index] = r->cached[--r->cached_count];
}

/* Drops values until `wanted` registers are free, but none that is used by step `needed`. Those that cost
 * little to get back go early, to leave the scheduler some freedom. */
static void make_room(Rewriter *r, uint32_t position, uint32_t needed, uint32_t wanted)
{
    const Spiller *spiller = r->spiller;
    uint32_t taken = spiller->residents[position] + r->hoisted.count + wanted;
    while (taken + r->cached_count + spare_registers(spiller) > spiller->registers) {
        bool must = taken + r->cached_count > spiller->registers;
        uint32_t victim = NEVER;
        uint64_t best = 0;
        for (uint32_t i = 0; i < r->cached_count; i++) {
            const Life *life = &spiller->lives[r->cached[i]];
            uint32_t next = r->next_use[r->cached[i]];
            uint64_t score = next > needed ? next - needed : 0;
            score *= life->recomputable && !life->derived        ? 64
                     : !must                                     ? 0
                     : life->derived                             ? 16
                     : r->fn->values.items[r->cached[i]].uniform ? 8
                     : life->stored                              ? 3
                                                                 : 2;
            if (score > best) {
                best = score;
                victim = i;
            }
        }
        if (victim == NEVER) {
            assert(!must && "the plan leaves room for each operation");
            return;
        }
        drop(r, victim);
    }
}

static uint32_t use_value(Rewriter *r, uint32_t value, uint32_t position, uint32_t step)
{
    if (!is_resident(r, value) && !r->name[value]) {
        make_room(r, position - 1, step, 1);
        r->name[value] = reload(r, value, r->steps.items[step].at);
        r->cached[r->cached_count++] = value;
    }
    return r->name[value] ? r->name[value] : value;
}

static void drop_dead(Rewriter *r)
{
    for (uint32_t i = r->cached_count; i--;)
        if (r->next_use[r->cached[i]] == NEVER)
            drop(r, i);
}

static void rewrite_step(Rewriter *r, uint32_t step, uint32_t position, bool at_end)
{
    MachineOp op = r->steps.items[step];
    const MachineOp *original = &r->steps.items[step];
    const NextUses *next = &r->next_uses.items[step];
    EACH_USE (use, &op)
        use->n = use_value(r, use->n, position, step);
    EACH_USE (use, original)
        r->next_use[use->n] = next->src[use - original->src];
    drop_dead(r);
    if (op.dst && !is_resident(r, op.dst)) {
        r->next_use[op.dst] = next->dst;
        make_room(r, position - at_end, step, 1);
        if (next->dst != NEVER)
            r->cached[r->cached_count++] = r->name[op.dst] = op.dst;
    } else if (op.dst) {
        make_room(r, position, step, 0);
    }
    emit(r, op);
}

static bool is_spilled_phi_of(const Spiller *spiller, Operand operand, const MachineBlock *join)
{
    if (operand.kind != OPERAND_VALUE)
        return false;
    const Life *life = &spiller->lives[operand.n];
    return life->spilled && life->block == join && !life->definition;
}

static void add_step(Rewriter *r, MachineOp op, IrLocation at)
{
    op.at = at;
    VEC_PUSH(r->spiller->scratch, r->steps, op);
}

static void add_temporary(Rewriter *r, MachineOp op, Operand *operand, const MachineBlock *block)
{
    Spiller *spiller = r->spiller;
    uint32_t position = end_position(spiller, block->ir->index);
    op.dst = spiller->life_count++;
    r->fn->values.items[op.dst].uniform = r->fn->values.items[operand->n].uniform;
    spiller->lives[op.dst] = (Life){position, position, block, .weight = block->frequency};
    add_step(r, op, machine_end(block)->at);
    *operand = value_operand(op.dst);
}

/* A spilled phi is a store at the end of each predecessor. Phis act at once, so the old contents of their
 * slots are copied first. */
static void add_phi_steps(Rewriter *r, const MachineBlock *block, const MachineBlock *join)
{
    Spiller *spiller = r->spiller;
    uint32_t position = end_position(spiller, block->ir->index);
    VEC_EACH (phi, join->phis) {
        Operand *operand = &phi->src[block->pred_index];
        if (is_spilled_phi_of(spiller, *operand, join) && operand->n != phi->dst)
            add_temporary(r, machine_move(*operand), operand, block);
    }
    VEC_EACH (phi, join->phis) {
        Life *life = &spiller->lives[phi->dst];
        Operand operand = phi->src[block->pred_index];
        if (!life->spilled)
            continue;
        life->stored = true;
        life->start = min_u32(life->start, position);
        life->end = max_u32(life->end, position);
        if (life->twin && operand_is(operand, life->twin) && block->pred_index == 1) {
            spiller->lives[life->twin].stored = true;
            life->end = max_u32(life->end, spiller->lives[life->twin].end);
        } else if (operand.kind != OPERAND_NONE && !operand_is(operand, phi->dst))
            add_step(r, (MachineOp){.kind = OP_SPILL, .imm = phi->dst, .src = {operand}},
                     machine_end(block)->at);
    }
}

/* The operand, if it is a value that a phi wants in a register. */
static Operand *phi_operand(const Rewriter *r, const MachinePhi *phi, const MachineBlock *pred)
{
    Operand *operand = &phi->src[pred->pred_index];
    return operand->kind == OPERAND_VALUE && !r->spiller->lives[phi->dst].spilled ? operand : NULL;
}

static void find_next_uses(Rewriter *r, const MachineBlock *block, const MachineBlock *join)
{
    while (r->next_uses.count < r->steps.count)
        VEC_PUSH(r->spiller->scratch, r->next_uses, (NextUses){0});
    uint32_t last = r->steps.count - 1;
    if (join)
        VEC_EACH (phi, join->phis)
            if (phi_operand(r, phi, block))
                r->next_use[phi->src[block->pred_index].n] = last;
    for (uint32_t step = last + 1; step--;) {
        const MachineOp *op = &r->steps.items[step];
        NextUses *next = &r->next_uses.items[step];
        next->dst = r->next_use[op->dst];
        EACH_USE (use, op)
            next->src[use - op->src] = r->next_use[use->n];
        EACH_USE (use, op)
            r->next_use[use->n] = step;
    }
}

static void hoist_into(Rewriter *r, const IrLoop *loop, uint32_t position)
{
    uint32_t last = r->steps.count - 1;
    VEC_EACH (value, r->spiller->hoisted[loop->header->index]) {
        if (r->is_hoisted[*value])
            continue;
        /* It leaves the cache, so that it is not counted twice. */
        r->next_use[*value] = last;
        uint32_t name = use_value(r, *value, position, last);
        for (uint32_t i = r->cached_count; i--;)
            if (r->cached[i] == *value)
                drop(r, i);
        r->name[*value] = name;
        r->next_use[*value] = NEVER;
        r->is_hoisted[*value] = true;
        VEC_PUSH(r->spiller->scratch, r->hoisted, *value);
        VEC_PUSH(r->spiller->scratch, r->hoisted_loops, loop);
    }
}

static void leave_loops(Rewriter *r, const MachineBlock *block)
{
    while (r->hoisted.count && r->hoisted_loops.items[r->hoisted.count - 1]->end <= block->ir->index) {
        uint32_t value = r->hoisted.items[--r->hoisted.count];
        r->hoisted_loops.count--;
        r->is_hoisted[value] = false;
        r->name[value] = 0;
    }
}

static void rewrite_block(Rewriter *r, MachineBlock *block)
{
    Spiller *spiller = r->spiller;
    const MachineBlock *join = machine_phi_block(r->fn, block);
    uint32_t start = spiller->block_start[block->ir->index], end = end_position(spiller, block->ir->index);
    leave_loops(r, block);
    r->frequency = block->frequency;
    r->steps.count = r->out.count = 0;
    for (uint32_t i = 0; i + 1 < block->ops.count; i++)
        add_step(r, block->ops.items[i], block->ops.items[i].at);
    if (join)
        add_phi_steps(r, block, join);
    add_step(r, *machine_end(block), machine_end(block)->at);
    find_next_uses(r, block, join);

    uint32_t last = r->steps.count - 1;
    for (uint32_t step = 0; step < last; step++)
        rewrite_step(r, step, min_u32(start + 1 + step, end), start + 1 + step >= end);
    if (block->ir->succ_count == 1 && block->ir->succ[0]->index > block->ir->index &&
        machine_is_header(machine_block(r->fn, block->ir->succ[0])))
        hoist_into(r, block->ir->succ[0]->loop, end);
    if (join) {
        VEC_EACH (phi, join->phis) {
            Operand *operand = phi_operand(r, phi, block);
            if (operand)
                use_value(r, operand->n, end, last);
        }
        VEC_EACH (phi, join->phis) {
            Operand *operand = phi_operand(r, phi, block);
            if (operand) {
                r->next_use[operand->n] = NEVER;
                operand->n = r->name[operand->n] ? r->name[operand->n] : operand->n;
            }
        }
    }
    rewrite_step(r, last, end, true);
    assert(!r->cached_count && "nothing stays cached between blocks");
    machine_set_ops(r->fn, block, r->out);
}

static void drop_spilled_phis(const Spiller *spiller, MachineBlock *block)
{
    uint32_t kept = 0;
    VEC_EACH (phi, block->phis)
        if (!spiller->lives[phi->dst].spilled)
            block->phis.items[kept++] = *phi;
    block->phis.count = kept;
}

void spill(MachineFunction *fn)
{
    Arena scratch = {0};
    Spiller spiller = {.fn = fn, .scratch = &scratch, .registers = machine_register_count(fn)};
    plan_spills(&spiller);
    /* Numbers for the copies of phis. */
    EACH_BLOCK (block, fn)
        for (uint32_t i = 0; i < block->phis.count; i++)
            machine_new_value(fn, false);
    uint32_t count = fn->values.count;
    Rewriter r = {.spiller = &spiller,
                  .fn = fn,
                  .name = ARENA_NEW(&scratch, uint32_t, count),
                  .next_use = ARENA_NEW(&scratch, uint32_t, count),
                  .is_hoisted = ARENA_NEW(&scratch, bool, count)};
    memset(r.next_use, 0xff, count * sizeof *r.next_use);
    EACH_BLOCK (block, fn)
        rewrite_block(&r, block);
    EACH_BLOCK (block, fn)
        drop_spilled_phis(&spiller, block);
    store_spills(&spiller);
    if (spiller.lane_registers)
        rejoin_at_exits(&spiller);
    arena_free(&scratch);
    find_live_values(fn);
}
