/* The SSA form that every pass between LLVM and register allocation works on.
 *
 * There are no use lists. ir_replace leaves a forwarding pointer, and ir_resolve follows all of them in one
 * sweep, so passes stay linear. Side tables are arrays indexed by `id`.
 */
#ifndef VC4CC_IR_IR_H
#define VC4CC_IR_IR_H

#include "ir/ops.h"
#include "runtime-lite/blob.h"
#include "support/arena.h"
#include "support/integers.h"

#include <stdbool.h>

typedef struct IrInstr IrInstr;
typedef struct IrBlock IrBlock;
typedef struct IrLoop IrLoop;
typedef IrInstr *IrValue;

enum { IR_LANES = 16, IR_ALL_LANES = (1 << IR_LANES) - 1 };

typedef struct {
    uint32_t file, line; /* as in BlobLine */
} IrLocation;

/* Global and constant pointers are bus addresses. Local and private ones are offsets into the group's or the
 * item's memory plus VARIANT_POINTER_BIAS, so that none is null. */
typedef enum { IR_PRIVATE, IR_GLOBAL, IR_CONSTANT, IR_LOCAL } IrSpace;

#define IR_ANY_OBJECT UINT64_MAX

/* Object n has bit min(n, 63). Global and local objects are the kernel's arguments, by index, and then its
 * static local arrays; private ones index `private_objects`. */
static inline uint64_t ir_object_bit(uint32_t object)
{
    return 1ULL << (object < 63 ? object : 63);
}

typedef struct {
    uint64_t objects; /* those that the address may point into */
    uint8_t space;    /* an IrSpace */
    uint8_t bytes;    /* 1, 2 or 4; the address is a multiple of it */
    uint8_t elements; /* if not 0, this many in a row; narrow ones share one word */
    bool is_volatile; /* must see other work-items' stores */
    bool coherent;    /* a load that may follow a store, so that caches could be stale */
    bool unaligned;   /* a word load that stands for a narrow one: its address keeps the low bits */
    bool lanes_apart; /* a guess that each lane has a cache line of its own */
    bool some_active; /* the mask is true in at least one lane */
} IrAccess;

static inline uint32_t ir_access_bytes(IrAccess access)
{
    return access.elements ? (uint32_t)access.bytes * access.elements : access.bytes;
}

struct IrInstr {
    IrOp op;
    IrType type;
    uint32_t id, imm;
    uint32_t src_count;
    uint32_t bound;    /* if not 0, a promise that the value is at most this, unsigned */
    uint8_t low_zeros; /* a promise that so many of its low bits are zero */
    bool uniform;      /* the same in all lanes; valid after ir_find_shapes */
    IrValue *src;
    IrAccess access;
    IrLocation at;
    IrBlock *block;
    IrInstr *prev, *next;
    IrValue replacement;
};

struct IrBlock {
    uint32_t id;
    bool cold; /* rarely runs: lay it out of line, and let it pay for spills */
    IrInstr *first, *last;
    VEC(IrBlock *) preds;
    IrBlock *succ[2]; /* never the same block twice */
    uint32_t succ_count;
    /* From ir_analyze_cfg: */
    uint32_t index; /* in IrFunction.blocks */
    IrBlock *idom;
    uint32_t dom_enter, dom_leave;
    IrLoop *loop; /* the innermost, or NULL */
};

/* A natural loop. Its blocks are IrFunction.blocks[header->index] up to, not including, [end]. */
struct IrLoop {
    IrBlock *header;
    IrLoop *parent;
    uint32_t end, depth; /* an outermost loop has depth 1 */
    bool has_children;
};

typedef struct {
    uint32_t offset, bytes;
} IrExtent;

typedef struct {
    Arena *arena;
    const char *name;
    VEC(IrBlock *) blocks;             /* the entry is first, and has no predecessors */
    VEC(IrLoop *) loops;               /* from ir_analyze_cfg: inner loops follow their parent */
    uint32_t value_count, block_count; /* bounds on ids */
    VEC(IrExtent) private_objects;
    VEC(BlobRemark) remarks;
    uint32_t private_bytes;
    uint32_t staging_rows, vpm_rows; /* of a QPU's `vpm_rows`, those after the staging rows are for spills */
    IrValue *constants;              /* a hash table */
    uint32_t constant_count, constant_slots;
    IrValue undef[2];
} IrFunction;

