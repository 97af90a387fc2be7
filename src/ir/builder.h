/* Creates instructions at a cursor. Pure ones are simplified on the way, so the result may be an older value.
 *
 * C leaves the order of arguments open: never pass two calls that both emit code to one function.
 */
#ifndef VC4CC_IR_BUILDER_H
#define VC4CC_IR_BUILDER_H

#include "ir/ir.h"

typedef struct {
    IrFunction *fn;
    IrBlock *block;
    IrInstr *before; /* NULL for the end of the block */
    IrLocation at;
} IrBuilder;

static inline IrBuilder ir_before(IrFunction *fn, IrInstr *instr)
{
    return (IrBuilder){fn, instr->block, instr, instr->at};
}

/* Emits exactly this instruction. */
IrInstr *ir_emit(IrBuilder *b, IrOp op, uint32_t imm, uint32_t src_count, const IrValue *src);

/* A pure operation; unused operands are NULL. */
IrValue ir_pure(IrBuilder *b, IrOp op, IrValue x, IrValue y, IrValue z);

#define IR_EMIT(b, op, imm, ...) \
    ir_emit(b, op, imm, (uint32_t)COUNT_OF(((IrValue[]){__VA_ARGS__})), (IrValue[]){__VA_ARGS__})

static inline IrValue ir_leaf(IrBuilder *b, IrOp op, uint32_t imm)
{
    return ir_emit(b, op, imm, 0, NULL);
}

/* The entry block's, which is made if there is none. */
IrValue ir_entry_leaf(IrFunction *fn, IrOp op, uint32_t imm);

static inline IrValue ir_op1(IrBuilder *b, IrOp op, IrValue x)
{
    return ir_pure(b, op, x, NULL, NULL);
}

static inline IrValue ir_op2(IrBuilder *b, IrOp op, IrValue x, IrValue y)
{
    return ir_pure(b, op, x, y, NULL);
}

/* With a constant as second operand. */
static inline IrValue ir_opi(IrBuilder *b, IrOp op, IrValue x, uint32_t bits)
{
    return ir_op2(b, op, x, ir_const(b->fn, bits));
}

static inline IrValue ir_select(IrBuilder *b, IrValue truth, IrValue yes, IrValue no)
{
    return ir_pure(b, IR_SELECT, truth, yes, no);
}

static inline IrValue ir_input(IrBuilder *b, VariantInput kind, uint32_t index)
{
    return ir_leaf(b, IR_INPUT, VARIANT_INPUT(kind, index));
}

/* Unmasked accesses. `expected` may be NULL unless the operation compares. */
IrValue ir_load(IrBuilder *b, IrAccess access, IrValue address);
IrInstr *ir_store(IrBuilder *b, IrAccess access, IrValue address, IrValue value);
IrValue ir_atomic(IrBuilder *b, IrAccess access, IrAtomic kind, IrValue address, IrValue operand,
                  IrValue expected);

/* These end the builder's block and add its edges. `op` is IR_BRANCH or IR_BRANCH_ANY. */
void ir_jump(IrBuilder *b, IrBlock *to);
void ir_branch(IrBuilder *b, IrOp op, IrValue truth, IrBlock *yes, IrBlock *no);

/* Calls `rewrite` on each instruction, operands up to date and the builder just before it. A result other
 * than NULL replaces the instruction. The callback must not split blocks. Returns whether any was replaced.
 */
typedef IrValue IrRewrite(IrBuilder *b, IrInstr *instr, void *context);
bool ir_rewrite_each(IrFunction *fn, IrRewrite *rewrite, void *context);

#endif
