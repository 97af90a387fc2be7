/* Gives an operation its registers and adds it to the open bundle, or adds the copy that it is waiting for.
 *
 * The spiller leaves at most three values more than the files hold, so some register is always free and a few
 * copies are enough to let the oldest operation issue.
 */
#include "regalloc/allocator.h"

enum { SFU_DELAY_TICKS = 4 };

static bool is_readable(const Allocator *a, uint32_t segment)
{
    if (!segment)
        return false;
    for (uint32_t i = 0; i < a->bundle->count; i++)
        if (a->bundle->items[i].dst == segment)
            return false;
    return segment_at(a, segment)->start <= a->tick;
}

/* The home or the copy, whichever is in the right class and spares a read port. */
static uint32_t pick_source(const Allocator *a, uint32_t value, unsigned classes)
{
    const ValueState *state = &a->values[value];
    if (!is_readable(a, state->copy))
        return state->home;
    uint32_t home = segment_at(a, state->home)->reg, copy = segment_at(a, state->copy)->reg;
    if (!is_readable(a, state->home))
        return state->copy;
    bool home_suits = classes & register_class(home), copy_suits = classes & register_class(copy);
    return copy_suits && (!home_suits || home < REG_R0) ? state->copy : state->home;
}

static void end_life(Allocator *a, uint32_t value)
{
    ValueState *state = &a->values[value];
    allocator_release(a, state->home);
    allocator_release(a, state->copy);
    allocator_set(a, &state->home, 0);
    allocator_set(a, &state->copy, 0);
}

uint32_t allocator_goal(const Allocator *a, uint32_t value)
{
    uint32_t phi = a->insisting ? 0 : value;
    for (int i = 0; i < LONGEST_GOAL_CHAIN && (phi = a->fn->values.items[phi].goal); i++)
        if (a->values[phi].target)
            return segment_at(a, a->values[phi].target)->reg < REG_R4 ? a->values[phi].target : 0;
    return 0;
}

void allocator_propose(Allocator *a, uint32_t value)
{
    uint32_t phi = a->fn->values.items[value].goal;
    if (phi && !a->values[phi].target && home_register(a, value) < REG_R4)
        allocator_set(a, &a->values[phi].target, a->values[value].home);
}

/* Whether the goal's register is free, or can be made so without an instruction. */
static bool clear_goal(Allocator *a, uint32_t goal)
{
    uint32_t reg = segment_at(a, goal)->reg, holder = a->registers[reg].holder;
    if (holder == goal)
        return !resident_of(a, reg) && a->registers[reg].free_since <= a->tick + 1;
    if (!allocator_is_free(a, reg, a->tick + 1, NULL) && holder && !segment_at(a, holder)->reserved_until &&
        segment_at(a, holder)->parent != goal)
        allocator_rebind_in(a, holder, IN_FILES | (reg >= REG_R0 ? IN_ACCUMULATOR : 0));
    return allocator_is_free(a, segment_at(a, goal)->reg, a->tick + 1, NULL);
}

static uint32_t join_goal(Allocator *a, uint32_t goal, uint32_t value)
{
    uint32_t former = segment_at(a, goal)->value;
    if (a->values[former].copy == goal)
        allocator_set(a, &a->values[former].copy, 0);
    allocator_take(a, goal, value);
    return goal;
}

/* A value that is only passing through the register of a loop's phi. */
static uint32_t intruder_in(const Allocator *a, uint32_t goal)
{
    const Segment *segment = segment_at(a, goal);
    uint32_t holder = a->registers[segment->reg].holder;
    if (segment->reserved_until <= a->block->ir->index || segment_at(a, holder)->reserved_until ||
        segment_at(a, holder)->parent == goal)
        return 0;
    return resident_of(a, segment->reg);
}

/* Whether the operations before this one are all that keep the value alive. */
static bool dies_before(const Allocator *a, uint32_t value, uint32_t index)
{
    return value && a->values[value].uses_left < LIVE_OUT && a->values[value].last_use <= index;
}

static IssueResult place_result(Allocator *a, uint32_t index, bool urgent, uint32_t *segment)
{
    const MachineOp *op = &a->block->ops.items[index];
    uint32_t tick = a->tick + 1, goal = allocator_goal(a, op->dst), reg;
    unsigned classes = machine_result_class(op);
    if (classes == IN_R5 && !urgent && dies_before(a, resident_of(a, REG_R5), index))
        return ISSUE_LATER;
    if (classes != IN_GENERAL) {
        reg = allocator_find(a, classes, tick, NULL);
    } else if (goal && clear_goal(a, goal)) {
        *segment = join_goal(a, goal, op->dst);
        return ISSUE_DONE;
    } else {
        uint32_t resident = goal ? resident_of(a, segment_at(a, goal)->reg) : 0;
        if (!urgent && dies_before(a, resident, index))
            return ISSUE_LATER;
        if (goal &&
            (resident ? intruder_in(a, goal) : segment_at(a, goal)->reserved_until > a->block->ir->index))
            return ISSUE_NOT_NOW;
        reg = allocator_find_for(a, op->dst, IN_GENERAL, tick, NULL);
    }
    if (reg == NO_REG)
        return ISSUE_NOT_NOW;
    *segment =
        allocator_new_segment(a, reg, op->dst, tick + (machine_units(op) & UNIT_SFU ? SFU_DELAY_TICKS : 0));
    return ISSUE_DONE;
}