/* The loops over instructions allow the current one to be removed, and skip those inserted after it. */
#define IR_EACH_BLOCK(block, fn)                                           \
    for (IrBlock * block, **block##_at = (fn)->blocks.items,               \
                          **block##_end = block##_at + (fn)->blocks.count; \
         block##_at < block##_end && (block = *block##_at); block##_at++)
#define IR_EACH_INSTR(instr, block)                                                                \
    for (IrInstr *instr = (block)->first, *instr##_next; instr && (instr##_next = instr->next, 1); \
         instr = instr##_next)
#define IR_EACH_PHI(phi, block)                      \
    for (IrInstr *phi = (block)->first, *phi##_next; \
         phi && phi->op == IR_PHI && (phi##_next = phi->next, 1); phi = phi##_next)

IrFunction *ir_new_function(Arena *arena, const char *name); /* with an empty entry block */
IrFunction *ir_clone_function(Arena *arena, const IrFunction *fn);
IrBlock *ir_new_block(IrFunction *fn);

IrValue ir_const(IrFunction *fn, uint32_t bits);
IrValue ir_truth(IrFunction *fn, bool value); /* a constant with imm 0 or 1 */
IrValue ir_undef(IrFunction *fn, IrType type);

/* An instruction in no block yet, with null operands. */
IrInstr *ir_new_instr(IrFunction *fn, IrOp op, IrType type, uint32_t src_count);
/* A twin in no block yet, with the same operands. */
IrInstr *ir_copy_instr(IrFunction *fn, const IrInstr *instr);
void ir_insert(IrInstr *instr, IrBlock *block, IrInstr *before); /* at the end if `before` is NULL */
void ir_remove(IrInstr *instr);
void ir_replace(IrInstr *instr, IrValue with); /* removes it; its users see `with` after ir_resolve */
void ir_resolve(IrFunction *fn);

/* A phi at the head of `block`, with an undefined operand for each predecessor that it has now. */
IrInstr *ir_new_phi(IrFunction *fn, IrBlock *block, IrType type);

/* Adds the next successor of `from`. The phis of `to` gain an undefined operand. */
void ir_add_edge(IrFunction *fn, IrBlock *from, IrBlock *to);
void ir_remove_edge(IrBlock *from, IrBlock *to);
uint32_t ir_pred_index(const IrBlock *block, const IrBlock *pred);
IrBlock *ir_split_edge(IrFunction *fn, IrBlock *from, IrBlock *to);
/* Moves `first`, all after it and the successors to a new block, and leaves the old one without an end. */
IrBlock *ir_split_block(IrFunction *fn, IrInstr *first);

/* How many operands name each value, by id. */
uint32_t *ir_count_uses(const IrFunction *fn);

/* Notes something that limits speed, once for each text and line. `text` must outlive the function. */
void ir_remark(IrFunction *fn, IrLocation at, const char *text);

static inline IrValue ir_current(IrValue value)
{
    while (value->replacement)
        value = value->replacement;
    return value;
}

static inline bool ir_is(const IrInstr *instr, unsigned flag)
{
    return ir_op_info[instr->op].flags & flag;
}

static inline bool ir_is_const(const IrInstr *value, uint32_t bits)
{
    return value->op == IR_CONST && value->imm == bits;
}

static inline bool ir_is_comparison(const IrInstr *value)
{
    return value->op >= IR_EQ && value->op <= IR_CARRY;
}

static inline VariantInput ir_input_kind(const IrInstr *input)
{
    return (VariantInput)(input->imm >> 16);
}

static inline uint32_t ir_input_index(const IrInstr *input)
{
    return input->imm & 0xffff;
}

static inline bool ir_is_input(const IrInstr *value, VariantInput kind)
{
    return value->op == IR_INPUT && ir_input_kind(value) == kind;
}

static inline IrInstr *ir_after_phis(const IrBlock *block)
{
    IrInstr *instr = block->first;
    while (instr->op == IR_PHI)
        instr = instr->next;
    return instr;
}

static inline IrValue ir_mask_of(const IrInstr *access)
{
    return access->src[access->src_count - 1];
}

#endif
