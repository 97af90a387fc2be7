#include "ir/simplify.h"

#include "ir/range.h"

static IrValue operand(IrValue value, uint32_t index)
{
    return ir_current(value->src[index]);
}

static bool has_constant(IrValue value, IrOp op)
{
    return value->op == op && operand(value, 1)->op == IR_CONST;
}

static bool is_negation(IrValue value)
{
    return value->op == IR_SUB && ir_is_const(operand(value, 0), 0);
}

static bool has_operand(IrValue value, IrOp op, IrValue wanted)
{
    return value->op == op && (operand(value, 0) == wanted || operand(value, 1) == wanted);
}

static IrValue other_operand(IrValue value, IrValue one)
{
    return operand(value, operand(value, 0) == one);
}

static bool are_opposites(IrValue x, IrValue y)
{
    return (x->op == IR_BNOT && operand(x, 0) == y) || (y->op == IR_BNOT && operand(y, 0) == x);
}

static IrValue shift_by_constant(IrBuilder *b, IrOp op, IrValue x, uint32_t count)
{
    if (op == IR_ASR && ir_is_nonnegative(x))
        return ir_opi(b, IR_SHR, x, count);
    if (op == IR_SHR && !(ir_upper_bound(x) >> count))
        return ir_const(b->fn, 0);
    if (op == IR_SHR && has_constant(x, IR_SHL) && operand(x, 1)->imm == count &&
        ir_upper_bound(operand(x, 0)) <= UINT32_MAX >> count)
        return operand(x, 0);
    if (op == IR_ASR && has_constant(x, IR_SHL) && operand(x, 1)->imm == count &&
        ir_upper_bound(operand(x, 0)) <= (uint32_t)INT32_MAX >> count)
        return operand(x, 0);
    if (op == IR_SHL && has_constant(x, IR_AND) && !(~operand(x, 1)->imm << count))
        return ir_opi(b, op, operand(x, 0), count);
    if (op == IR_SHL && has_constant(x, IR_ADD))
        return ir_opi(b, IR_ADD, ir_opi(b, op, operand(x, 0), count), operand(x, 1)->imm << count);
    if (!has_constant(x, op))
        return NULL;
    uint32_t total = count + (operand(x, 1)->imm & 31);
    if (total < 32 || op == IR_ROR)
        return ir_opi(b, op, operand(x, 0), total & 31);
    return op == IR_ASR ? ir_opi(b, op, operand(x, 0), 31) : ir_const(b->fn, 0);
}

static IrValue and_with_constant(IrBuilder *b, IrValue x, uint32_t mask)
{
    uint32_t bound = ir_upper_bound(x), zeros = ir_low_zeros(x);
    uint32_t possible = bound && zeros < 32 ? (UINT32_MAX >> __builtin_clz(bound)) >> zeros << zeros : 0;
    if (!(possible & mask))
        return ir_const(b->fn, 0);
    return possible & ~mask ? NULL : x;
}

/* Takes a constant out of a shifted or masked sum where no carry can tell, so that neighbouring indices stay
 * a constant apart. */
static IrValue distribute(IrBuilder *b, IrOp op, IrValue sum, uint32_t k)
{
    if (!has_constant(sum, IR_ADD))
        return NULL;
    IrValue x = operand(sum, 0);
    uint32_t addend = operand(sum, 1)->imm, zeros = ir_low_zeros(x);
    uint32_t carrying = zeros < 32 ? addend >> zeros << zeros : 0;
    if (op == IR_AND && (!k || carrying << __builtin_clz(k)))
        return NULL;
    if (op == IR_SHR && (carrying & ((1U << k) - 1) || ir_upper_bound(x) > UINT32_MAX - addend))
        return NULL;
    return ir_opi(b, IR_ADD, ir_opi(b, op, x, k), op == IR_AND ? addend & k : addend >> k);
}

static IrValue compare_with_constant(IrBuilder *b, IrOp op, IrValue x, uint32_t k)
{
    if (x->op == IR_SELECT && operand(x, 1)->op == IR_CONST && operand(x, 2)->op == IR_CONST) {
        IrValue yes = ir_opi(b, op, operand(x, 1), k), no = ir_opi(b, op, operand(x, 2), k);
        return ir_select(b, operand(x, 0), yes, no);
    }
    /* A test against zero stays, since the addition sets the flags for it. */
    if (op == IR_EQ && k && has_constant(x, IR_ADD) && operand(x, 0)->op != IR_PHI)
        return ir_opi(b, op, operand(x, 0), k - operand(x, 1)->imm);
    uint32_t bound = ir_upper_bound(x);
    if ((op == IR_EQ && bound < k) || (op == IR_ULT && !k))
        return ir_truth(b->fn, false);
    if (op == IR_SLT && bound <= INT32_MAX && (int32_t)k <= 0)
        return ir_truth(b->fn, false);
    if (op != IR_EQ && bound < k && (op == IR_ULT || k <= INT32_MAX))
        return ir_truth(b->fn, true);
    return NULL;
}