static IssueResult bind(Allocator *a, uint32_t index, bool urgent, Issued *item)
{
    const MachineOp *op = item->op;
    for (unsigned k = 0; k < 2; k++)
        if (op->src[k].kind == OPERAND_VALUE) {
            item->src[k] = pick_source(a, op->src[k].n, machine_operand_class(op, k));
            if (!is_readable(a, item->src[k]))
                return ISSUE_NOT_NOW;
            allocator_touch(a, segment_at(a, item->src[k])->reg, a->tick);
        }
    uint32_t tied = machine_is_tied(op) ? a->values[op->src[OPERAND_TIED].n].home : 0;
    if (tied && (segment_at(a, tied)->reg >= REG_R4 || !is_readable(a, tied)))
        return ISSUE_NOT_NOW;
    EACH_USE (use, op) {
        ValueState *state = &a->values[use->n];
        allocator_set(a, &state->uses_left, state->uses_left - 1);
        if (!state->uses_left)
            end_life(a, use->n);
    }
    if (tied) {
        assert(!a->values[op->src[OPERAND_TIED].n].home && "a tied value dies where it is overwritten");
        allocator_take(a, item->dst = tied, op->dst);
    } else if (op->dst || op->kind == OP_RECEIVE) {
        IssueResult result = place_result(a, index, urgent, &item->dst);
        if (result != ISSUE_DONE)
            return result;
    }
    if (item->dst) {
        const Segment *segment = segment_at(a, item->dst);
        allocator_touch(a, segment->reg, max_u32(a->tick + 1, segment->start));
        if (op->dst) {
            allocator_set(a, &a->values[op->dst].home, item->dst);
            allocator_set(a, &a->values[op->dst].written, a->tick + 1);
            allocator_propose(a, op->dst);
        } else {
            allocator_release(a, item->dst);
        }
    }
    return ISSUE_DONE;
}

/* Keeps the item if the bundle can be made legal, and otherwise undoes everything. */
static bool add_item(Allocator *a, Issued item)
{
    a->bundle->items[a->bundle->count++] = item;
    if (allocator_repair(a)) {
        allocator_commit(a, &a->bundle->items[a->bundle->count - 1]);
        return true;
    }
    a->bundle->count--;
    allocator_undo(a, 0);
    return false;
}

IssueResult allocator_issue(Allocator *a, uint32_t index, bool urgent)
{
    Issued item = {.op = &a->block->ops.items[index]};
    IssueResult result = bind(a, index, urgent, &item);
    if (result == ISSUE_DONE)
        return add_item(a, item) ? ISSUE_DONE : ISSUE_CONFLICT;
    allocator_undo(a, 0);
    return result;
}

/* `moves`: the new register becomes the value's home. With `goal`, it is that segment's. */
static bool transfer(Allocator *a, uint32_t value, uint32_t reg, uint32_t goal, bool moves)
{
    ValueState *state = &a->values[value];
    Issued item = {&bundle_copy, 0, {pick_source(a, value, IN_ANY), 0}};
    if (reg == NO_REG || !is_readable(a, item.src[0]) || !bundle_has_room(a->bundle, &bundle_copy)) {
        allocator_undo(a, 0);
        return false;
    }
    allocator_touch(a, segment_at(a, item.src[0])->reg, a->tick);
    allocator_release(a, state->copy);
    allocator_set(a, &state->copy, 0);
    item.dst = goal ? join_goal(a, goal, value) : allocator_new_segment(a, reg, value, a->tick + 1);
    allocator_touch(a, reg, a->tick + 1);
    allocator_set(a, &state->copy, moves ? state->home : item.dst);
    if (moves) {
        allocator_set(a, &state->home, item.dst);
        allocator_set(a, &state->written, a->tick + 1);
        allocator_propose(a, value);
    }
    return add_item(a, item);
}

bool allocator_copy(Allocator *a, uint32_t value, uint32_t reg)
{
    return transfer(a, value, reg, 0, false);
}

static bool move_out(Allocator *a, uint32_t value, unsigned classes, const MachineOp *spare)
{
    uint32_t home = a->values[value].home, goal = allocator_goal(a, value), reg = segment_at(a, goal)->reg;
    if (goal && goal != home && classes & register_class(reg) &&
        allocator_is_free(a, reg, a->tick + 1, spare))
        return transfer(a, value, reg, goal, true);
    return transfer(a, value, allocator_find_for(a, value, classes, a->tick + 1, spare), 0, true);
}

