/* Register assignment, which the scheduler drives one operation at a time.
 *
 * A result goes to a register file at first. When a later operation cannot share an instruction, or would
 * have to wait, the allocator moves one of the segments involved to another register, back to its start, if
 * that register has been free since and every instruction that names the segment stays legal. So accumulators
 * and read ports are spent only where they gain a cycle.
 *
 * Time is counted in ticks: a bundle reads at an even tick and writes at the next.
 */
#ifndef VC4CC_REGALLOC_ALLOCATOR_H
#define VC4CC_REGALLOC_ALLOCATOR_H

#include "codegen/bundle.h"

typedef struct {
    uint32_t holder;                  /* a segment, or 0 */
    uint32_t free_since;              /* if it has no holder or holds a copy */
    uint32_t last_owner, free_before; /* the last segment to take it, and `free_since` until then */
    uint32_t wanted_by;               /* the last phi of a loop to have it */
} Register;

typedef struct {
    uint32_t home, copy;   /* segments; a copy may be dropped at any time */
    uint32_t uses_left;    /* in this block, plus LIVE_OUT */
    uint32_t target;       /* of a phi: the segment that its operands should join */
    const IrLoop *used_in; /* the last innermost loop that uses it */
    uint32_t written;      /* the tick at which its home got it */
    uint32_t last_use;     /* its index among the block's operations */
} ValueState;

enum { LIVE_OUT = 1 << 30 };

typedef struct {
    const Bundle *bundle;
    uint32_t earlier; /* as Segment.last_access */
} Access;

typedef struct {
    uint32_t *field, was;
} Change;

typedef struct {
    uint32_t value, segment;
} Binding;

typedef VEC(Binding) Bindings;

typedef struct {
    Bundle *first, *last;
    Bindings entry, exit;
} BlockState;

typedef struct {
    MachineFunction *fn;
    Arena *arena;
    ValueState *values;
    BlockState *blocks;
    VEC(Segment) segments; /* number 0 is none; 1 + n is simply register n */
    VEC(Access) accesses;
    VEC(Change) changes; /* since the last commit */
    Register registers[REG_COUNT];
    MachineBlock *block;
    Bundle *bundle; /* the one being filled */
    uint32_t tick;  /* at which it reads */
    uint32_t block_tick;
    uint32_t span;  /* operations in the block's loop, if that is an innermost one */
    bool insisting; /* nothing has issued for long, so phis are not to be considered */
    bool calling;   /* the accumulators are being cleared for a call */
} Allocator;

/* registers.c: the state, and changes to it that can be undone. */
void allocator_init(Allocator *a, MachineFunction *fn, Arena *arena);
void allocator_set(Allocator *a, uint32_t *field, uint32_t to);
void allocator_undo(Allocator *a, uint32_t change_count);
void allocator_commit(Allocator *a, const Issued *item); /* of the item just added, or NULL */
void allocator_next_bundle(Allocator *a);

/* Makes sure that a few more segments can be made without moving the others. */
void allocator_reserve(Allocator *a, uint32_t count);
uint32_t allocator_new_segment(Allocator *a, uint32_t reg, uint32_t value, uint32_t start);
void allocator_take(Allocator *a, uint32_t segment, uint32_t value);
void allocator_release(Allocator *a, uint32_t segment);
void allocator_touch(Allocator *a, uint32_t reg, uint32_t tick);

/* Whether it can be written from `tick` on. It may hold a copy, unless `spare` relies on that. */
bool allocator_is_free(const Allocator *a, uint32_t reg, uint32_t tick, const MachineOp *spare);
uint32_t allocator_find(const Allocator *a, unsigned classes, uint32_t tick, const MachineOp *spare);

/* Like allocator_find, but trying first the file that suits the value, and accumulators last. */
uint32_t allocator_find_for(const Allocator *a, uint32_t value, unsigned classes, uint32_t tick,
                            const MachineOp *spare);

bool allocator_is_reserved(const Allocator *a, uint32_t reg); /* for a phi of a loop around the block */
void allocator_note_access(Allocator *a, uint32_t segment, const Bundle *bundle);

/* These move a segment, from its start. They do not check the open bundle. */
bool allocator_can_move(const Allocator *a, const Segment *segment);
bool allocator_rebind(Allocator *a, uint32_t segment, uint32_t reg);
bool allocator_rebind_to_file(Allocator *a, uint32_t segment, unsigned file);

/* repair.c: changing the past so that the open bundle is legal. */
bool allocator_repair(Allocator *a);
bool allocator_rebind_in(Allocator *a, uint32_t segment, unsigned classes);

/* Gives the value a new home through a copy in a recent bundle that has an idle ALU and reads by `tick`. */
bool allocator_save_earlier(Allocator *a, uint32_t value, uint32_t tick);

/* issue.c: adding to the open bundle. */
typedef enum {
    ISSUE_DONE,
    ISSUE_NOT_NOW,  /* time, or allocator_unblock, will help */
    ISSUE_CONFLICT, /* likewise, but it is the ports or a latency that stand in the way */
    ISSUE_LATER,    /* other operations should go first */
} IssueResult;

/* `index` is its place in the block; an urgent one is never put off. */
IssueResult allocator_issue(Allocator *a, uint32_t index, bool urgent);

/* Adds a copy that brings the operation nearer to issuing, if one is needed and fits. */
bool allocator_unblock(Allocator *a, uint32_t index);

/* Spends an idle ALU on saving an accumulator to a file, after which it can be taken at no cost. */
void allocator_write_back(Allocator *a);

/* Gets a value out of its register, into one of these classes. */
bool allocator_evict(Allocator *a, uint32_t value, unsigned classes, const MachineOp *spare);
bool allocator_copy(Allocator *a, uint32_t value, uint32_t reg);

/* The segment of the phi that the value flows into, or 0 until a value in its home has proposed one. */
uint32_t allocator_goal(const Allocator *a, uint32_t value);
void allocator_propose(Allocator *a, uint32_t value);

/* edges.c: the ends of blocks. */
void allocator_enter(Allocator *a, MachineBlock *block);
void allocator_leave(Allocator *a);

/* `copy` is idle between blocks, so it serves to look up where a predecessor left each value. */
void allocator_note_exits(Allocator *a, Bindings exit, bool note);

/* edge_copies.c */
void allocator_finish(Allocator *a);

/* Gives each block its `code` and `entry`. */
void allocator_encode(const Allocator *a);

static inline Segment *segment_at(const Allocator *a, uint32_t segment)
{
    return &a->segments.items[segment];
}

static inline uint32_t home_register(const Allocator *a, uint32_t value)
{
    return segment_at(a, a->values[value].home)->reg;
}

/* The value whose home the register is, or 0. */
static inline uint32_t resident_of(const Allocator *a, uint32_t reg)
{
    uint32_t holder = a->registers[reg].holder, value = segment_at(a, holder)->value;
    return holder && a->values[value].home == holder ? value : 0;
}

#endif