static IrValue with_constant(IrBuilder *b, IrOp op, IrValue x, IrValue constant)
{
    uint32_t k = constant->imm, merged;
    bool associates = op == IR_ADD || op == IR_AND || op == IR_OR || op == IR_XOR || op == IR_IMUL;
    if (associates && has_constant(x, op) && ir_fold(op, operand(x, 1)->imm, k, &merged))
        return ir_opi(b, op, operand(x, 0), merged);
    uint32_t log = k ? (uint32_t)__builtin_ctz(k) : 0;
    switch (op) {
    case IR_ADD: return k ? NULL : x;
    case IR_SUB: return ir_opi(b, IR_ADD, x, -k);
    case IR_SHL:
    case IR_SHR:
    case IR_ASR:
    case IR_ROR:
    case IR_AND: {
        if (op != IR_AND && k > 31)
            return ir_opi(b, op, x, k & 31);
        if (op != IR_AND && !k)
            return x;
        IrValue result = op == IR_AND ? and_with_constant(b, x, k) : shift_by_constant(b, op, x, k);
        return result || (op != IR_AND && op != IR_SHR) ? result : distribute(b, op, x, k);
    }
    case IR_OR: return !k ? x : k == UINT32_MAX ? constant : NULL;
    case IR_XOR: return !k ? x : k == UINT32_MAX ? ir_op1(b, IR_NOT, x) : NULL;
    case IR_IMUL:
        if (k == UINT32_MAX)
            return ir_op2(b, IR_SUB, ir_const(b->fn, 0), x);
        return !k ? constant : is_power_of_two(k) ? ir_opi(b, IR_SHL, x, log) : NULL;
    case IR_MUL24: return !(k << 8) ? ir_const(b->fn, 0) : k == 1 && ir_fits_24_bits(x) ? x : NULL;
    case IR_UMULHI:
        return k < 2 ? ir_const(b->fn, 0) : is_power_of_two(k) ? ir_opi(b, IR_SHR, x, 32 - log) : NULL;
    case IR_UDIV:
        return ir_upper_bound(x) < k ? ir_const(b->fn, 0)
               : is_power_of_two(k)  ? ir_opi(b, IR_SHR, x, log)
                                     : NULL;
    case IR_UREM: return ir_upper_bound(x) < k ? x : is_power_of_two(k) ? ir_opi(b, IR_AND, x, k - 1) : NULL;
    case IR_CARRY: return k ? NULL : ir_truth(b->fn, false);
    case IR_EQ:
    case IR_ULT:
    case IR_SLT: return compare_with_constant(b, op, x, k);
    case IR_BAND: return k ? x : constant;
    case IR_BOR: return k ? constant : x;
    case IR_BXOR: return k ? ir_op1(b, IR_BNOT, x) : x;
    case IR_ROTATE: return k % IR_LANES ? NULL : x;
    default: return NULL;
    }
}

static IrValue with_itself(IrBuilder *b, IrOp op, IrValue x)
{
    switch (op) {
    case IR_AND:
    case IR_OR:
    case IR_MIN:
    case IR_MAX:
    case IR_BAND:
    case IR_BOR: return x;
    case IR_SUB:
    case IR_XOR: return ir_const(b->fn, 0);
    case IR_EQ: return ir_truth(b->fn, true);
    case IR_ULT:
    case IR_SLT:
    case IR_FABOVE:
    case IR_BXOR: return ir_truth(b->fn, false);
    default: return NULL;
    }
}

/* Rules for commuting operations, tried with the operands in both orders. */
static IrValue either_way(IrBuilder *b, IrOp op, IrValue x, IrValue y)
{
    switch (op) {
    case IR_ADD:
        if (is_negation(y))
            return ir_op2(b, IR_SUB, x, operand(y, 1));
        return x->op == IR_SUB && operand(x, 1) == y ? operand(x, 0) : NULL;
    case IR_BAND:
        if (are_opposites(x, y))
            return ir_truth(b->fn, false);
        return has_operand(x, IR_BAND, y) ? x : has_operand(x, IR_BOR, y) ? y : NULL;
    case IR_BOR:
        if (has_operand(x, IR_BOR, y))
            return x;
        for (uint32_t i = 0; x->op == IR_BAND && i < 2; i++)
            if (has_operand(y, IR_BAND, operand(x, i)) &&
                are_opposites(operand(x, !i), other_operand(y, operand(x, i))))
                return operand(x, i);
        return are_opposites(x, y) ? ir_truth(b->fn, true) : has_operand(x, IR_BAND, y) ? y : NULL;
    default: return NULL;
    }
}

