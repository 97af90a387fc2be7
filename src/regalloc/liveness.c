/* Exact live sets in two sweeps, after Boissinot et al., "Computing Liveness Sets for SSA-Form Programs".
 *
 * It runs only after spilling, when no set is larger than the register files.
 */
#include "codegen/phases.h"

#include <string.h>

/* A set of values that is emptied in constant time. */
typedef struct {
    Arena *arena;
    uint32_t *stamp, now;
    ValueList members; /* and former members */
} ValueSet;

static void clear(ValueSet *set)
{
    set->now++;
    set->members.count = 0;
}

static void add(ValueSet *set, uint32_t value)
{
    if (set->stamp[value] != set->now) {
        set->stamp[value] = set->now;
        VEC_PUSH(set->arena, set->members, value);
    }
}

static void add_all(ValueSet *set, ValueList values)
{
    VEC_EACH (value, values)
        add(set, *value);
}

static bool take(ValueSet *set, uint32_t value)
{
    bool was_member = set->stamp[value] == set->now;
    set->stamp[value] = 0;
    return was_member;
}

static ValueList to_list(Arena *arena, ValueSet *set)
{
    uint32_t count = 0;
    VEC_EACH (value, set->members)
        if (set->stamp[*value] == set->now)
            set->members.items[count++] = *value;
    set->members.count = count;
    return (ValueList){count ? arena_copy(arena, set->members.items, count * sizeof(uint32_t)) : NULL, count,
                       count};
}

static void gather_live_out(const MachineFunction *fn, const MachineBlock *block, ValueSet *live)
{
    clear(live);
    for (uint32_t i = 0; i < block->ir->succ_count; i++)
        add_all(live, machine_block(fn, block->ir->succ[i])->live_in);
    const MachineBlock *join = machine_phi_block(fn, block);
    if (join)
        VEC_EACH (phi, join->phis)
            if (phi->src[block->pred_index].kind == OPERAND_VALUE)
                add(live, phi->src[block->pred_index].n);
}

static void walk_backward(MachineBlock *block, ValueSet *live)
{
    MachineOp *ops = block->ops.items;
    uint32_t first_kept = block->ops.count;
    for (uint32_t i = block->ops.count; i--;) {
        if (ops[i].dst && !take(live, ops[i].dst)) {
            ops[i].dst = 0;
            ops[i].src[OPERAND_TIED].kind = OPERAND_NONE;
        }
        if (!ops[i].dst && !machine_has_effect(&ops[i]))
            continue;
        EACH_USE (use, &ops[i])
            add(live, use->n);
        ops[--first_kept] = ops[i];
    }
    block->ops.count -= first_kept;
    memmove(ops, ops + first_kept, block->ops.count * sizeof *ops);
    VEC_EACH (phi, block->phis)
        take(live, phi->dst);
}

void find_live_values(MachineFunction *fn)
{
    Arena scratch = {0};
    ValueSet live = {.arena = &scratch, .stamp = ARENA_NEW(&scratch, uint32_t, fn->values.count)};
    EACH_BLOCK (block, fn)
        block->live_in = (ValueList){0};
    for (uint32_t i = fn->block_count; i--;) {
        gather_live_out(fn, &fn->blocks[i], &live);
        walk_backward(&fn->blocks[i], &live);
        fn->blocks[i].live_in = to_list(&scratch, &live);
    }
    /* What is live into a loop is live all through it. */
    EACH_BLOCK (block, fn) {
        const IrLoop *loop = machine_is_header(block) ? block->ir->loop->parent : block->ir->loop;
        clear(&live);
        add_all(&live, block->live_in);
        if (loop)
            add_all(&live, machine_block(fn, loop->header)->live_in);
        block->live_in = to_list(fn->arena, &live);
    }
    EACH_BLOCK (block, fn) {
        gather_live_out(fn, block, &live);
        block->live_out = to_list(fn->arena, &live);
    }
    arena_free(&scratch);
}
