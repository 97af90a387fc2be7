/* Machine code in the making: single QPU operations on SSA values, and then the instructions that hold them.
 *
 * Flags are implicit. An operation's condition refers to the nearest setter before it in its block.
 */
#ifndef VC4CC_CODEGEN_MACHINE_H
#define VC4CC_CODEGEN_MACHINE_H

#include "codegen/codegen.h"
#include "qpu/isa.h"

/* Registers are numbered ra0-31, rb0-31, r0-r5. */
enum { REG_A0 = 0, REG_B0 = 32, REG_R0 = 64, REG_R4 = 68, REG_R5 = 69, REG_COUNT = 70, NO_REG = REG_COUNT };

/* Sets of register classes. */
enum {
    IN_A = 1,
    IN_B = 2,
    IN_ACCUMULATOR = 4, /* r0-r3 */
    IN_R4 = 8,
    IN_R5 = 16,
    IN_FILES = IN_A | IN_B,
    IN_GENERAL = IN_FILES | IN_ACCUMULATOR,
    IN_ANY = IN_GENERAL | IN_R4 | IN_R5,
};

static inline unsigned register_class(uint32_t reg)
{
    return reg < REG_B0    ? IN_A
           : reg < REG_R0  ? IN_B
           : reg < REG_R4  ? IN_ACCUMULATOR
           : reg == REG_R4 ? IN_R4
                           : IN_R5;
}

typedef enum {
    OPERAND_NONE,
    OPERAND_VALUE,
    OPERAND_SMALL,  /* n is the immediate's code */
    OPERAND_PORT_A, /* n is a read address */
    OPERAND_PORT_B,
    OPERAND_PORT_ANY,
    OPERAND_CONSTANT, /* n is any word; for phis only */
} OperandKind;

typedef struct {
    uint8_t kind;
    uint8_t unpack; /* a QpuUnpack; the value must then be in file A */
    uint32_t n;
} Operand;

typedef enum {
    OP_ALU,
    OP_LOAD,    /* of the immediate `imm` */
    OP_RECEIVE, /* from TMU `imm` */
    OP_RESULT,  /* of the call that ended the block before; always first */
    OP_SPILL,   /* these two exist only inside the spiller; `imm` is the value whose slot they use */
    OP_RELOAD,
    OP_JUMP,   /* the rest end a block */
    OP_BRANCH, /* to successor 0 under the QpuBranchCond `imm` */
    OP_CALL,   /* of routine `imm`, which returns to successor 0 */
    OP_RETURN,
} OpKind;

/* An ALU reads operands 0 and 1. */
enum {
    OPERAND_TIED = 2, /* what the result keeps in lanes where the condition fails */
    OPERAND_HELD = 3, /* must be in a register already, since no reload may precede the next operation */
    OPERAND_COUNT = 4,
};

typedef struct {
    uint8_t kind;
    uint8_t add_op, mul_op; /* the QpuOp that does it on each ALU, or QPU_NOP */
    uint8_t mul_factor;     /* if not 0, the mul ALU takes this small immediate as operand 1 */
    uint8_t cond;
    bool sets_flags;
    bool is_split;  /* a move that only renames a value for the spiller */
    bool publishes; /* a wait for stores that later loads through the caches rely on */
    uint8_t load_mode;
    uint8_t rotation;   /* its small-immediate code, or 0; by r5, operand 1 is the count */
    uint8_t port, side; /* a fixed write address, or 0, and IN_A, IN_B or both */
    uint32_t dst;       /* a value, or 0; in r4 after an SFU port, and in r5 after that port */
    uint32_t imm;
    Operand src[OPERAND_COUNT];
    IrLocation at;
} MachineOp;

typedef VEC(MachineOp) MachineOps;
typedef VEC(uint32_t) ValueList;

typedef struct {
    uint32_t dst;
    Operand *src; /* by predecessor; OPERAND_NONE where undefined */
} MachinePhi;

/* A goal may have a goal, and so on, round in a circle. */
enum { LONGEST_GOAL_CHAIN = 4 };

typedef struct {
    uint32_t constant;
    bool is_constant; /* has no definition: the spiller loads it where it is needed */
    bool uniform;
    uint8_t file;   /* the one that suits it, or 0 */
    uint32_t stake; /* how often, in all, an operation would lose by the other file */
    uint32_t goal;  /* the phi that it flows into, whose register it should take, or 0 */
} MachineValue;

typedef struct {
    uint32_t value, reg;
} Placement;

typedef VEC(Placement) Placements;

/* An instruction, and for the checker the operations in it: NULL for a plain copy between registers. */
typedef struct {
    QpuInstr instr;
    IrLocation at;
    const MachineOp *add, *mul, *signal;
} MachineInstr;

typedef struct Bundle Bundle;

typedef struct {
    const IrBlock *ir;            /* for edges and loops; blocks have the same index in both forms */
    uint32_t frequency;           /* its ir_frequency */
    uint8_t loads_outstanding[2]; /* on each TMU, when it starts */
    uint32_t lent_slots; /* of a loop's header: delay slots of the back edge that it had better fill */
    uint32_t pred_index; /* among the predecessors of its only successor */
    VEC(MachinePhi) phis;
    MachineOps ops;
    ValueList live_in, live_out; /* phis' results are not live in; their operands are live out */
    bool bypassed;               /* an edge whose copies were made before the branch */
    Placements entry;            /* of phis and live values */
    VEC(MachineInstr) code;      /* without the branch */
} MachineBlock;

