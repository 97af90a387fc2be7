/* Makes the open bundle legal by changing what is already scheduled, at no cost in time.
 *
 * A segment can move to another register from its start. Failing that, a recent bundle with an idle ALU can
 * copy an operand to where it is wanted, or save an accumulator so that another value can have it.
 */
#include "regalloc/allocator.h"

enum {
    FURTHEST_BACK = 8,       /* bundles */
    STAKE = 2,               /* runs of this block that are worth a value's place in the file that suits it */
    LONG_ACCUMULATORS = 3,   /* how many may hold values all through a loop */
    OPERATIONS_PER_USE = 14, /* and how seldom such a value may be used */
};

/* Copies a segment in one of the last bundles that read by the tick `last`, and returns the new one, or
 * 0. */
static uint32_t copy_earlier(Allocator *a, uint32_t source, uint32_t value, unsigned classes, uint32_t last)
{
    uint32_t first = max_u32(a->block_tick, max_u32(segment_at(a, source)->start, a->values[value].written));
    Bundle *bundle = a->bundle;
    for (uint32_t back = 1; back <= FURTHEST_BACK && a->tick >= first + 2 * back; back++) {
        uint32_t tick = a->tick - 2 * back;
        bundle = bundle->before;
        if (tick > last || (back == 1 && !(classes & IN_ACCUMULATOR)) ||
            !bundle_has_room(bundle, &bundle_copy))
            continue;
        unsigned preferred = a->fn->values.items[value].file == IN_B ? IN_B : IN_A;
        const unsigned order[] = {IN_ACCUMULATOR, preferred, IN_FILES - preferred};
        for (unsigned i = 0; i < COUNT_OF(order); i++) {
            uint32_t reg = allocator_find(a, classes & order[i], tick + 1, NULL), mark = a->changes.count;
            if (reg == NO_REG || a->segments.count == a->segments.capacity)
                continue;
            uint32_t copy = allocator_new_segment(a, reg, value, tick + 1);
            bundle->items[bundle->count] = (Issued){&bundle_copy, copy, {source, 0}};
            allocator_set(a, &bundle->count, bundle->count + 1);
            if (!bundle_conflicts(bundle, a->segments.items)) {
                allocator_touch(a, reg, tick + 1);
                allocator_touch(a, segment_at(a, source)->reg, tick);
                allocator_note_access(a, copy, bundle);
                allocator_note_access(a, source, bundle);
                return copy;
            }
            allocator_undo(a, mark);
        }
    }
    return 0;
}

bool allocator_save_earlier(Allocator *a, uint32_t value, uint32_t tick)
{
    ValueState *state = &a->values[value];
    uint32_t home = state->home, saved = state->copy;
    if (segment_at(a, saved)->reg >= REG_R0) {
        if (allocator_goal(a, value))
            return false;
        uint32_t mark = a->changes.count;
        allocator_release(a, saved);
        allocator_set(a, &state->copy, 0);
        saved = copy_earlier(a, home, value, IN_FILES, tick);
        if (!saved) {
            allocator_undo(a, mark);
            return false;
        }
    }
    allocator_set(a, &state->home, saved);
    allocator_set(a, &state->copy, home);
    return true;
}

static bool may_take_accumulator(const Allocator *a, const Segment *segment)
{
    if (a->calling || segment->start > a->block_tick)
        return !a->calling;
    uint32_t uses = a->values[segment->value].uses_left;
    if (uses < LIVE_OUT && !segment->reserved_until)
        return true;
    if (!a->span ||
        (uses % LIVE_OUT + segment->access_count + 1 + (segment->reserved_until != 0)) * OPERATIONS_PER_USE <
            a->span)
        return false;
    uint32_t taken = 0;
    for (uint32_t reg = REG_R0; reg < REG_R4; reg++) {
        const Register *state = &a->registers[reg];
        taken += allocator_is_reserved(a, reg) ||
                 (state->holder && segment_at(a, state->holder)->start <= a->block_tick);
    }
    return taken < LONG_ACCUMULATORS;
}

