/* Float operations. The QPU orders floats as -NaN < -Inf < -0 = +0 < +Inf < +NaN, so an IEEE comparison is
 * its own comparison less the NaNs that would pass it, where such a NaN can occur. */
#include "frontend/import/internal.h"

#define SIGN_BIT 0x80000000U
#define INFINITY_BITS 0x7f800000U
#define MINUS_TWO_TO_31 0xcf000000U

typedef struct {
    IrValue word;
    unsigned facts;
} Float;

static void require_float(Importer *im, LLVMValueRef value)
{
    LLVMTypeKind kind = LLVMGetTypeKind(scalar_type(LLVMTypeOf(value)));
    if (kind != LLVMFloatTypeKind)
        import_fail(im, "%s arithmetic is not supported", kind == LLVMHalfTypeKind ? "half" : "double");
}

static IrValue float_operand(Importer *im, LLVMValueRef user, unsigned index, uint32_t lane)
{
    require_float(im, LLVMGetOperand(user, index));
    return import_operand(im, user, index, lane).word[0];
}

static bool is_zero(Float x)
{
    return x.word->op == IR_CONST && !(x.word->imm << 1);
}

static bool is_constant_number(Float x)
{
    return x.word->op == IR_CONST && x.facts & NEVER_NAN;
}

static IrValue unless(IrBuilder *b, IrValue truth, IrValue exception)
{
    return ir_op2(b, IR_BAND, truth, ir_op1(b, IR_BNOT, exception));
}

static IrValue is_unordered(IrBuilder *b, Float x, Float y)
{
    if (x.facts & y.facts & NEVER_NAN)
        return ir_truth(b->fn, false);
    Float first = x.facts & NEVER_NAN ? y : x, second = y.facts & NEVER_NAN ? x : y;
    bool is_magnitude = first.word == second.word && first.facts & NEVER_NEGATIVE;
    IrValue larger = is_magnitude ? first.word : ir_op2(b, IR_FMAXABS, first.word, second.word);
    return ir_opi(b, IR_FABOVE, larger, INFINITY_BITS);
}

/* Whether x's bits lie from `first` up to the infinity of the same sign. */
static IrValue reaches_infinity_from(IrBuilder *b, IrValue x, uint32_t first, uint32_t sign)
{
    return ir_opi(b, IR_ULT, ir_opi(b, IR_SUB, x, first), (INFINITY_BITS | sign) - first + 1);
}

static IrValue is_greater(IrBuilder *b, Float x, Float y, bool or_equal)
{
    bool x_may_pass = !(x.facts & NEVER_NAN), y_may_pass = !(y.facts & (NEVER_NAN | NEVER_NEGATIVE));
    uint32_t strict = !or_equal;
    if (x_may_pass && is_constant_number(y) && (is_zero(y) ? strict : !(y.word->imm & SIGN_BIT)))
        return reaches_infinity_from(b, x.word, (y.word->imm & ~SIGN_BIT) + strict, 0);
    if (y_may_pass && is_constant_number(x) && (is_zero(x) ? strict : x.word->imm & SIGN_BIT))
        return reaches_infinity_from(b, y.word, (x.word->imm | SIGN_BIT) + strict, SIGN_BIT);

    IrValue passes = or_equal ? ir_op1(b, IR_BNOT, ir_op2(b, IR_FABOVE, y.word, x.word))
                              : ir_op2(b, IR_FABOVE, x.word, y.word);
    if (x_may_pass && y_may_pass)
        return unless(b, passes, is_unordered(b, x, y));
    if (x_may_pass)
        return unless(b, passes, ir_opi(b, IR_FABOVE, x.word, INFINITY_BITS));
    if (y_may_pass)
        return unless(b, passes, ir_op2(b, IR_FABOVE, ir_const(b->fn, INFINITY_BITS | SIGN_BIT), y.word));
    return passes;
}

static IrValue is_equal(IrBuilder *b, Float x, Float y)
{
    if (x.word->op == IR_CONST && y.word->op != IR_CONST)
        return is_equal(b, y, x);
    if (is_zero(y))
        return ir_opi(b, IR_EQ, x.facts & NEVER_TINY ? x.word : ir_opi(b, IR_SHL, x.word, 1), 0);
    IrValue same;
    if (y.word->op == IR_CONST || x.facts & y.facts & NEVER_TINY) {
        same = ir_op2(b, IR_EQ, x.word, y.word);
    } else {
        /* Both give x in a tie, as between the two zeros; otherwise they give different operands. */
        IrValue lesser = ir_op2(b, IR_FMIN, x.word, y.word), greater = ir_op2(b, IR_FMAX, y.word, x.word);
        same = ir_op2(b, IR_EQ, lesser, greater);
    }
    return (x.facts | y.facts) & NEVER_NAN ? same : unless(b, same, is_unordered(b, x, x));
}