static IrValue binary(IrBuilder *b, IrOp op, IrValue x, IrValue y)
{
    IrValue result = y->op == IR_CONST ? with_constant(b, op, x, y) : x == y ? with_itself(b, op, x) : NULL;
    result = result ? result : either_way(b, op, x, y);
    result = result ? result : either_way(b, op, y, x);
    if (result)
        return result;
    switch (op) {
    case IR_SUB: return has_operand(x, IR_ADD, y) ? other_operand(x, y) : NULL;
    case IR_SDIV:
    case IR_SREM:
        return ir_is_nonnegative(x) && ir_is_nonnegative(y)
                   ? ir_op2(b, op == IR_SDIV ? IR_UDIV : IR_UREM, x, y)
                   : NULL;
    case IR_SHL:
    case IR_SHR:
    case IR_ASR:
    case IR_ROR:
        /* The QPU takes a count modulo 32 by itself. */
        if (has_constant(y, IR_AND) && (operand(y, 1)->imm & 31) == 31)
            return ir_op2(b, op, x, operand(y, 0));
        if (has_constant(y, IR_ADD) && operand(y, 1)->imm + 16 > 31)
            return ir_op2(b, op, x, ir_opi(b, IR_ADD, operand(y, 0), (operand(y, 1)->imm + 16) % 32 - 16));
        return ir_is_const(x, 0) ? x : NULL;
    case IR_UDIV:
    case IR_UREM: return ir_is_const(x, 0) ? x : NULL;
    case IR_ULT: return x->op == IR_CONST && ir_upper_bound(y) <= x->imm ? ir_truth(b->fn, false) : NULL;
    case IR_SLT:
        return x->op == IR_CONST && x->imm >> 31 && ir_is_nonnegative(y) ? ir_truth(b->fn, true) : NULL;
    case IR_ROTATE:
    case IR_BROADCAST: return x->op == IR_CONST || x->op == IR_BROADCAST ? x : NULL;
    default: return NULL;
    }
}

static IrValue select_truth(IrBuilder *b, IrValue truth, IrValue yes, IrValue no)
{
    if (ir_is_const(yes, 1))
        return ir_op2(b, IR_BOR, truth, no);
    IrValue taken = ir_op2(b, IR_BAND, truth, yes);
    if (ir_is_const(no, 0))
        return taken;
    IrValue otherwise = ir_op1(b, IR_BNOT, truth);
    if (ir_is_const(no, 1))
        return ir_op2(b, IR_BOR, otherwise, yes);
    return ir_op2(b, IR_BOR, taken, ir_op2(b, IR_BAND, otherwise, no));
}

static IrValue selection(IrBuilder *b, IrValue truth, IrValue yes, IrValue no)
{
    if (truth->op == IR_CONST || truth->op == IR_UNDEF)
        return truth->imm ? yes : no;
    if (yes == no || no->op == IR_UNDEF)
        return yes;
    if (yes->op == IR_UNDEF)
        return no;
    if (truth->op == IR_BNOT)
        return ir_select(b, operand(truth, 0), no, yes);
    if (yes->type == IR_BOOL)
        return select_truth(b, truth, yes, no);
    if (yes->op == IR_SELECT && operand(yes, 0) == truth)
        return ir_select(b, truth, operand(yes, 1), no);
    if (no->op == IR_SELECT && operand(no, 0) == truth)
        return ir_select(b, truth, yes, operand(no, 2));
    return NULL;
}

static IrValue constant_of(IrFunction *fn, IrType type, uint32_t bits)
{
    return type == IR_BOOL ? ir_truth(fn, bits) : ir_const(fn, bits);
}

IrValue ir_simplify(IrBuilder *b, IrOp op, IrValue *src)
{
    const IrOpInfo *info = &ir_op_info[op];
    assert((info->srcs < 2 || src[1]) && (op != IR_SELECT || src[2]) && "the operation has all its operands");
    if (op == IR_SELECT)
        return selection(b, src[0], src[1], src[2]);
    if (info->srcs < 1)
        return NULL;
    /* An undefined operand may still be masked away bit by bit, so it must not make the result undefined. */
    for (int i = 0; i < info->srcs; i++)
        if (src[i]->op == IR_UNDEF)
            src[i] = constant_of(b->fn, src[i]->type, 0);
    IrValue x = src[0], y = src[info->srcs - 1];
    uint32_t folded;
    if (x->op == IR_CONST && y->op == IR_CONST && ir_fold(op, x->imm, y->imm, &folded))
        return constant_of(b->fn, info->result, folded);
    if (info->srcs == 1)
        return (op == IR_NOT || op == IR_BNOT) && x->op == op ? operand(x, 0) : NULL;
    if (info->flags & IR_COMMUTES && y->op != IR_CONST && (x->op == IR_CONST || x->id > y->id)) {
        src[0] = y;
        src[1] = x;
    }
    return binary(b, op, src[0], src[1]);
}