bool allocator_evict(Allocator *a, uint32_t value, unsigned classes, const MachineOp *spare)
{
    uint32_t home = a->values[value].home;
    bool in_accumulator = segment_at(a, home)->reg >= REG_R0;
    if ((allocator_rebind_in(a, home, classes) ||
         (in_accumulator && allocator_save_earlier(a, value, a->tick))) &&
        !bundle_conflicts(a->bundle, a->segments.items)) {
        allocator_commit(a, NULL);
        return true;
    }
    allocator_undo(a, 0);
    return move_out(a, value, classes, spare);
}

void allocator_write_back(Allocator *a)
{
    if (!bundle_has_room(a->bundle, &bundle_copy))
        return;
    uint32_t urgent = 0, since = a->tick;
    for (uint32_t reg = REG_R0; reg < REG_R4; reg++) {
        uint32_t value = resident_of(a, reg);
        const Segment *home = segment_at(a, a->values[value].home);
        if (value && !a->values[value].copy && home->start < since && home->start > a->block_tick &&
            allocator_goal(a, value) != a->values[value].home) {
            urgent = value;
            since = home->start;
        }
    }
    if (urgent)
        move_out(a, urgent, IN_FILES, NULL);
}

/* Of the values in a class that the operation does not use, the one that is wanted last. */
static uint32_t choose_victim(const Allocator *a, unsigned class, const MachineOp *op)
{
    uint32_t victim = 0, latest = 0;
    for (uint32_t reg = 0; reg < REG_COUNT; reg++) {
        uint32_t value = register_class(reg) == class ? resident_of(a, reg) : 0;
        uint32_t when = a->values[value].uses_left == LIVE_OUT ? UINT32_MAX : a->values[value].last_use + 1;
        if (value && when > latest && !machine_uses(op, value)) {
            victim = value;
            latest = when;
        }
    }
    return victim;
}

static bool bring(Allocator *a, uint32_t value, unsigned class, const MachineOp *op)
{
    uint32_t reg = allocator_find(a, class, a->tick + 1, class == IN_R5 ? NULL : op);
    if (reg != NO_REG)
        return allocator_copy(a, value, reg);
    uint32_t victim = class == IN_R5 ? resident_of(a, REG_R5) : choose_victim(a, class, op);
    return victim && allocator_evict(a, victim, IN_GENERAL & ~class, op);
}

/* The classes that the value is in, or will be next cycle. */
static unsigned classes_of(const Allocator *a, uint32_t value)
{
    const ValueState *state = &a->values[value];
    return register_class(home_register(a, value)) |
           (state->copy ? register_class(segment_at(a, state->copy)->reg) : 0);
}

/* The read port that an operand cannot do without, as IN_A or IN_B, or 0. */
static unsigned port_needed(const Allocator *a, Operand operand)
{
    if (operand.kind == OPERAND_VALUE && !operand.unpack) {
        const ValueState *state = &a->values[operand.n];
        return classes_of(a, operand.n) > IN_FILES
                   ? 0
                   : register_class(segment_at(a, state->copy ? state->copy : state->home)->reg);
    }
    return fixed_port(operand);
}

static bool dies_in(const Allocator *a, const MachineOp *op, uint32_t value)
{
    uint32_t uses = 0;
    EACH_USE (use, op)
        uses += use->n == value;
    return a->values[value].uses_left == uses;
}

/* Of two operands that need the same port, the one that an accumulator would serve better. */
static uint32_t operand_to_copy(const Allocator *a, const MachineOp *op)
{
    uint32_t best = 0;
    for (unsigned k = 0; k < 2; k++) {
        Operand operand = op->src[k];
        if (operand.kind == OPERAND_VALUE && !operand.unpack &&
            (!best || a->values[operand.n].uses_left % LIVE_OUT > a->values[best].uses_left % LIVE_OUT))
            best = operand.n;
    }
    return best;
}

bool allocator_unblock(Allocator *a, uint32_t index)
{
    const MachineOp *op = &a->block->ops.items[index];
    for (unsigned k = 0; k < 2; k++)
        if (op->src[k].kind == OPERAND_VALUE && !(classes_of(a, op->src[k].n) & machine_operand_class(op, k)))
            return bring(a, op->src[k].n, k || !op->rotation ? machine_operand_class(op, k) : IN_ACCUMULATOR,
                         op);
    if (machine_is_tied(op) && home_register(a, op->src[OPERAND_TIED].n) >= REG_R4)
        return allocator_evict(a, op->src[OPERAND_TIED].n, IN_GENERAL, op);

    unsigned result = machine_result_class(op);
    uint32_t goal = op->dst && !machine_is_tied(op) ? allocator_goal(a, op->dst) : 0;
    uint32_t in_the_way = result != IN_GENERAL ? resident_of(a, result == IN_R4 ? REG_R4 : REG_R5)
                          : goal               ? intruder_in(a, goal)
                                               : 0;
    if (in_the_way && !dies_in(a, op, in_the_way))
        return allocator_evict(a, in_the_way, IN_GENERAL, op);

    bool same = same_operand(op->src[0], op->src[1]);
    if (!same && !op->rotation && port_needed(a, op->src[0]) & port_needed(a, op->src[1]))
        return bring(a, operand_to_copy(a, op), IN_ACCUMULATOR, op);
    return false;
}
