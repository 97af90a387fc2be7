/* The contract between compiled code and the launch planner (plan.h). docs/architecture.md explains it. */
#ifndef VC4RT_VARIANT_H
#define VC4RT_VARIANT_H

#include <stdbool.h>
#include <stdint.h>

/* How work-items are laid on lanes. The first two ignore group boundaries. */
typedef enum {
    MAP_ROWS,      /* a vector is 16 neighbours along one dimension */
    MAP_FLAT,      /* a vector is the next 16 items, across the ends of rows */
    MAP_TEAM_ROWS, /* a team of QPUs runs a group, and no vector crosses the end of a row */
    MAP_TEAM_FLAT, /* a team of QPUs runs a group of any shape */
    MAP_PACKED,    /* groups of up to 16 items share a vector */
    MAP_ACROSS,    /* each lane has a group, and each vector one item of it */
    MAP_COUNT,
} VariantMapping;

/* When a variant may run and what it needs. Every field is a uint32_t: blobs store it as words. */
typedef struct {
    uint32_t mapping;
    uint32_t vectors;         /* vectors of 16 work-items that a QPU runs at once */
    uint32_t dimensions;      /* the range has size 1 in those beyond */
    uint32_t lane_dimension;  /* MAP_ROWS and MAP_ACROSS: the one that a vector lies along */
    uint32_t stack_dimension; /* MAP_ROWS: the one along which a QPU's vectors follow each other */
    uint32_t plain;           /* 1: no offsets, and no size above VARIANT_PLAIN_SIZE */
    uint32_t disjoint;        /* 1: no written buffer may overlap another argument's */
    uint32_t group[3];        /* the only group shape that it runs, or zeros */
    uint32_t cost;            /* of one round on one QPU, to be compared with the kernel's other variants */
    uint32_t start_cost;      /* and of fetching its code */
    uint32_t budget;          /* work that a QPU does before it suspends itself */
    uint32_t local_place;     /* a VariantLocalPlace */
    uint32_t vpm_rows;        /* that each QPU has to itself */
    uint32_t spill_bytes;     /* RAM per QPU for spilled registers */
    uint32_t private_bytes;   /* RAM per work-item */
    uint32_t resume_offset;   /* bytes from the start of the code to where a suspended QPU goes on */
} VariantRules;

typedef enum {
    LOCAL_IN_ONE_BLOCK,    /* in RAM, read by DMA */
    LOCAL_IN_FRESH_BLOCKS, /* in RAM, moving on to lines that no cache has seen */
    LOCAL_IN_VPM,          /* after the QPUs' own rows; INPUT_LOCAL_START is then a row */
    LOCAL_IN_REGISTERS,    /* one QPU holds the group; a local argument is at most a word for each item */
    LOCAL_DISSOLVED,       /* one QPU holds a group of known shape, and passes its values between lanes */
    LOCAL_PLACE_COUNT,
} VariantLocalPlace;

/* A QPU's uniform stream holds its frame's address, its first VPM row, and then the variant's inputs.
 *
 * Each round, a QPU runs its vectors at a cursor and then adds a step to it. The cursor has one digit for
 * each dimension, counting items or, where groups matter, groups. */
typedef enum {
    INPUT_ARGUMENT,  /* index: a word of the argument block */
    INPUT_CONSTANTS, /* the address of the kernel's tables */
    INPUT_PRINTF_BUFFER,
    INPUT_WORK_DIM,
    INPUT_GLOBAL_SIZE, /* index: the dimension, for these four */
    INPUT_LOCAL_SIZE,
    INPUT_NUM_GROUPS,
    INPUT_GLOBAL_OFFSET,
    INPUT_SPILL_AREA, /* this QPU's `spill_bytes`, at a multiple of 64 */
    INPUT_PRIVATE_AREA,
    INPUT_FRAME, /* index: a byte offset to add to the frame's address */
    INPUT_ROUNDS,
    INPUT_BUDGET,
    INPUT_START, /* index: the dimension, for these three */
    INPUT_STEP,
    INPUT_SPAN, /* where the digit carries */
    INPUT_TABLE,
    INPUT_MEMBER, /* this QPU's place in its team */
    INPUT_TEAM_SIZE,
    INPUT_BALLOT_BOX,  /* the address of four words that the team shares, zero at first */
    INPUT_LOCAL_START, /* the team's first block of local memory, */
    INPUT_LOCAL_END,   /* the end of its last, */
    INPUT_LOCAL_BYTES, /* and the size of one, a multiple of VARIANT_COPY_BYTES */
    INPUT_WARM_CODE,   /* index 0 and 1: the first and last line of the code that this QPU fetches for all */
} VariantInput;

