/* Which segment has which register, and moving a segment after the fact. */
#include "regalloc/allocator.h"

/* A segment that more instructions name stays where it is, which bounds the cost of a move. */
enum { MOST_ACCESSES = 40 };

/* How many accumulators values from other blocks may take. */
enum { LONG_ACCUMULATORS = 3 };

void allocator_reserve(Allocator *a, uint32_t count)
{
    while (a->segments.capacity - a->segments.count < count)
        a->segments.items = vec_with_room(a->arena, a->segments.items, a->segments.capacity,
                                          &a->segments.capacity, sizeof(Segment));
}

void allocator_init(Allocator *a, MachineFunction *fn, Arena *arena)
{
    *a = (Allocator){.fn = fn,
                     .arena = arena,
                     .values = ARENA_NEW(arena, ValueState, fn->values.count),
                     .blocks = ARENA_NEW(arena, BlockState, fn->block_count)};
    VEC_PUSH(arena, a->segments, (Segment){.reg = NO_REG});
    for (uint32_t reg = 0; reg < REG_COUNT; reg++)
        VEC_PUSH(arena, a->segments, (Segment){.reg = reg});
}

void allocator_set(Allocator *a, uint32_t *field, uint32_t to)
{
    if (*field == to)
        return;
    if (a->changes.count < a->changes.capacity)
        a->changes.items[a->changes.count++] = (Change){field, *field};
    else
        VEC_PUSH(a->arena, a->changes, (Change){field, *field});
    *field = to;
}

void allocator_undo(Allocator *a, uint32_t change_count)
{
    while (a->changes.count > change_count) {
        Change change = a->changes.items[--a->changes.count];
        *change.field = change.was;
    }
}

static void note_access(Allocator *a, uint32_t number)
{
    Segment *segment = segment_at(a, number);
    if (!number || (segment->last_access && a->accesses.items[segment->last_access - 1].bundle == a->bundle))
        return;
    segment->frequency = max_u32(segment->frequency, a->block->frequency);
    if (segment->access_count++ < MOST_ACCESSES) {
        VEC_PUSH(a->arena, a->accesses, (Access){a->bundle, segment->last_access});
        segment->last_access = a->accesses.count;
    }
}

void allocator_commit(Allocator *a, const Issued *item)
{
    enum { MOST_NEW_SEGMENTS = 4 };
    a->changes.count = 0;
    allocator_reserve(a, MOST_NEW_SEGMENTS);
    if (item) {
        note_access(a, item->dst);
        note_access(a, item->src[0]);
        note_access(a, item->src[1]);
    }
}

void allocator_next_bundle(Allocator *a)
{
    BlockState *block = &a->blocks[a->block->ir->index];
    *(block->last ? &block->last->next : &block->first) = a->bundle;
    block->last = a->bundle;
    a->bundle = ARENA_NEW(a->arena, Bundle, 1);
    a->bundle->before = block->last;
    a->tick += 2;
}

uint32_t allocator_new_segment(Allocator *a, uint32_t reg, uint32_t value, uint32_t start)
{
    uint32_t number = a->segments.count;
    assert(number < a->segments.capacity && "room was reserved");
    allocator_set(a, &a->segments.count, number + 1);
    *segment_at(a, number) = (Segment){.reg = reg, .start = start};
    allocator_take(a, number, value);
    return number;
}

static void drop_copy_in(Allocator *a, Register *reg)
{
    if (reg->holder) {
        allocator_set(a, &a->values[segment_at(a, reg->holder)->value].copy, 0);
        allocator_set(a, &reg->holder, 0);
    }
}

static void own(Allocator *a, Register *reg, uint32_t segment)
{
    if (reg->last_owner != segment) {
        allocator_set(a, &reg->last_owner, segment);
        allocator_set(a, &reg->free_before, reg->free_since);
    }
    if (segment_at(a, segment)->reserved_until)
        allocator_set(a, &reg->wanted_by, segment);
}

void allocator_take(Allocator *a, uint32_t segment, uint32_t value)
{
    Register *reg = &a->registers[segment_at(a, segment)->reg];
    if (reg->holder != segment)
        drop_copy_in(a, reg);
    own(a, reg, segment);
    allocator_set(a, &reg->holder, segment);
    allocator_set(a, &segment_at(a, segment)->value, value);
}

void allocator_release(Allocator *a, uint32_t segment)
{
    if (segment)
        allocator_set(a, &a->registers[segment_at(a, segment)->reg].holder, 0);
}

