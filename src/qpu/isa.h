/* The QPU's instruction set: its tables, a decoded instruction, and the 64-bit encoding. */
#ifndef VC4CC_QPU_ISA_H
#define VC4CC_QPU_ISA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    QPU_LANES = 16,
    QPU_FILE_REGISTERS = 32,
    QPU_INSTRUCTION_BYTES = 8,
    QPU_BRANCH_DELAY_SLOTS = 3,
    QPU_END_DELAY_SLOTS = 2,
    QPU_BRANCH_BASE = 32, /* a relative branch counts, and a link points, this many bytes past the branch */
    QPU_TMU_DEPTH = 4,    /* loads that a QPU may have outstanding on each TMU */
    QPU_SEMAPHORES = 16,
    QPU_NO_CODE = 0xff,
};

/* Traits of an operation. */
enum { QPU_FLOAT_IN = 1, QPU_FLOAT_OUT = 2, QPU_FLOAT = 3, QPU_COMMUTES = 4 };

/* id, name, code on the add ALU, code on the mul ALU, operands, traits. eval.h gives the results.
 * fadd does not commute, since Inf + -Inf takes b's sign; min and max do, but their carry does not. */
#define QPU_OPS(X)                                               \
    X(NOP, "nop", 0, 0, 0, 0)                                    \
    X(FADD, "fadd", 1, QPU_NO_CODE, 2, QPU_FLOAT)                \
    X(FSUB, "fsub", 2, QPU_NO_CODE, 2, QPU_FLOAT)                \
    X(FMIN, "fmin", 3, QPU_NO_CODE, 2, QPU_FLOAT)                \
    X(FMAX, "fmax", 4, QPU_NO_CODE, 2, QPU_FLOAT)                \
    X(FMINABS, "fminabs", 5, QPU_NO_CODE, 2, QPU_FLOAT)          \
    X(FMAXABS, "fmaxabs", 6, QPU_NO_CODE, 2, QPU_FLOAT)          \
    X(FTOI, "ftoi", 7, QPU_NO_CODE, 1, QPU_FLOAT_IN)             \
    X(ITOF, "itof", 8, QPU_NO_CODE, 1, QPU_FLOAT_OUT)            \
    X(ADD, "add", 12, QPU_NO_CODE, 2, QPU_COMMUTES)              \
    X(SUB, "sub", 13, QPU_NO_CODE, 2, 0)                         \
    X(SHR, "shr", 14, QPU_NO_CODE, 2, 0)                         \
    X(ASR, "asr", 15, QPU_NO_CODE, 2, 0)                         \
    X(ROR, "ror", 16, QPU_NO_CODE, 2, 0)                         \
    X(SHL, "shl", 17, QPU_NO_CODE, 2, 0)                         \
    X(MIN, "min", 18, QPU_NO_CODE, 2, QPU_COMMUTES)              \
    X(MAX, "max", 19, QPU_NO_CODE, 2, QPU_COMMUTES)              \
    X(AND, "and", 20, QPU_NO_CODE, 2, QPU_COMMUTES)              \
    X(OR, "or", 21, QPU_NO_CODE, 2, QPU_COMMUTES)                \
    X(XOR, "xor", 22, QPU_NO_CODE, 2, QPU_COMMUTES)              \
    X(NOT, "not", 23, QPU_NO_CODE, 1, 0)                         \
    X(CLZ, "clz", 24, QPU_NO_CODE, 1, 0)                         \
    X(V8ADDS, "v8adds", 30, 6, 2, QPU_COMMUTES)                  \
    X(V8SUBS, "v8subs", 31, 7, 2, 0)                             \
    X(FMUL, "fmul", QPU_NO_CODE, 1, 2, QPU_FLOAT | QPU_COMMUTES) \
    X(MUL24, "mul24", QPU_NO_CODE, 2, 2, QPU_COMMUTES)           \
    X(V8MULD, "v8muld", QPU_NO_CODE, 3, 2, QPU_COMMUTES)         \
    X(V8MIN, "v8min", QPU_NO_CODE, 4, 2, QPU_COMMUTES)           \
    X(V8MAX, "v8max", QPU_NO_CODE, 5, 2, QPU_COMMUTES)

