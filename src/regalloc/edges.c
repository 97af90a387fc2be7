/* Registers at the ends of blocks.
 *
 * A block starts as its likeliest predecessor ended. edge_copies.c makes the other predecessors agree.
 */
#include "regalloc/allocator.h"

static uint32_t likeliest_predecessor(const MachineFunction *fn, const IrBlock *block)
{
    uint32_t best = 0;
    for (uint32_t i = 1; i < block->preds.count; i++) {
        const IrBlock *pred = block->preds.items[i], *other = block->preds.items[best];
        const MachineBlock *it = machine_block(fn, pred), *rival = machine_block(fn, other);
        /* An empty block is an edge, which would need a jump of its own for any copy. */
        bool better = it->frequency != rival->frequency ? it->frequency > rival->frequency
                                                        : it->ops.count <= rival->ops.count;
        if (pred->index < block->index && better)
            best = i;
    }
    return best;
}

static void settle(Allocator *a, uint32_t value, uint32_t segment)
{
    allocator_take(a, segment, value);
    a->values[value].home = segment;
    a->values[value].written = 0;
    Bindings *entry = &a->blocks[a->block->ir->index].entry;
    entry->items[entry->count++] = (Binding){value, segment};
}

static bool is_vacant(const Allocator *a, uint32_t segment)
{
    uint32_t reg = segment_at(a, segment)->reg;
    return segment && reg < REG_R4 && !a->registers[reg].holder;
}

/* Starts the value in the same register as `segment`, if it may have that. A loop leaves accumulators to what
 * is in it, and an innermost loop gets new segments for what it uses, so that it is free to arrange them its
 * own way. */
static bool inherit(Allocator *a, uint32_t value, uint32_t segment, bool is_phi)
{
    bool header = machine_is_header(a->block);
    if (!is_vacant(a, segment) || (header && segment_at(a, segment)->reg >= REG_R0))
        return false;
    const IrLoop *loop = a->block->ir->loop;
    if (header && (is_phi ? !loop->has_children || segment_at(a, segment)->reserved_until
                          : a->values[value].used_in == loop)) {
        uint32_t parent = segment;
        segment = allocator_new_segment(a, segment_at(a, parent)->reg, value, a->tick);
        segment_at(a, segment)->parent = parent;
        segment_at(a, segment)->frequency = a->block->frequency;
        Segment *feeder = segment_at(a, parent);
        feeder->heir = feeder->has_fed ? 0 : segment;
        feeder->has_fed = true;
    }
    settle(a, value, segment);
    return true;
}

static void start_anew(Allocator *a, uint32_t value)
{
    if (a->values[value].home)
        return;
    uint32_t reg = allocator_find_for(a, value, IN_GENERAL, a->tick, NULL);
    assert(reg != NO_REG && "the live values fit");
    settle(a, value, allocator_new_segment(a, reg, value, a->tick));
}

static void survey_loop(Allocator *a)
{
    const IrLoop *loop = a->block->ir->loop;
    if (!loop || loop->has_children || machine_is_header(a->block))
        a->span = 0;
    if (!loop || loop->has_children || !machine_is_header(a->block))
        return;
    for (const MachineBlock *block = a->block; block < a->fn->blocks + loop->end; block++) {
        a->span += block->frequency ? block->ops.count : 0;
        VEC_EACH (op, block->ops)
            EACH_USE (use, op)
                a->values[use->n].used_in = loop;
    }
}

static void count_uses(Allocator *a)
{
    const MachineBlock *block = a->block;
    VEC_EACH (value, block->live_out)
        a->values[*value].uses_left = LIVE_OUT;
    for (uint32_t i = 0; i < block->ops.count; i++)
        EACH_USE (use, &block->ops.items[i]) {
            a->values[use->n].uses_left++;
            a->values[use->n].last_use = i;
        }
}

void allocator_note_exits(Allocator *a, Bindings exit, bool note)
{
    VEC_EACH (binding, exit)
        a->values[binding->value].copy = note ? binding->segment : 0;
}

static void inherit_all(Allocator *a, uint32_t pred_index)
{
    const MachineBlock *block = a->block;
    Bindings exit = a->blocks[block->ir->preds.items[pred_index]->index].exit;
    allocator_note_exits(a, exit, true);
    VEC_EACH (value, block->live_in)
        inherit(a, *value, a->values[*value].copy, false);
    VEC_EACH (phi, block->phis) {
        Operand operand = phi->src[pred_index];
        if (operand.kind == OPERAND_VALUE && a->values[phi->dst].uses_left)
            inherit(a, phi->dst, a->values[operand.n].copy, true);
    }
    allocator_note_exits(a, exit, false);
    VEC_EACH (phi, block->phis) {
        const ValueState *state = &a->values[phi->dst];
        if (state->uses_left && !state->home)
            inherit(a, phi->dst, state->target ? state->target : allocator_goal(a, phi->dst), true);
    }
    VEC_EACH (value, block->live_in)
        start_anew(a, *value);
    VEC_EACH (phi, block->phis)
        if (a->values[phi->dst].uses_left)
            start_anew(a, phi->dst);
}