#define VARIANT_INPUT(kind, index) ((uint32_t)(kind) << 16 | (uint32_t)(index))

/* INPUT_TABLE points to these rows, each with a word for every lane of every vector. */
enum { TABLE_START = 0, TABLE_LOCAL_ID = 3, TABLE_LOCAL_OFFSET = 6, TABLE_ROWS };

/* A frame starts with these words. */
enum {
    FRAME_STATUS_ADDRESS,
    FRAME_OTHERS,  /* how many QPUs this one waits for before it interrupts the host; -1 on those others */
    FRAME_CONTEXT, /* the address of room for registers and VPM rows */
    FRAME_SYNC_BYTE = 64, /* here follows code that waits for the rest of the team, and returns to ra30 */
};

enum { STATUS_RUNNING, STATUS_FINISHED, STATUS_SUSPENDED };

enum {
    VARIANT_POINTER_BIAS = 1 << 20, /* added to local and private offsets to make pointers */
    VARIANT_PLAIN_SIZE = (1 << 24) - 1024,
    VARIANT_QPUS = 12,
    VARIANT_VPM_ROWS = 5,
    VARIANT_ALL_VPM_ROWS = 64,
    VARIANT_LOCAL_ALIGNMENT = 64, /* of local arguments, for teams */
    VARIANT_MOST_VECTORS = 16,
    VARIANT_CONTEXT_BYTES = 72 * 64,
    VARIANT_COPY_BYTES = 256,
    VARIANT_LOCAL_GAP = 128, /* between blocks, for what idle lanes fetch */
    VARIANT_END_SEMAPHORE = 15,
};

static inline bool variant_has_teams(const VariantRules *rules)
{
    return rules->mapping == MAP_TEAM_ROWS || rules->mapping == MAP_TEAM_FLAT;
}

static inline bool variant_counts_groups(const VariantRules *rules)
{
    return variant_has_teams(rules) || rules->mapping == MAP_PACKED || rules->mapping == MAP_ACROSS;
}

/* How many QPUs run a group, or 0 if that depends on the launch. */
static inline uint32_t variant_team_size(const VariantRules *rules)
{
    uint32_t width = 16 * rules->vectors;
    if (!variant_has_teams(rules) || rules->local_place == LOCAL_IN_REGISTERS ||
        rules->local_place == LOCAL_DISSOLVED)
        return 1;
    return (rules->group[0] * rules->group[1] * rules->group[2] + width - 1) / width;
}

/* Whether each lane has a cursor of its own, which starts from the table. */
static inline bool variant_has_lane_cursors(const VariantRules *rules)
{
    return rules->mapping == MAP_FLAT || rules->mapping == MAP_PACKED;
}

/* The items or groups by which one step of the cursor's digit moves. */
static inline uint32_t variant_cursor_unit(const VariantRules *rules, uint32_t dimension)
{
    bool is_rows = rules->mapping == MAP_ROWS, has_lanes = is_rows || rules->mapping == MAP_ACROSS;
    return (has_lanes && dimension == rules->lane_dimension ? 16 : 1) *
           (is_rows && dimension == rules->stack_dimension ? rules->vectors : 1);
}

/* A group's share of a register that holds local memory. */
static inline uint32_t variant_register_bytes(const VariantRules *rules)
{
    return rules->mapping == MAP_ACROSS ? 4 : 64;
}

/* Whether the code reads INPUT_TABLE, for its cursors or for local ids that it cannot work out. */
static inline bool variant_has_table(const VariantRules *rules)
{
    return variant_has_teams(rules) ? !rules->group[0] && rules->dimensions > 1
                                    : variant_has_lane_cursors(rules);
}

#endif
