/* Which segment has which register, and moving a segment after the fact. */
#include "regalloc/allocator.h"

/* A segment that more instructions name stays where it is, which bounds the cost of a move. */
enum { MOST_ACCESSES = 40 };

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

void allocator_note_access(Allocator *a, uint32_t number, const Bundle *bundle)
{
    Segment *segment = segment_at(a, number);
    if (!number || (segment->last_access && a->accesses.items[segment->last_access - 1].bundle == bundle))
        return;
    allocator_set(a, &segment->frequency, max_u32(segment->frequency, a->block->frequency));
    allocator_set(a, &segment->access_count, segment->access_count + 1);
    if (segment->access_count <= MOST_ACCESSES) {
        VEC_PUSH(a->arena, a->accesses, (Access){bundle, segment->last_access});
        allocator_set(a, &segment->last_access, a->accesses.count);
    }
}

void allocator_commit(Allocator *a, const Issued *item)
{
    enum { MOST_NEW_SEGMENTS = 32 };
    if (item) {
        allocator_note_access(a, item->dst, a->bundle);
        allocator_note_access(a, item->src[0], a->bundle);
        allocator_note_access(a, item->src[1], a->bundle);
    }
    a->changes.count = 0;
    allocator_reserve(a, MOST_NEW_SEGMENTS);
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
    allocator_set(a, &segment_at(a, segment)->heir, 0);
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

/* Only for unpacking is a copy in a file better than the value's home. */
static bool relies_on_copy(const MachineOp *op, uint32_t value, uint32_t reg)
{
    for (unsigned k = 0; op && k < 2; k++)
        if (operand_is(op->src[k], value) && (reg >= REG_R0 || op->src[k].unpack))
            return true;
    return false;
}

bool allocator_is_free(const Allocator *a, uint32_t reg, uint32_t tick, const MachineOp *spare)
{
    const Register *state = &a->registers[reg];
    if (state->free_since > tick)
        return false;
    return !state->holder ||
           (!resident_of(a, reg) && !relies_on_copy(spare, segment_at(a, state->holder)->value, reg));
}

bool allocator_is_reserved(const Allocator *a, uint32_t reg)
{
    const Segment *phi = segment_at(a, a->registers[reg].wanted_by);
    return phi->reg == reg && phi->reserved_until > a->block->ir->index;
}

enum { EMPTY_BIT = 40, UNRESERVED_BIT };

/* The register freed last is the best, since the others may suit a segment that started earlier. */
static inline void consider(const Allocator *a, uint32_t reg, uint32_t tick, const MachineOp *spare,
                            uint64_t *best)
{
    const Register *state = &a->registers[reg];
    if (state->free_since > tick || (state->holder && !allocator_is_free(a, reg, tick, spare)))
        return;
    uint64_t rank = (uint64_t)!allocator_is_reserved(a, reg) << UNRESERVED_BIT |
                    (uint64_t)!state->holder << EMPTY_BIT | (uint64_t)state->free_since << 8 | (NO_REG - reg);
    *best = rank > *best ? rank : *best;
}

uint32_t allocator_find(const Allocator *a, unsigned classes, uint32_t tick, const MachineOp *spare)
{
    uint64_t best = 0;
    uint64_t files =
        a->fn->usable & ((classes & IN_A ? UINT32_MAX : 0) | (classes & IN_B ? ~(uint64_t)UINT32_MAX : 0));
    for (uint64_t left = files; left; left &= left - 1)
        if (!a->registers[__builtin_ctzll(left)].holder)
            consider(a, (uint32_t)__builtin_ctzll(left), tick, spare, &best);
    /* Copies in the files are rare, and are looked for only if nothing better is free. */
    for (files = best >> UNRESERVED_BIT ? 0 : files; files; files &= files - 1)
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
    if (reg == NO_REG || allocator_is_reserved(a, reg))
        reg = allocator_find(a, classes & IN_FILES, tick, spare);
    return reg == NO_REG ? allocator_find(a, classes & ~(unsigned)IN_FILES, tick, spare) : reg;
}

bool allocator_can_move(const Allocator *a, const Segment *segment)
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
    if (reg == NO_REG || !allocator_can_move(a, segment) || !allocator_is_free(a, reg, segment->start, NULL))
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

/* The segment that fed an innermost loop's follows it to its new register, which saves a copy on each entry.
 */
static void take_parent_along(Allocator *a, const Segment *segment)
{
    Segment *parent = segment_at(a, segment->parent);
    Register *reg = &a->registers[segment->reg];
    uint32_t mark = a->changes.count;
    allocator_set(a, &parent->reg, segment->reg);
    allocator_set(a, &reg->free_before, segment->start);
    if (parent->reserved_until && !segment->reserved_until)
        allocator_set(a, &reg->wanted_by, segment->parent);
    if (!stays_legal(a, parent))
        allocator_undo(a, mark);
}

bool allocator_rebind_to_file(Allocator *a, uint32_t number, unsigned file)
{
    const Segment *segment = segment_at(a, number), *parent = segment_at(a, segment->parent);
    bool together = segment->parent && parent->heir == number && allocator_can_move(a, parent);
    uint32_t reg = together ? allocator_find(a, file, parent->start, NULL) : NO_REG;
    if (!allocator_rebind(a, number, reg == NO_REG ? allocator_find(a, file, segment->start, NULL) : reg))
        return false;
    if (reg != NO_REG)
        take_parent_along(a, segment);
    return true;
}
