#include "normalize/atomics.h"

static IrValue unsigned_choice(IrBuilder *b, IrValue old, IrValue operand, bool keep_less)
{
    IrValue less = ir_op2(b, IR_ULT, old, operand);
    return keep_less ? ir_select(b, less, old, operand) : ir_select(b, less, operand, old);
}

IrValue atomic_apply(IrBuilder *b, IrAtomic kind, IrValue old, IrValue operand, IrValue expected)
{
    switch (kind) {
    case IR_ATOMIC_ADD: return ir_op2(b, IR_ADD, old, operand);
    case IR_ATOMIC_MIN: return ir_op2(b, IR_MIN, old, operand);
    case IR_ATOMIC_MAX: return ir_op2(b, IR_MAX, old, operand);
    case IR_ATOMIC_UMIN: return unsigned_choice(b, old, operand, true);
    case IR_ATOMIC_UMAX: return unsigned_choice(b, old, operand, false);
    case IR_ATOMIC_AND: return ir_op2(b, IR_AND, old, operand);
    case IR_ATOMIC_OR: return ir_op2(b, IR_OR, old, operand);
    case IR_ATOMIC_XOR: return ir_op2(b, IR_XOR, old, operand);
    case IR_ATOMIC_EXCHANGE: return operand;
    default: return ir_select(b, ir_op2(b, IR_EQ, old, expected), operand, old);
    }
}

IrValue atomic_identity(IrFunction *fn, IrAtomic kind)
{
    switch (kind) {
    case IR_ATOMIC_MIN: return ir_const(fn, INT32_MAX);
    case IR_ATOMIC_MAX: return ir_const(fn, (uint32_t)INT32_MIN);
    case IR_ATOMIC_UMIN:
    case IR_ATOMIC_AND: return ir_const(fn, UINT32_MAX);
    case IR_ATOMIC_EXCHANGE:
    case IR_ATOMIC_COMPARE_EXCHANGE: return NULL;
    default: return ir_const(fn, 0);
    }
}
