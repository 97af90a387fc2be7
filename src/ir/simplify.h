/* Constant folding and algebra on one operation. */
#ifndef VC4CC_IR_SIMPLIFY_H
#define VC4CC_IR_SIMPLIFY_H

#include "ir/builder.h"
#include "qpu/isa.h"

/* The ALU operation that is the same as an IR one, or QPU_NOP. */
extern const QpuOp ir_qpu_op[IR_OP_COUNT];

/* A value equal to the pure operation `op` of `src`, built at `b` if need be, or NULL if none is simpler.
 * May put commuting operands in their usual order. */
IrValue ir_simplify(IrBuilder *b, IrOp op, IrValue *src);

/* The result in one lane, a truth value being 0 or 1. False for operations with no exact result there. */
bool ir_fold(IrOp op, uint32_t x, uint32_t y, uint32_t *result);

#endif