struct MachineFunction {
    Arena *arena;
    IrFunction *ir;
    const CodegenOptions *options;
    MachineBlock *blocks;
    uint32_t block_count;
    VEC(MachineValue) values; /* number 0 is none */
    uint64_t usable;          /* file registers that values may take, by number */
    ValueList inputs;
    bool scheduled;
    CodegenResult result;
};

#define EACH_BLOCK(block, fn) \
    for (MachineBlock *block = (fn)->blocks; block < (fn)->blocks + (fn)->block_count; block++)

/* Visits the operands that are values. */
#define EACH_USE(use, op)                                                                   \
    for (__typeof__(&(op)->src[0]) use = (op)->src; use < (op)->src + OPERAND_COUNT; use++) \
        if (use->kind == OPERAND_VALUE)

uint32_t machine_new_value(MachineFunction *fn, bool uniform);

/* Copies the operations into the block. Its old ones stay where they are. */
void machine_set_ops(MachineFunction *fn, MachineBlock *block, MachineOps ops);

MachineOp machine_alu(QpuOp op, Operand a, Operand b);
MachineOp machine_move(Operand from);
MachineOp machine_load(uint32_t bits);
MachineOp machine_lane_mask(uint32_t lanes); /* -1 in the given lanes, and 0 in the others */
MachineOp machine_constant(uint32_t bits);   /* the cheapest operation that gives these bits */
MachineOp machine_to_port(MachineOp op, QpuWritePort port, unsigned side);
MachineOp machine_wait(OperandKind engine); /* for the VDR (port A) or the VDW (port B) */

/* Whether it does more than give `dst`. */
bool machine_has_effect(const MachineOp *op);
bool machine_reads_port(const MachineOp *op, QpuReadPort port);

/* Units whose accesses keep their order, as a set. */
enum { UNIT_VPM = 1, UNIT_STREAM = 2, UNIT_TMU = 4, UNIT_SFU = 8 };
unsigned machine_units(const MachineOp *op);

static inline Operand value_operand(uint32_t value)
{
    return (Operand){.kind = OPERAND_VALUE, .n = value};
}

static inline Operand port_operand(OperandKind kind, uint32_t address)
{
    return (Operand){.kind = (uint8_t)kind, .n = address};
}

static inline Operand small_operand(uint32_t bits)
{
    return (Operand){.kind = OPERAND_SMALL, .n = (uint32_t)qpu_small_immediate_code(bits)};
}

static inline bool operand_is(Operand operand, uint32_t value)
{
    return operand.kind == OPERAND_VALUE && operand.n == value;
}

static inline bool same_operand(Operand a, Operand b)
{
    return a.kind == b.kind && a.n == b.n && a.unpack == b.unpack;
}

/* The read port that the operand takes wherever values may be: IN_A, IN_B or 0. */
static inline unsigned fixed_port(Operand operand)
{
    if (operand.kind == OPERAND_PORT_A || operand.unpack)
        return IN_A;
    return operand.kind == OPERAND_PORT_B || operand.kind == OPERAND_SMALL ? IN_B : 0;
}

static inline bool machine_uses(const MachineOp *op, uint32_t value)
{
    EACH_USE (use, op)
        if (use->n == value)
            return true;
    return false;
}

static inline bool machine_is_move(const MachineOp *op)
{
    return op->kind == OP_ALU && op->add_op == QPU_OR && op->src[1].kind == OPERAND_NONE;
}

static inline bool machine_reads_flags(const MachineOp *op)
{
    return op->cond > QPU_ALWAYS || op->kind == OP_BRANCH;
}

static inline bool machine_is_tied(const MachineOp *op)
{
    return op->kind != OP_CALL && op->src[OPERAND_TIED].kind == OPERAND_VALUE;
}

/* The classes that the result may be written to. */
static inline unsigned machine_result_class(const MachineOp *op)
{
    if (op->kind == OP_RECEIVE || (op->port >= QPU_WRITE_RECIP && op->port <= QPU_WRITE_LOG2))
        return IN_R4;
    return op->port == QPU_WRITE_R5 ? IN_R5 : IN_GENERAL;
}

/* The classes that operand 0 or 1 may be read from. */
static inline unsigned machine_operand_class(const MachineOp *op, unsigned index)
{
    /* From elsewhere, a rotation works within groups of four lanes, which is enough to broadcast one of the
     * first. */
    if (op->rotation > QPU_ROTATE_BY_R5 + QPU_LANES - 4 && op->port == QPU_WRITE_R5)
        return IN_ANY & ~(unsigned)IN_B;
    if (op->rotation)
        return index ? IN_R5 : IN_ACCUMULATOR;
    return op->src[index].unpack ? IN_A : IN_ANY;
}

static inline MachineOp *machine_end(const MachineBlock *block)
{
    return &block->ops.items[block->ops.count - 1];
}

static inline MachineBlock *machine_block(const MachineFunction *fn, const IrBlock *block)
{
    return &fn->blocks[block->index];
}

static inline bool machine_is_header(const MachineBlock *block)
{
    return block->ir->loop && block->ir->loop->header == block->ir;
}

/* For each loop, by its header's index, the block that its only exit leads to, or NULL. */
IrBlock **find_only_exits(Arena *arena, const IrFunction *fn);

/* The block whose phis take operands from this one, or NULL. */
MachineBlock *machine_phi_block(const MachineFunction *fn, const MachineBlock *block);

static inline uint32_t machine_register_count(const MachineFunction *fn)
{
    return (uint32_t)__builtin_popcountll(fn->usable);
}

#endif