static IrValue compare(IrBuilder *b, LLVMRealPredicate predicate, Float x, Float y)
{
    IrValue equal;
    switch (predicate) {
    case LLVMRealPredicateFalse: return ir_truth(b->fn, false);
    case LLVMRealOEQ: return is_equal(b, x, y);
    case LLVMRealOGT:
    case LLVMRealOGE: return is_greater(b, x, y, predicate == LLVMRealOGE);
    case LLVMRealOLT:
    case LLVMRealOLE: return is_greater(b, y, x, predicate == LLVMRealOLE);
    case LLVMRealONE:
        equal = is_equal(b, x, y);
        return ir_op1(b, IR_BNOT, ir_op2(b, IR_BOR, equal, is_unordered(b, x, y)));
    case LLVMRealORD: return ir_op1(b, IR_BNOT, is_unordered(b, x, y));
    default: /* the rest are the negations of those above, in reverse order */
        return ir_op1(b, IR_BNOT, compare(b, (LLVMRealPredicate)(LLVMRealPredicateTrue - predicate), x, y));
    }
}

static Float operand_with_facts(Importer *im, LLVMValueRef instr, unsigned index, uint32_t lane)
{
    return (Float){float_operand(im, instr, index, lane),
                   import_float_facts(im, LLVMGetOperand(instr, index))};
}

IrValue import_float_extreme(Importer *im, IrValue truth, IrValue yes, IrValue no)
{
    if (truth->op == IR_BNOT)
        return import_float_extreme(im, truth->src[0], no, yes);
    if (truth->op == IR_FABOVE && truth->src[0] == yes && truth->src[1] == no)
        return ir_op2(&im->b, IR_FMAX, yes, no);
    if (truth->op == IR_FABOVE && truth->src[0] == no && truth->src[1] == yes)
        return ir_op2(&im->b, IR_FMIN, no, yes);
    return NULL;
}

static void require_small_integer(Importer *im, uint32_t bits, bool is_signed)
{
    if (bits > (is_signed ? 32U : 31U))
        import_fail(im, "conversion between float and this %u-bit integer is not supported", bits);
}

static Scalar to_integer(Importer *im, LLVMValueRef instr, uint32_t lane)
{
    uint32_t bits = LLVMGetIntTypeWidth(scalar_type(LLVMTypeOf(instr)));
    Float x = operand_with_facts(im, instr, 0, lane);
    require_small_integer(im, bits, opcode_of(instr) == LLVMFPToSI);
    IrValue result = ir_op1(&im->b, IR_FTOI, x.word);
    if (bits == 32 && !(x.facts & NEVER_NEGATIVE)) {
        /* The one value in range that ftoi is not known to convert. */
        IrValue is_least = ir_opi(&im->b, IR_EQ, x.word, MINUS_TWO_TO_31);
        result = ir_select(&im->b, is_least, ir_const(im->fn, SIGN_BIT), result);
    }
    return int_from_word(im, result, bits, 0);
}

static Scalar from_integer(Importer *im, LLVMValueRef instr, uint32_t lane)
{
    Scalar x = import_operand(im, instr, 0, lane);
    bool is_signed = opcode_of(instr) == LLVMSIToFP;
    require_float(im, instr);
    require_small_integer(im, x.bits, is_signed);
    IrValue word = int_to_word(im, x, is_signed ? SIGN_EXTENDED : ZERO_EXTENDED);
    return int_from_word(im, ir_op1(&im->b, IR_ITOF, word), 32, 0);
}

static Scalar arithmetic(Importer *im, IrOp op, LLVMValueRef instr, uint32_t lane)
{
    IrValue x = float_operand(im, instr, 0, lane), y = float_operand(im, instr, 1, lane);
    return int_from_word(im, ir_op2(&im->b, op, x, y), 32, 0);
}

Scalar import_float_operation(Importer *im, LLVMValueRef instr, uint32_t lane)
{
    switch (opcode_of(instr)) {
    case LLVMFAdd: return arithmetic(im, IR_FADD, instr, lane);
    case LLVMFSub: return arithmetic(im, IR_FSUB, instr, lane);
    case LLVMFMul: return arithmetic(im, IR_FMUL, instr, lane);
    case LLVMFNeg:
        return int_from_word(im, ir_opi(&im->b, IR_XOR, float_operand(im, instr, 0, lane), SIGN_BIT), 32, 0);
    case LLVMFPToSI:
    case LLVMFPToUI: return to_integer(im, instr, lane);
    case LLVMSIToFP:
    case LLVMUIToFP: return from_integer(im, instr, lane);
    case LLVMFCmp: {
        Float x = operand_with_facts(im, instr, 0, lane), y = operand_with_facts(im, instr, 1, lane);
        return int_from_word(im, compare(&im->b, LLVMGetFCmpPredicate(instr), x, y), 1, 0);
    }
    default:
        require_float(im, instr);
        require_float(im, LLVMGetOperand(instr, 0));
        import_fail(im, "this float operation is not supported");
    }
}