/* Makes an accumulator free from `tick` on by sending its last owner to a file, and returns it, or NO_REG. */
static uint32_t vacate_accumulator(Allocator *a, uint32_t tick, uint32_t except)
{
    uint32_t free = allocator_find(a, IN_ACCUMULATOR, tick, NULL), mark = a->changes.count;
    if (free != NO_REG)
        return free;
    for (uint32_t reg = REG_R0; reg < REG_R4; reg++) {
        const Register *state = &a->registers[reg];
        if (state->last_owner && state->last_owner != except && state->free_before <= tick &&
            allocator_rebind_in(a, state->last_owner, IN_FILES) && allocator_is_free(a, reg, tick, NULL))
            return reg;
        allocator_undo(a, mark);
    }
    for (uint32_t reg = REG_R0; reg < REG_R4; reg++) {
        uint32_t value = resident_of(a, reg);
        if (value && a->registers[reg].free_since <= tick && a->registers[reg].holder != except &&
            !allocator_is_reserved(a, reg) && allocator_save_earlier(a, value, tick) &&
            allocator_is_free(a, reg, tick, NULL))
            return reg;
        allocator_undo(a, mark);
    }
    return NO_REG;
}

bool allocator_rebind_in(Allocator *a, uint32_t number, unsigned classes)
{
    const Segment *segment = segment_at(a, number);
    if (!allocator_can_move(a, segment))
        return false;
    for (unsigned file = IN_A; file <= IN_B; file++)
        if (classes & file && allocator_rebind_to_file(a, number, file))
            return true;
    if (!(classes & IN_ACCUMULATOR) || !may_take_accumulator(a, segment))
        return false;
    uint32_t mark = a->changes.count;
    if (allocator_rebind(a, number, vacate_accumulator(a, segment->start, number)))
        return true;
    allocator_undo(a, mark);
    return false;
}

static bool is_particular(const Bundle *bundle, uint32_t segment)
{
    for (const Issued *item = bundle->items; item < bundle->items + bundle->count; item++)
        for (unsigned k = 0; k < 2; k++)
            if (item->src[k] == segment && machine_operand_class(item->op, k) != IN_ANY)
                return true;
    return false;
}

/* Whether the open bundle would have fewer conflicts with the segment in that class. */
static bool would_help(Allocator *a, uint32_t number, unsigned class, unsigned conflicts)
{
    Segment *segment = segment_at(a, number);
    uint32_t was = segment->reg;
    /* Outside the files, only an operation's wish for one class can be at fault. */
    if (!number || register_class(was) == class || (was >= REG_R0 && !is_particular(a->bundle, number)))
        return false;
    /* The last register of a file stands in for any free one; no value ever has it. */
    segment->reg = class == IN_A ? REG_B0 - 1 : class == IN_B ? REG_R0 - 1 : REG_R4 - 1;
    unsigned at_best = bundle_conflicts(a->bundle, a->segments.items);
    segment->reg = was;
    return at_best < conflicts;
}

static bool keep_if_better(Allocator *a, bool changed, uint32_t mark, unsigned *conflicts)
{
    unsigned left = changed ? bundle_conflicts(a->bundle, a->segments.items) : *conflicts;
    if (left >= *conflicts) {
        allocator_undo(a, mark);
        return false;
    }
    *conflicts = left;
    return true;
}

static bool try_rebinding(Allocator *a, uint32_t number, unsigned class, unsigned *conflicts)
{
    uint32_t mark = a->changes.count;
    /* A cycle gained here is not worth several lost in a loop to come. */
    const MachineValue *value = &a->fn->values.items[segment_at(a, number)->value];
    if (class == IN_FILES - (unsigned)value->file && value->stake > STAKE * a->block->frequency &&
        a->values[segment_at(a, number)->value].uses_left >= LIVE_OUT)
        return false;
    return allocator_can_move(a, segment_at(a, number)) && would_help(a, number, class, *conflicts) &&
           keep_if_better(a, allocator_rebind_in(a, number, class), mark, conflicts);
}