#define QPU_AS_OP(id, ...) QPU_##id,
typedef enum { QPU_OPS(QPU_AS_OP) QPU_OP_COUNT } QpuOp;

typedef struct {
    const char *name;
    uint8_t add_code, mul_code, operands, traits;
} QpuOpInfo;

extern const QpuOpInfo qpu_op_info[QPU_OP_COUNT];

/* The values left out belong to fragment shaders. */
typedef enum {
    QPU_SIG_BREAKPOINT = 0,
    QPU_SIG_NONE = 1,
    QPU_SIG_END = 3,
    QPU_SIG_LDTMU0 = 10,
    QPU_SIG_LDTMU1 = 11,
    QPU_SIG_SMALL = 13, /* raddr_b is a small immediate or a rotation */
    QPU_SIG_LOAD = 14,
    QPU_SIG_BRANCH = 15,
} QpuSignal;

typedef enum {
    QPU_LOAD_WORD = 0,
    QPU_LOAD_SIGNED_LANES = 1,   /* lane i gets {bit 16 + i, bit i}: -2..1 */
    QPU_LOAD_UNSIGNED_LANES = 3, /* 0..3 */
    QPU_LOAD_SEMAPHORE = 4,
} QpuLoadMode;

enum { QPU_SEMAPHORE_ACQUIRE = 16 }; /* in the immediate, beside the semaphore's number */

/* A condition's opposite is `cond ^ 1`. */
typedef enum { QPU_NEVER, QPU_ALWAYS, QPU_IF_Z, QPU_IF_NZ, QPU_IF_N, QPU_IF_NN, QPU_IF_C, QPU_IF_NC } QpuCond;

/* Below QPU_BR_ALWAYS, the opposite is `cond ^ 3`. */
typedef enum {
    QPU_BR_ALL_Z,
    QPU_BR_ALL_NZ,
    QPU_BR_ANY_Z,
    QPU_BR_ANY_NZ,
    QPU_BR_ALL_N,
    QPU_BR_ALL_NN,
    QPU_BR_ANY_N,
    QPU_BR_ANY_NN,
    QPU_BR_ALL_C,
    QPU_BR_ALL_NC,
    QPU_BR_ANY_C,
    QPU_BR_ANY_NC,
    QPU_BR_ALWAYS = 15,
} QpuBranchCond;

typedef enum {
    QPU_MUX_R0,
    QPU_MUX_R1,
    QPU_MUX_R2,
    QPU_MUX_R3,
    QPU_MUX_R4,
    QPU_MUX_R5,
    QPU_MUX_A,
    QPU_MUX_B,
} QpuMux;

typedef enum { QPU_SIDE_A, QPU_SIDE_B } QpuSide;

/* id, address, name on side A, name on side B. Addresses 0-31 are the register files. */
#define QPU_READ_PORTS(X)                 \
    X(UNIFORM, 32, "unif", "unif")        \
    X(NUMBER, 38, "elem_num", "qpu_num")  \
    X(NONE, 39, "-", "-")                 \
    X(VPM, 48, "vpm", "vpm")              \
    X(DMA_BUSY, 49, "vr_busy", "vw_busy") \
    X(DMA_WAIT, 50, "vr_wait", "vw_wait") \
    X(MUTEX, 51, "mutex", "mutex")

#define QPU_WRITE_PORTS(X)                           \
    X(R0, 32, "r0", "r0")                            \
    X(R1, 33, "r1", "r1")                            \
    X(R2, 34, "r2", "r2")                            \
    X(R3, 35, "r3", "r3")                            \
    X(TMU_NOSWAP, 36, "tmu_noswap", "tmu_noswap")    \
    X(R5, 37, "r5quad", "r5rep")                     \
    X(INTERRUPT, 38, "interrupt", "interrupt")       \
    X(NONE, 39, "-", "-")                            \
    X(UNIFORM_ADDRESS, 40, "unif_addr", "unif_addr") \
    X(VPM, 48, "vpm", "vpm")                         \
    X(SETUP, 49, "vr_setup", "vw_setup")             \
    X(DMA_ADDRESS, 50, "vr_addr", "vw_addr")         \
    X(MUTEX, 51, "mutex", "mutex")                   \
    X(RECIP, 52, "recip", "recip")                   \
    X(RSQRT, 53, "rsqrt", "rsqrt")                   \
    X(EXP2, 54, "exp2", "exp2")                      \
    X(LOG2, 55, "log2", "log2")                      \
    X(TMU0, 56, "t0s", "t0s")                        \
    X(TMU1, 60, "t1s", "t1s")

