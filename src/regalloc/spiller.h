/* What the spiller's parts share.
 *
 * spill_plan.c picks the values that have no register between blocks, spill.c reloads them where they are
 * used, and spill_storage.c finds each a place and writes the code that reaches it.
 *
 * Positions number the block starts and operations of the whole function in order. A value's life is one run
 * of positions: wider than the truth, but linear in cost however many values are live.
 */
#ifndef VC4CC_REGALLOC_SPILLER_H
#define VC4CC_REGALLOC_SPILLER_H

#include "codegen/machine.h"
#include "normalize/routines.h"

typedef struct {
    uint32_t start, end; /* it takes a register after `start`, up to and including `end` */
    const MachineBlock *block;
    const MachineOp *definition; /* NULL for phis and constants */
    uint64_t weight;             /* how often it is defined or used */
    uint64_t traffic;            /* how often it is in fact reloaded */
    const IrLoop *counted_in;    /* keeps a count of a loop's operands from taking it twice */
    uint32_t twin;               /* a loop's phi and its next value, if they can share a place in memory */
    bool global;                 /* a phi, or used in another block */
    bool recomputable, derived;  /* derived: from other values, not only constants */
    bool spilled;                /* no register is set aside for it */
    bool stored;                 /* some reload needs it in memory */
} Life;

/* Registers that an inner loop wants beyond those that are live into it. */
typedef struct {
    uint32_t growth; /* for its own values */
    uint32_t room;   /* for constants, and to give the scheduler some freedom */
} LoopNeeds;

typedef struct {
    MachineFunction *fn;
    Arena *scratch;
    uint32_t registers, lane_registers;
    Life *lives;
    uint32_t life_count, position_count;
    uint32_t *block_start; /* by block index, and one more */
    ValueList *hoisted;  /* by the index of a loop's header: spilled values that get a register in the loop */
    LoopNeeds *needs;    /* likewise */
    uint32_t *residents; /* by position: how many global values have a register after it */
} Spiller;

void plan_spills(Spiller *spiller);
void hoist_reloads(Spiller *spiller);

/* How many of the values that `counts` picks are live after each position. */
uint32_t *count_live(const Spiller *spiller, bool (*counts)(const Spiller *, uint32_t value));
bool has_register(const Spiller *spiller, uint32_t value);
bool fits_in_a_lane(const Spiller *spiller, uint32_t value);

/* The registers that spilled operands take for a moment. */
uint32_t reloads_of(const Spiller *spiller, const MachineOp *op);
bool reloads_for_phi(const Spiller *spiller, const MachinePhi *phi, const MachineBlock *pred);

/* The first needs `lives`, and leaves them out of date. The second leaves its moves dead. */
void split_at_exits(Spiller *spiller);
void rejoin_at_exits(Spiller *spiller);

/* Replaces OP_SPILL and OP_RELOAD, and stores each value that needs it after its definition. */
void store_spills(Spiller *spiller);

/* Registers from here down in file A hold uniform values in their lanes. */
enum { FIRST_LANE_REGISTER = ROUTINE_TEMP_A - 1 };

static inline uint32_t end_position(const Spiller *spiller, uint32_t block_index)
{
    return spiller->block_start[block_index + 1] - 1;
}

/* Registers that hoisted and cached values leave to the scheduler. */
static inline uint32_t spare_registers(const Spiller *spiller)
{
    return spiller->registers / 12;
}

#endif
