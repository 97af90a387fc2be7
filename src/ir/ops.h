/* The IR's operations, stated once. Every value is one 32-bit word or one truth value per lane. */
#ifndef VC4CC_IR_OPS_H
#define VC4CC_IR_OPS_H

enum {
    IR_PURE = 1, /* depends on its operands alone and never faults */
    IR_COMMUTES = 2,
    IR_EFFECT = 4,  /* stays even if its result is unused */
    IR_ENDS = 8,    /* ends a block */
    IR_HIGH = 16,   /* gone before register allocation */
    IR_MEMORY = 32, /* has an IrAccess */
    IR_ATTR = 64,   /* `imm` is part of the operation */
};

#define IR_ALU (IR_PURE | IR_COMMUTES)
#define IR_ANY_COUNT (-1)

/* A result of SAME takes the type of the last operand. */
/* clang-format off */
/*    id            name            result srcs flags */
#define IR_OPS(X)                                                                                            \
    X(CONST,        "const",        SAME,  0, IR_PURE | IR_ATTR) /* interned; in no block */                 \
    X(UNDEF,        "undef",        SAME,  0, IR_PURE)           /* likewise */                              \
    X(INPUT,        "input",        WORD,  0, IR_PURE | IR_ATTR) /* a word of the launch: variant.h */       \
    X(LANE,         "lane",         WORD,  0, IR_PURE)                                                       \
    X(VPM_ROW,      "vpm_row",      WORD,  0, IR_PURE)           /* this QPU's first row */                  \
    X(GLOBAL_ID,    "global_id",    WORD,  0, IR_PURE | IR_HIGH | IR_ATTR) /* imm is the dimension */        \
    X(LOCAL_ID,     "local_id",     WORD,  0, IR_PURE | IR_HIGH | IR_ATTR)                                   \
    X(GROUP_ID,     "group_id",     WORD,  0, IR_PURE | IR_HIGH | IR_ATTR)                                   \
    X(VECTOR,       "vector",       WORD,  0, IR_PURE | IR_HIGH) /* which of a QPU's vectors this is */      \
    X(GET,          "get",          WORD,  0, IR_HIGH | IR_ATTR) /* variables.h; inside a pass only */       \
    X(SET,          "set",          VOID,  1, IR_HIGH | IR_ATTR | IR_EFFECT)                                 \
    X(PHI,          "phi",          SAME,  IR_ANY_COUNT, 0)      /* one operand per predecessor */           \
    /* The QPU's operations, with exactly its results. */                                                    \
    X(ADD,          "add",          WORD,  2, IR_ALU)                                                        \
    X(SUB,          "sub",          WORD,  2, IR_PURE)                                                       \
    X(SHL,          "shl",          WORD,  2, IR_PURE)                                                       \
    X(SHR,          "shr",          WORD,  2, IR_PURE)                                                       \
    X(ASR,          "asr",          WORD,  2, IR_PURE)                                                       \
    X(ROR,          "ror",          WORD,  2, IR_PURE)                                                       \
    X(MIN,          "min",          WORD,  2, IR_ALU)                                                        \
    X(MAX,          "max",          WORD,  2, IR_ALU)                                                        \
    X(AND,          "and",          WORD,  2, IR_ALU)                                                        \
    X(OR,           "or",           WORD,  2, IR_ALU)                                                        \
    X(XOR,          "xor",          WORD,  2, IR_ALU)                                                        \
    X(NOT,          "not",          WORD,  1, IR_PURE)                                                       \
    X(CLZ,          "clz",          WORD,  1, IR_PURE)                                                       \
    X(MUL24,        "mul24",        WORD,  2, IR_ALU)                                                        \
    X(V8ADDS,       "v8adds",       WORD,  2, IR_ALU)                                                        \
    X(V8SUBS,       "v8subs",       WORD,  2, IR_PURE)                                                       \
    X(V8MIN,        "v8min",        WORD,  2, IR_ALU)                                                        \
    X(V8MAX,        "v8max",        WORD,  2, IR_ALU)                                                        \
    X(FADD,         "fadd",         WORD,  2, IR_PURE)                                                       \
    X(FSUB,         "fsub",         WORD,  2, IR_PURE)                                                       \
    X(FMUL,         "fmul",         WORD,  2, IR_ALU)                                                        \
    X(FMIN,         "fmin",         WORD,  2, IR_PURE)                                                       \
    X(FMAX,         "fmax",         WORD,  2, IR_PURE)                                                       \
    X(FMINABS,      "fminabs",      WORD,  2, IR_ALU)                                                        \
    X(FMAXABS,      "fmaxabs",      WORD,  2, IR_ALU)                                                        \
    X(FTOI,         "ftoi",         WORD,  1, IR_PURE)                                                       \
    X(ITOF,         "itof",         WORD,  1, IR_PURE)                                                       \
    X(RECIP,        "recip",        WORD,  1, IR_PURE)                                                       \
    X(RSQRT,        "rsqrt",        WORD,  1, IR_PURE)                                                       \
    X(EXP2,         "exp2",         WORD,  1, IR_PURE)                                                       \
    X(LOG2,         "log2",         WORD,  1, IR_PURE)                                                       \
    /* Integer operations that a QPU lacks. Division by zero gives any value. */                             \
    X(IMUL,         "imul",         WORD,  2, IR_ALU | IR_HIGH)                                              \
    X(UMULHI,       "umulhi",       WORD,  2, IR_ALU | IR_HIGH)                                              \
    X(UDIV,         "udiv",         WORD,  2, IR_PURE | IR_HIGH)                                             \
    X(UREM,         "urem",         WORD,  2, IR_PURE | IR_HIGH)                                             \
    X(SDIV,         "sdiv",         WORD,  2, IR_PURE | IR_HIGH)                                             \
    X(SREM,         "srem",         WORD,  2, IR_PURE | IR_HIGH)                                             \
    /* Truth values. Each comparison is one flag test. */                                                    \
    X(EQ,           "eq",           BOOL,  2, IR_ALU)                                                        \
    X(ULT,          "ult",          BOOL,  2, IR_PURE)                                                       \
    X(SLT,          "slt",          BOOL,  2, IR_PURE)                                                       \
    X(FABOVE,       "fabove",       BOOL,  2, IR_PURE)           /* a > b in fmin's order */                 \
    X(HAS_BIT,      "has_bit",      BOOL,  2, IR_PURE)           /* the lane, and a constant set of lanes */ \
    X(CARRY,        "carry",        BOOL,  2, IR_ALU)            /* out of a + b */                          \
    X(BNOT,         "bnot",         BOOL,  1, IR_PURE)                                                       \
    X(BAND,         "band",         BOOL,  2, IR_ALU)                                                        \
    X(BOR,          "bor",          BOOL,  2, IR_ALU)                                                        \
    X(BXOR,         "bxor",         BOOL,  2, IR_ALU)                                                        \
    X(SELECT,       "select",       SAME,  3, IR_PURE)           /* truth, if true, if false */              \
    /* Memory as a work-item sees it. The last operand is the mask: true until masks are made. */            \
    X(LOAD,         "load",         WORD,  2, IR_HIGH | IR_MEMORY) /* address; zero-extends */               \
    X(LOADED,       "loaded",       WORD,  1, IR_PURE | IR_HIGH | IR_ATTR) /* a wide load's word `imm` */    \
    X(STORE,        "store",        VOID,  IR_ANY_COUNT, IR_HIGH | IR_MEMORY | IR_EFFECT)                    \
        /* address, then one value or several for consecutive words */                                       \
    X(ATOMIC,       "atomic",       WORD,  4, IR_HIGH | IR_MEMORY | IR_EFFECT | IR_ATTR)                     \
        /* address, operand, expected value; imm is an IrAtomic; gives the old value */                      \
    X(BARRIER,      "barrier",      VOID,  0, IR_HIGH | IR_EFFECT | IR_ATTR) /* imm: IR_FENCE_* */           \
    X(VOTE,         "vote",         BOOL,  1, IR_HIGH | IR_EFFECT) /* true in any lane of the team */        \
    /* Across lanes. The second operand is the same in all lanes, and counts modulo 16. */                   \
    X(ROTATE,       "rotate",       WORD,  2, IR_PURE)           /* lane i moves to lane i + n */            \
    X(BROADCAST,    "broadcast",    WORD,  2, IR_PURE)           /* every lane gets lane n */                \
    /* The QPU's peripherals. Setup words and DMA addresses are taken from lane 0. */                        \
    X(TMU_REQUEST,  "tmu_request",  VOID,  1, IR_EFFECT | IR_ATTR) /* imm is the TMU */                      \
    X(TMU_RECEIVE,  "tmu_receive",  WORD,  0, IR_EFFECT | IR_ATTR)                                           \
    X(STREAM_SEEK,  "stream_seek",  VOID,  1, IR_EFFECT)         /* moves the uniform stream */              \
    X(STREAM_NEXT,  "stream_next",  WORD,  0, IR_EFFECT)                                                     \
    X(VPM_WRITE,    "vpm_write",    VOID,  IR_ANY_COUNT, IR_EFFECT) /* setup, then 1 to 4 vectors */         \
    X(VPM_READ,     "vpm_read",     WORD,  1, IR_EFFECT)         /* setup, for one vector */                 \
    X(VDW_STRIDE,   "vdw_stride",   VOID,  1, IR_EFFECT)         /* the whole stride word */                 \
    X(VDW,          "vdw",          VOID,  2, IR_EFFECT)         /* setup, address */                        \
    X(VDW_WAIT,     "vdw_wait",     VOID,  0, IR_EFFECT | IR_ATTR)                                           \
    X(VDR,          "vdr",          VOID,  2, IR_EFFECT)         /* setup, address */                        \
    X(VDR_WAIT,     "vdr_wait",     VOID,  0, IR_EFFECT)                                                     \
    X(LOCK,         "lock",         VOID,  0, IR_EFFECT)         /* the chip's mutex */                      \
    X(UNLOCK,       "unlock",       VOID,  0, IR_EFFECT)                                                     \
    X(CALL,         "call",         WORD,  IR_ANY_COUNT, IR_EFFECT | IR_ATTR) /* imm: normalize/routines.h */\
    /* Block ends. */                                                                                        \
    X(JUMP,         "jump",         VOID,  0, IR_EFFECT | IR_ENDS)                                           \
    X(BRANCH,       "branch",       VOID,  1, IR_EFFECT | IR_ENDS) /* once masked, all lanes agree */        \
    X(BRANCH_ANY,   "branch_any",   VOID,  1, IR_EFFECT | IR_ENDS) /* successor 0 if true in any lane */     \
    X(RETURN,       "return",       VOID,  0, IR_EFFECT | IR_ENDS)