#define QPU_AS_READ(id, address, ...) QPU_READ_##id = address,
#define QPU_AS_WRITE(id, address, ...) QPU_WRITE_##id = address,
typedef enum { QPU_READ_PORTS(QPU_AS_READ) } QpuReadPort;
typedef enum { QPU_WRITE_PORTS(QPU_AS_WRITE) } QpuWritePort;

/* Applies to the value read at raddr_a, or with pm to r4. */
typedef enum {
    QPU_UNPACK_NONE,
    QPU_UNPACK_16A,
    QPU_UNPACK_16B,
    QPU_UNPACK_8D_REPLICATED,
    QPU_UNPACK_8A,
    QPU_UNPACK_8B,
    QPU_UNPACK_8C,
    QPU_UNPACK_8D,
} QpuUnpack;

/* Applies to the result written to side A, or with pm (modes 3-7, as a colour) to the mul result. */
typedef enum {
    QPU_PACK_NONE,
    QPU_PACK_16A,
    QPU_PACK_16B,
    QPU_PACK_8888,
    QPU_PACK_8A,
    QPU_PACK_8B,
    QPU_PACK_8C,
    QPU_PACK_8D,
    QPU_PACK_SATURATE, /* added to any of the above */
} QpuPack;

/* Small-immediate codes that rotate the mul result: by r5, or by (code - QPU_ROTATE_BY_R5) lanes. */
enum { QPU_ROTATE_BY_R5 = 48 };

typedef struct {
    uint8_t op;   /* QpuOp */
    uint8_t cond; /* QpuCond */
    uint8_t waddr;
    uint8_t a, b; /* QpuMux */
} QpuAlu;

/* Start from qpu_nop(). A load uses only `cond` and `waddr` of each ALU, and a branch only `waddr`. */
typedef struct {
    uint8_t sig;
    QpuAlu add, mul;
    uint8_t raddr_a, raddr_b;
    uint8_t unpack, pack;
    bool pm, sf, ws;
    uint8_t load_mode;
    uint8_t branch_cond;
    bool branch_relative, branch_register; /* the register is ra[raddr_a], which must be even */
    uint32_t immediate;                    /* of a load or a branch */
} QpuInstr;

QpuInstr qpu_nop(void);
QpuInstr qpu_load(uint32_t value); /* with no destination yet */
QpuInstr qpu_semaphore(unsigned number, bool acquire);
QpuInstr qpu_branch(QpuBranchCond cond, int32_t offset); /* relative, in bytes past QPU_BRANCH_BASE */

uint64_t qpu_encode(const QpuInstr *instr);

/* False for a reserved operation, load mode or branch condition. */
bool qpu_decode(uint64_t word, QpuInstr *instr);

/* The code of a small immediate, or -1 if there is none with these bits. */
int qpu_small_immediate_code(uint32_t value);
uint32_t qpu_small_immediate_value(unsigned code);

/* What a load gives one lane. */
uint32_t qpu_load_lane(const QpuInstr *load, unsigned lane);

static inline bool qpu_is_alu(const QpuInstr *instr)
{
    return instr->sig < QPU_SIG_LOAD;
}

static inline bool qpu_rotates(const QpuInstr *instr)
{
    return instr->sig == QPU_SIG_SMALL && instr->raddr_b >= QPU_ROTATE_BY_R5;
}

/* `alu` is &instr->add or &instr->mul. */
static inline QpuSide qpu_write_side(const QpuInstr *instr, const QpuAlu *alu)
{
    return (alu == &instr->mul) != instr->ws ? QPU_SIDE_B : QPU_SIDE_A;
}

#endif