static void aim_phis(Allocator *a)
{
    const MachineBlock *block = a->block;
    VEC_EACH (phi, block->phis) {
        uint32_t home = a->values[phi->dst].target = a->values[phi->dst].home;
        if (!home)
            continue;
        allocator_propose(a, phi->dst);
        if (machine_is_header(block)) {
            segment_at(a, home)->reserved_until = block->ir->loop->end;
            allocator_take(a, home, phi->dst);
        }
    }
}

void allocator_enter(Allocator *a, MachineBlock *block)
{
    a->block = block;
    a->block_tick = a->tick += 2;
    a->bundle = ARENA_NEW(a->arena, Bundle, 1);
    allocator_reserve(a, 2 * REG_COUNT);
    a->blocks[block->ir->index].entry.items =
        ARENA_NEW(a->arena, Binding, block->live_in.count + block->phis.count);
    count_uses(a);
    survey_loop(a);
    if (block->ir->preds.count) {
        uint32_t pred_index = likeliest_predecessor(a->fn, block->ir);
        const IrBlock *pred = block->ir->preds.items[pred_index];
        inherit_all(a, pred_index);
        aim_phis(a);
        if (!machine_is_header(block) && machine_end(machine_block(a->fn, pred))->kind == OP_JUMP)
            a->bundle->before = a->blocks[pred->index].last;
    }
    const MachineOp *first = block->ops.items;
    if (first->kind == OP_RESULT) {
        a->values[first->dst].home = allocator_new_segment(a, REG_R0, first->dst, a->tick);
        segment_at(a, a->values[first->dst].home)->pinned = true;
    }
    allocator_commit(a, NULL);
}

static uint32_t argument_register(const MachineOp *call, uint32_t value)
{
    EACH_USE (use, call)
        if (use->n == value)
            return REG_R0 + (uint32_t)(use - call->src);
    return NO_REG;
}

/* An argument that dies in the call can have been in its accumulator all along. */
static bool rebind_argument(Allocator *a, uint32_t value, uint32_t reg)
{
    bool moved = a->values[value].uses_left < LIVE_OUT && allocator_rebind(a, a->values[value].home, reg) &&
                 !bundle_conflicts(a->bundle, a->segments.items);
    if (!moved)
        allocator_undo(a, 0);
    allocator_commit(a, NULL);
    return moved;
}

/* Returns whether all is in place; otherwise it has done what fits in the open bundle. */
static bool clear_accumulators(Allocator *a, const MachineOp *end)
{
    bool calls = end->kind == OP_CALL, done = true;
    for (uint32_t reg = calls ? REG_R0 : REG_R4; reg < REG_COUNT; reg++) {
        uint32_t value = resident_of(a, reg);
        if (!value || (a->values[value].uses_left < LIVE_OUT && argument_register(end, value) == reg))
            continue;
        if (!rebind_argument(a, value, argument_register(end, value)))
            done &= allocator_evict(a, value, calls ? IN_FILES : IN_GENERAL, NULL);
    }
    return done;
}

static bool pass_arguments(Allocator *a, const MachineOp *call)
{
    bool done = true;
    EACH_USE (use, call) {
        uint32_t reg = argument_register(call, use->n);
        ValueState *state = &a->values[use->n];
        if (home_register(a, use->n) == reg || segment_at(a, state->copy)->reg == reg)
            continue;
        if (rebind_argument(a, use->n, reg))
            continue;
        if (allocator_is_free(a, reg, a->tick + 1, NULL))
            allocator_copy(a, use->n, reg);
        done = false;
    }
    return done;
}

void allocator_leave(Allocator *a)
{
    const MachineOp *end = machine_end(a->block);
    a->calling = end->kind == OP_CALL;
    /* Twice, as one step can make way for another in the same bundle. */
    for (uint32_t tries = 1;; tries++) {
        bool cleared = clear_accumulators(a, end);
        if (pass_arguments(a, end) && cleared)
            break;
        assert(tries < 200 && "copies make progress");
        if (tries % 2 == 0)
            allocator_next_bundle(a);
    }
    a->calling = false;
    if (a->bundle->count)
        allocator_next_bundle(a);

    BlockState *state = &a->blocks[a->block->ir->index];
    state->exit.items = ARENA_NEW(a->arena, Binding, a->block->live_out.count);
    VEC_EACH (value, a->block->live_out)
        state->exit.items[state->exit.count++] = (Binding){*value, a->values[*value].home};
    for (uint32_t reg = 0; reg < REG_COUNT; reg++) {
        Register *it = &a->registers[reg];
        bool clobbered = end->kind == OP_CALL && reg >= REG_R0;
        if (resident_of(a, reg) || clobbered)
            allocator_touch(a, reg, a->tick);
        if (clobbered) {
            it->last_owner = 0;
            segment_at(a, it->holder)->pinned = true;
        }
    }
    for (uint32_t reg = 0; reg < REG_COUNT; reg++) {
        ValueState *value = &a->values[segment_at(a, a->registers[reg].holder)->value];
        value->home = value->copy = value->uses_left = a->registers[reg].holder = 0;
    }
    allocator_commit(a, NULL);
}