/* clang-format on */

#define IR_AS_ENUM(id, ...) IR_##id,
typedef enum { IR_OPS(IR_AS_ENUM) IR_OP_COUNT } IrOp;

typedef enum { IR_VOID, IR_WORD, IR_BOOL, IR_SAME } IrType;

typedef struct {
    const char *name;
    IrType result;
    int srcs;
    unsigned flags;
} IrOpInfo;

extern const IrOpInfo ir_op_info[IR_OP_COUNT];

typedef enum {
    IR_ATOMIC_ADD,
    IR_ATOMIC_MIN,
    IR_ATOMIC_MAX,
    IR_ATOMIC_UMIN,
    IR_ATOMIC_UMAX,
    IR_ATOMIC_AND,
    IR_ATOMIC_OR,
    IR_ATOMIC_XOR,
    IR_ATOMIC_EXCHANGE,
    IR_ATOMIC_COMPARE_EXCHANGE,
} IrAtomic;

/* In the `imm` of a branch: at least one lane always goes to successor 0. */
enum { IR_SOME_LANE_TAKES = 1 };

/* In the `imm` of a VDW wait: later loads through the caches rely on it. */
enum { IR_WAIT_PUBLISHES = 1 };

enum { IR_FENCE_LOCAL = 1, IR_FENCE_GLOBAL = 2 };

#endif