void allocator_touch(Allocator *a, uint32_t reg, uint32_t tick)
{
    allocator_set(a, &a->registers[reg].free_since, max_u32(a->registers[reg].free_since, tick + 1));
}

bool allocator_is_free(const Allocator *a, uint32_t reg, uint32_t tick, const MachineOp *spare)
{
    const Register *state = &a->registers[reg];
    if (state->free_since > tick)
        return false;
    return !state->holder ||
           (!resident_of(a, reg) && !(spare && machine_uses(spare, segment_at(a, state->holder)->value)));
}

static bool is_reserved(const Allocator *a, uint32_t reg)
{
    const Segment *phi = segment_at(a, a->registers[reg].wanted_by);
    return phi->reg == reg && phi->reserved_until > a->block->ir->index;
}

/* The register freed last is the best, since the others may suit a segment that started earlier. */
static void consider(const Allocator *a, uint32_t reg, uint32_t tick, const MachineOp *spare, uint64_t *best)
{
    const Register *state = &a->registers[reg];
    if (!allocator_is_free(a, reg, tick, spare))
        return;
    uint64_t rank = (uint64_t)!is_reserved(a, reg) << 41 | (uint64_t)!state->holder << 40 |
                    (uint64_t)state->free_since << 8 | (NO_REG - reg);
    *best = rank > *best ? rank : *best;
}

uint32_t allocator_find(const Allocator *a, unsigned classes, uint32_t tick, const MachineOp *spare)
{
    uint64_t best = 0;
    uint64_t files =
        a->fn->usable & ((classes & IN_A ? UINT32_MAX : 0) | (classes & IN_B ? ~(uint64_t)UINT32_MAX : 0));
    for (; files; files &= files - 1)
        consider(a, (uint32_t)__builtin_ctzll(files), tick, spare, &best);
    for (uint32_t reg = REG_R0; classes > IN_FILES && reg < REG_COUNT; reg++)
        if (classes & register_class(reg))
            consider(a, reg, tick, spare, &best);
    return NO_REG - (uint32_t)(best & 0xff);
}

uint32_t allocator_find_for(const Allocator *a, uint32_t value, unsigned classes, uint32_t tick,
                            const MachineOp *spare)
{
    uint32_t reg = allocator_find(a, classes & a->fn->values.items[value].file, tick, spare);
    if (reg == NO_REG || is_reserved(a, reg))
        reg = allocator_find(a, classes & IN_FILES, tick, spare);
    return reg == NO_REG ? allocator_find(a, classes & ~(unsigned)IN_FILES, tick, spare) : reg;
}

static bool is_movable(const Allocator *a, const Segment *segment)
{
    return segment->reg < REG_R4 && !segment->pinned && segment->access_count <= MOST_ACCESSES &&
           segment->frequency <= max_u32(a->block->frequency, 1);
}

static bool stays_legal(const Allocator *a, const Segment *segment)
{
    for (uint32_t at = segment->last_access; at; at = a->accesses.items[at - 1].earlier) {
        const Bundle *bundle = a->accesses.items[at - 1].bundle;
        if (bundle != a->bundle && bundle_conflicts(bundle, a->segments.items))
            return false;
    }
    return true;
}

bool allocator_rebind(Allocator *a, uint32_t number, uint32_t reg)
{
    Segment *segment = segment_at(a, number);
    if (reg == NO_REG || !is_movable(a, segment) || !allocator_is_free(a, reg, segment->start, NULL))
        return false;
    uint32_t mark = a->changes.count, was = segment->reg;
    allocator_set(a, &segment->reg, reg);
    if (register_class(reg) != register_class(was) && !stays_legal(a, segment)) {
        allocator_undo(a, mark);
        return false;
    }
    Register *from = &a->registers[was], *to = &a->registers[reg];
    drop_copy_in(a, to);
    own(a, to, number);
    /* If another segment has used the old register since, this one ended before that began. */
    allocator_set(a, &to->free_since,
                  from->last_owner == number ? from->free_since : max_u32(from->free_before, a->tick + 1));
    if (from->holder == number) {
        allocator_set(a, &from->holder, 0);
        allocator_set(a, &to->holder, number);
    }
    if (from->last_owner == number) {
        allocator_set(a, &from->free_since, from->free_before);
        allocator_set(a, &from->last_owner, 0);
    }
    return true;
}