static bool read_earlier_copy(Allocator *a, uint32_t source, uint32_t value, unsigned class)
{
    ValueState *state = &a->values[value];
    if (state->copy && state->copy != source) {
        allocator_release(a, state->copy);
        allocator_set(a, &state->copy, 0);
    }
    /* What is rotated must have been written two bundles back. */
    uint32_t ticks_back = 1;
    for (uint32_t i = 0; i < a->bundle->count; i++)
        ticks_back =
            a->bundle->items[i].op->rotation && a->bundle->items[i].src[0] == source ? 3 : ticks_back;
    if (class == IN_ACCUMULATOR &&
        (a->calling || vacate_accumulator(a, a->tick - ticks_back, source) == NO_REG))
        return false;
    uint32_t copy = copy_earlier(a, source, value, class, a->tick - ticks_back);
    if (!copy)
        return false;
    for (uint32_t i = 0; i < a->bundle->count; i++)
        for (unsigned k = 0; k < 2; k++)
            if (a->bundle->items[i].src[k] == source)
                allocator_set(a, &a->bundle->items[i].src[k], copy);
    allocator_touch(a, segment_at(a, copy)->reg, a->tick);
    allocator_note_access(a, copy, a->bundle);
    allocator_release(a, state->home ? state->copy : copy);
    if (state->home)
        allocator_set(a, &state->copy, copy);
    return true;
}

typedef struct {
    uint32_t segment, value; /* no value for the allocator's own copies */
} Source;

/* The youngest first, since it would hold an accumulator for the shortest time. */
static uint32_t list_sources(const Allocator *a, Source *sources)
{
    uint32_t count = 0;
    for (uint32_t i = a->bundle->count; i--;)
        for (unsigned k = 0; k < 2; k++) {
            const Issued *item = &a->bundle->items[i];
            if (!item->src[k] || (k && item->src[0] == item->src[1]))
                continue;
            uint32_t at = count++, start = segment_at(a, item->src[k])->start;
            for (; at && segment_at(a, sources[at - 1].segment)->start < start; at--)
                sources[at] = sources[at - 1];
            sources[at] = (Source){item->src[k], item->op->src[k].n};
        }
    return count;
}

/* From the cheapest remedy to the dearest. */
static bool improve(Allocator *a, unsigned *conflicts)
{
    Source sources[2 * BUNDLE_SIZE];
    uint32_t count = list_sources(a, sources), mark = a->changes.count;
    const Issued *items = a->bundle->items;
    for (uint32_t i = a->bundle->count; i--;)
        if (try_rebinding(a, items[i].dst, IN_A, conflicts) ||
            try_rebinding(a, items[i].dst, IN_B, conflicts))
            return true;
    for (uint32_t i = 0; i < count; i++)
        if (try_rebinding(a, sources[i].segment, IN_A, conflicts) ||
            try_rebinding(a, sources[i].segment, IN_B, conflicts))
            return true;
    for (uint32_t i = 0; i < count; i++)
        if (try_rebinding(a, sources[i].segment, IN_ACCUMULATOR, conflicts))
            return true;
    for (uint32_t i = a->bundle->count; i--;)
        if (items[i].op != &bundle_copy && try_rebinding(a, items[i].dst, IN_ACCUMULATOR, conflicts))
            return true;
    for (unsigned class = IN_A; class <= IN_ACCUMULATOR; class *= 2)
        for (uint32_t i = count; i--;)
            if (sources[i].value && would_help(a, sources[i].segment, class, *conflicts) &&
                keep_if_better(a, read_earlier_copy(a, sources[i].segment, sources[i].value, class), mark,
                               conflicts))
                return true;
    return false;
}

bool allocator_repair(Allocator *a)
{
    unsigned conflicts = bundle_conflicts(a->bundle, a->segments.items);
    while (conflicts)
        if (!improve(a, &conflicts))
            return false;
    return true;
}
