/* QPU code translated for speed. A block runs from an entry point through a branch's delay slots; its
 * instructions are decoded and checked against the scheduling rules once, and become simple steps. */
#ifndef VC4CC_EMULATOR_BLOCK_H
#define VC4CC_EMULATOR_BLOCK_H

#include "qpu/rules.h"
#include "support/arena.h"

typedef struct Qpu Qpu;

/* Everything that a step can read or write is a slot of 16 lanes. */
enum {
    SLOT_FILES = 0, /* ra0-31, then rb0-31 */
    SLOT_R0 = 2 * QPU_FILE_REGISTERS,
    SLOT_R4 = SLOT_R0 + 4,
    SLOT_R5,
    SLOT_FLAGS, /* the last result that set the flags: Z and N follow from it */
    SLOT_CARRY, /* all ones where C is set */
    SLOT_PORT_A,
    SLOT_PORT_B,
    SLOT_UNPACKED,
    SLOT_ADD_RESULT,
    SLOT_MUL_RESULT,
    SLOT_NEW_CARRY,
    SLOT_ROTATED_A,
    SLOT_ROTATED_B,
    SLOT_UNDEFINED, /* from here on they never change */
    SLOT_LANE_NUMBER,
    SLOT_QPU_NUMBER,
    SLOT_SMALL, /* one for each small immediate; the first is zero */
    SLOT_COUNT = SLOT_SMALL + 64,
};

/* How the add ALU's operations set C. */
#define CARRY_STEPS(X) X(POSITIVE) X(FLOAT_ABOVE) X(MAGNITUDE_ABOVE) X(OUT) X(BELOW) X(ABOVE) X(RIGHT) X(LEFT)

#define AS_OP_STEP(id, ...) STEP_##id,
#define AS_CARRY_STEP(id) STEP_CARRY_##id,
typedef enum {
    QPU_OPS(AS_OP_STEP) /* dest = a op b; these equal the QpuOp */
    CARRY_STEPS(AS_CARRY_STEP) STEP_MOVE,
    STEP_MOVE_IF,        /* mode: QpuCond */
    STEP_CONSTANT,       /* immediate */
    STEP_LANE_CONSTANTS, /* immediate; mode: QpuLoadMode */
    STEP_BROADCAST,      /* mode: the lane */
    STEP_BROADCAST_QUADS,
    STEP_ROTATE, /* mode: lanes, or 0 for r5's count */
    STEP_ROTATE_QUADS,
    STEP_UNPACK, /* mode: QpuUnpack; immediate: 1 as a float */
    STEP_PACK,   /* a into b; mode: QpuPack; immediate: PackKind */
    STEP_SATURATING_ADD,
    STEP_MARK_OVERFLOW, /* makes dest junk where a + b, or a - b, overflows; mode: QpuOp */
    STEP_SFU,           /* mode: QpuWritePort */
    STEP_UNIFORM,
    STEP_TMU_REQUEST, /* mode: the TMU */
    STEP_TMU_POP,
    STEP_VPM_READ,
    STEP_VPM_WRITE,
    STEP_DMA_START, /* mode: QpuSide */
    STEP_DMA_WAIT,
    STEP_CONTROL, /* lane 0 of a goes to a register; immediate: QpuWritePort; mode: QpuSide */
    STEP_MUTEX_ACQUIRE,
    STEP_MUTEX_RELEASE,
    STEP_SEMAPHORE,    /* immediate */
    STEP_BRANCH,       /* to immediate + a; mode: QpuBranchCond */
    STEP_LINK,         /* as a constant, if the branch is taken */
    STEP_FETCH,        /* immediate: the cache line */
    STEP_BROKEN_RULES, /* immediate: a set of QpuRule */
    STEP_UNUSABLE,     /* mode: Unusable */
    STEP_NEXT_BLOCK,
    STEP_END,
} StepKind;

typedef enum { PACK_INTEGER, PACK_FLOAT, PACK_COLOUR } PackKind;
typedef enum { UNUSABLE_ADDRESS, UNUSABLE_JUNK, UNUSABLE_ENCODING } Unusable;

typedef struct {
    uint8_t kind, mode;
    uint8_t dest, a, b;
    uint8_t instruction;          /* within the block */
    uint16_t dest_at, a_at, b_at; /* the slots again, as offsets in bytes */
    uint32_t immediate;
} Step;

enum {
    BLOCK_INSTRUCTIONS = 128, /* after which it ends as soon as no delay slot is open */
    STEPS_PER_INSTRUCTION = 20,
    BLOCK_EDGE = QPU_LONGEST_DISTANCE - 1,
};

typedef struct Block Block;
struct Block {
    uint32_t address, instruction_count;
    uint32_t last_line; /* as Qpu.last_line */
    Block *next[2];     /* last reached by falling through and by branching; checked against this block */
    QpuEffects first[BLOCK_EDGE], last[BLOCK_EDGE]; /* last[0] is the very last */
    Step steps[];
};

typedef struct {
    const Block *from;
    Block *to;
} BlockEdge;

typedef struct {
    Arena arena;
    BlockEdge *edges; /* a hash table; those from NULL list every block */
    uint32_t count, capacity;
} BlockCache;

void block_cache_clear(BlockCache *cache);

/* Moves the QPU to the block at `address`, checking the rules across the edge from its present one. */
void block_enter(Qpu *q, uint32_t address);

/* translate.c: writes one instruction's steps and returns their end. */
Step *translate_instruction(Step *steps, const QpuInstr *instr, uint32_t address);

#endif