static bool may_take_accumulator(const Allocator *a, const Segment *segment)
{
    if (a->calling || segment->start > a->block_tick)
        return !a->calling;
    uint32_t taken = 0;
    for (uint32_t reg = REG_R0; reg < REG_R4; reg++) {
        const Register *state = &a->registers[reg];
        taken +=
            is_reserved(a, reg) || (state->holder && segment_at(a, state->holder)->start <= a->block_tick);
    }
    return taken < LONG_ACCUMULATORS;
}

/* Sends the accumulator's last owner to a file, so that the segment can have it. */
static bool displace(Allocator *a, uint32_t number, uint32_t reg)
{
    const Register *state = &a->registers[reg];
    uint32_t mark = a->changes.count, other = state->last_owner;
    if (!other || other == number || state->free_before > segment_at(a, number)->start)
        return false;
    if (allocator_rebind_in(a, other, IN_FILES) && allocator_rebind(a, number, reg))
        return true;
    allocator_undo(a, mark);
    return false;
}

bool allocator_rebind_in(Allocator *a, uint32_t number, unsigned classes)
{
    const Segment *segment = segment_at(a, number);
    if (!is_movable(a, segment))
        return false;
    for (unsigned file = IN_A; file <= IN_B; file++)
        if (classes & file && allocator_rebind(a, number, allocator_find(a, file, segment->start, NULL)))
            return true;
    if (!(classes & IN_ACCUMULATOR) || !may_take_accumulator(a, segment))
        return false;
    uint32_t free = allocator_find(a, IN_ACCUMULATOR, segment->start, NULL);
    if (free != NO_REG)
        return allocator_rebind(a, number, free);
    for (uint32_t reg = REG_R0; reg < REG_R4; reg++)
        if (displace(a, number, reg))
            return true;
    return false;
}

/* Tries one move, if it would lessen the open bundle's conflicts. */
static bool improve(Allocator *a, uint32_t number, unsigned class, unsigned *conflicts)
{
    Segment *segment = segment_at(a, number);
    uint32_t was = segment->reg, mark = a->changes.count;
    if (!number || register_class(was) == class || !is_movable(a, segment))
        return false;
    /* The last register of a file stands in for any free one; no value ever has it. */
    segment->reg = class == IN_A ? REG_B0 - 1 : class == IN_B ? REG_R0 - 1 : REG_R4 - 1;
    unsigned at_best = bundle_conflicts(a->bundle, a->segments.items);
    segment->reg = was;
    if (at_best >= *conflicts || !allocator_rebind_in(a, number, class))
        return false;
    unsigned left = bundle_conflicts(a->bundle, a->segments.items);
    if (left >= *conflicts) {
        allocator_undo(a, mark);
        return false;
    }
    *conflicts = left;
    return true;
}

/* A result is the cheapest to move, then an operand to the other file; of operands that could take an
 * accumulator, the youngest holds it for the shortest time. */
static bool improve_any(Allocator *a, unsigned *conflicts)
{
    uint32_t sources[2 * BUNDLE_SIZE], count = 0;
    for (uint32_t i = a->bundle->count; i--;) {
        const Issued *item = &a->bundle->items[i];
        if (improve(a, item->dst, IN_A, conflicts) || improve(a, item->dst, IN_B, conflicts))
            return true;
        for (unsigned k = 0; k < 2; k++) {
            if (!item->src[k])
                continue;
            uint32_t at = count++;
            for (; at && segment_at(a, sources[at - 1])->start < segment_at(a, item->src[k])->start; at--)
                sources[at] = sources[at - 1];
            sources[at] = item->src[k];
        }
    }
    for (uint32_t i = 0; i < count; i++)
        if (improve(a, sources[i], IN_A, conflicts) || improve(a, sources[i], IN_B, conflicts))
            return true;
    for (uint32_t i = 0; i < count; i++)
        if (improve(a, sources[i], IN_ACCUMULATOR, conflicts))
            return true;
    for (uint32_t i = a->bundle->count; i--;)
        if (a->bundle->items[i].op != &bundle_copy &&
            improve(a, a->bundle->items[i].dst, IN_ACCUMULATOR, conflicts))
            return true;
    return false;
}

bool allocator_repair(Allocator *a)
{
    unsigned conflicts = bundle_conflicts(a->bundle, a->segments.items);
    while (conflicts)
        if (!improve_any(a, &conflicts))
            return false;
    return true;
}
