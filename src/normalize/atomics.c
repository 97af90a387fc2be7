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

/* An operation that associates needs only four steps. */
AtomicTurns atomic_scan(IrBuilder *b, const IrInstr *atomic)
{
    IrValue identity = atomic_identity(b->fn, (IrAtomic)atomic->imm);
    IrValue lane = ir_leaf(b, IR_LANE, 0), sum = ir_select(b, ir_mask_of(atomic), atomic->src[1], identity);
    IrValue earlier = NULL;
    for (uint32_t distance = 1; distance <= IR_LANES; distance *= 2) {
        uint32_t step = distance < IR_LANES ? distance : 1;
        IrValue wraps = ir_opi(b, IR_ULT, lane, step);
        earlier = ir_select(b, wraps, identity, ir_opi(b, IR_ROTATE, sum, step));
        if (distance < IR_LANES)
            sum = atomic_apply(b, (IrAtomic)atomic->imm, sum, earlier, NULL);
    }
    return (AtomicTurns){earlier, ir_opi(b, IR_BROADCAST, sum, IR_LANES - 1), ir_mask_of(atomic)};
}
