/* Exact integer division from a floating-point reciprocal.
 *
 * The reciprocal is kept below the true one, so each estimate of the quotient is at most a little short, and
 * one comparison of the remainder finishes it. All work on the divisor alone can be hoisted.
 *
 * Needs: SSA.  Leaves: no division or remainder, same control flow.
 */
#include "ir/builder.h"
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "ir/range.h"
#include "normalize/passes.h"

/* Bit patterns of floats. */
enum { FLOAT_TWO = 0x40000000, FLOAT_BELOW_ONE = 0x3f7ffff0 };
enum { FLOAT_SHORT_OF_TWO = 0x3ffffff8, MANTISSA_BITS = 23, EXPONENT_BIAS = 127 };

typedef struct {
    IrValue quotient, remainder;
} Division;

/* 1 / divisor as a float, rounded toward zero. */
static uint32_t exact_reciprocal(uint32_t divisor)
{
    uint32_t log = divisor > 1 ? 32 - (uint32_t)__builtin_clz(divisor - 1) : 0;
    uint64_t mantissa = divisor ? (1ULL << (MANTISSA_BITS + log)) / divisor : 1U << MANTISSA_BITS;
    return ((EXPONENT_BIAS - log - 1) << MANTISSA_BITS) + (uint32_t)mantissa;
}

/* Short of 1 / divisor by 2^-21 to 2^-19 of it; 0 from 2^31 up, where the last comparison is enough. */
static IrValue rough_reciprocal(IrBuilder *b, IrValue divisor)
{
    if (divisor->op == IR_CONST)
        return ir_const(b->fn, exact_reciprocal(divisor->imm) - 1);
    IrValue real = ir_op1(b, IR_ITOF, divisor), guess = ir_op1(b, IR_RECIP, real);
    IrValue error = ir_op2(b, IR_FSUB, ir_const(b->fn, FLOAT_SHORT_OF_TWO), ir_op2(b, IR_FMUL, real, guess));
    IrValue refined = ir_op2(b, IR_FMUL, guess, error);
    return ir_select(b, ir_opi(b, IR_SLT, divisor, 1), ir_const(b->fn, 0), refined);
}

/* As exact_reciprocal, for a divisor up to 2^24: one step of long division mends the mantissa. For a larger
 * one it is 0, which is right for any dividend below 2^24. */
static IrValue close_reciprocal(IrBuilder *b, IrValue divisor)
{
    if (divisor->op == IR_CONST)
        return ir_const(b->fn, exact_reciprocal(divisor->imm));
    IrValue rough = rough_reciprocal(b, divisor);
    IrValue mantissa =
        ir_opi(b, IR_OR, ir_opi(b, IR_AND, rough, (1U << MANTISSA_BITS) - 1), 1U << MANTISSA_BITS);
    IrValue scale = ir_op2(b, IR_SUB, ir_const(b->fn, EXPONENT_BIAS + MANTISSA_BITS),
                           ir_opi(b, IR_SHR, rough, MANTISSA_BITS));
    IrValue in_range = ir_opi(b, IR_ULT, scale, 32);
    IrValue one = ir_select(b, in_range, ir_op2(b, IR_SHL, ir_const(b->fn, 1), scale), ir_const(b->fn, 0));
    IrValue shortfall = ir_op2(b, IR_SUB, one, ir_op2(b, IR_MUL24, mantissa, divisor));
    IrValue units = ir_op1(b, IR_FTOI, ir_op2(b, IR_FMUL, ir_op1(b, IR_ITOF, shortfall), rough));
    IrValue left = ir_op2(b, IR_SUB, shortfall, ir_op2(b, IR_MUL24, units, divisor));
    IrValue is_whole = ir_op2(b, IR_ULT, left, divisor);
    units = ir_select(b, is_whole, units, ir_opi(b, IR_ADD, units, 1));
    IrValue is_small = ir_opi(b, IR_ULT, divisor, 1U << 24);
    IrValue unscaled = ir_op1(b, IR_ITOF, ir_op2(b, IR_ADD, mantissa, units));
    IrValue exact = ir_op2(b, IR_SUB, unscaled, ir_opi(b, IR_SHL, scale, MANTISSA_BITS));
    return ir_select(b, is_small, exact, ir_const(b->fn, 0));
}

static IrValue estimate(IrBuilder *b, IrValue dividend, IrValue reciprocal)
{
    return ir_op1(b, IR_FTOI, ir_op2(b, IR_FMUL, ir_op1(b, IR_ITOF, dividend), reciprocal));
}

static Division finish(IrBuilder *b, IrValue quotient, IrValue remainder, IrValue divisor)
{
    IrValue is_whole = ir_op2(b, IR_ULT, remainder, divisor);
    Division result = {.quotient = ir_select(b, is_whole, quotient, ir_opi(b, IR_ADD, quotient, 1))};
    result.remainder = ir_select(b, is_whole, remainder, ir_op2(b, IR_SUB, remainder, divisor));
    return result;
}

/* For a small dividend and a constant divisor, one multiplication and a shift may be exact. */
static IrValue scaled_quotient(IrBuilder *b, IrValue dividend, uint32_t bound, uint32_t divisor)
{
    for (uint32_t shift = 1; divisor && shift < 32; shift++) {
        uint64_t factor = (1ULL << shift) / divisor + 1, excess = factor * divisor - (1ULL << shift);
        if (factor >> 24 || factor * bound >> 32)
            break;
        if (excess * bound < 1ULL << shift)
            return ir_opi(b, IR_SHR, ir_opi(b, IR_MUL24, dividend, (uint32_t)factor), shift);
    }
    return NULL;
}

static Division divide_small(IrBuilder *b, IrValue dividend, uint32_t bound, IrValue divisor)
{
    IrValue exact = divisor->op == IR_CONST ? scaled_quotient(b, dividend, bound, divisor->imm) : NULL;
    IrValue quotient = exact ? exact : estimate(b, dividend, close_reciprocal(b, divisor));
    IrValue remainder = ir_op2(b, IR_SUB, dividend, ir_op2(b, IR_MUL24, quotient, divisor));
    return exact ? (Division){quotient, remainder} : finish(b, quotient, remainder, divisor);
}

/* The first estimate leaves less than 2^14 divisors, and the second less than two. */
static Division divide_any(IrBuilder *b, IrValue dividend, uint32_t bound, IrValue divisor)
{
    IrValue reciprocal = rough_reciprocal(b, divisor), first;
    bool may_overflow = bound > 1U << 31;
    if (bound <= INT32_MAX) {
        first = estimate(b, dividend, reciprocal);
    } else {
        IrValue doubled = ir_opi(b, IR_FMUL, reciprocal, FLOAT_TWO);
        doubled = may_overflow ? ir_opi(b, IR_FMIN, doubled, FLOAT_BELOW_ONE) : doubled;
        first = estimate(b, ir_opi(b, IR_SHR, dividend, 1), doubled);
    }
    IrValue left = ir_op2(b, IR_SUB, dividend, ir_op2(b, IR_IMUL, first, divisor));
    IrValue second = estimate(b, bound <= INT32_MAX ? left : ir_opi(b, IR_MAX, left, 0), reciprocal);
    IrValue taken = ir_op2(b, IR_MUL24, second, divisor);
    IrValue top = ir_op2(b, IR_MUL24, second, ir_opi(b, IR_SHR, divisor, 24));
    left = ir_op2(b, IR_SUB, ir_op2(b, IR_SUB, left, taken), ir_opi(b, IR_SHL, top, 24));
    Division result = finish(b, ir_op2(b, IR_ADD, first, second), left, divisor);
    if (may_overflow) {
        IrValue is_one = ir_opi(b, IR_EQ, divisor, 1);
        result.quotient = ir_select(b, is_one, dividend, result.quotient);
        result.remainder = ir_select(b, is_one, ir_const(b->fn, 0), result.remainder);
    }
    return result;
}

static bool changes_less_often(IrValue divisor, const IrBlock *user)
{
    return !divisor->block || (user->loop && !ir_loop_contains(user->loop, divisor->block));
}

static IrValue divide(IrBuilder *b, IrValue dividend, uint32_t bound, IrValue divisor, bool wants_quotient,
                      bool is_hoisted)
{
    if (divisor->op == IR_CONST && is_power_of_two(divisor->imm))
        return ir_op2(b, wants_quotient ? IR_UDIV : IR_UREM, dividend, divisor);
    Division result;
    if (bound < 1U << 24 && is_hoisted) {
        result = divide_small(b, dividend, bound, divisor);
    } else if (bound < 1U << 19) {
        IrValue quotient = estimate(b, dividend, rough_reciprocal(b, divisor));
        result =
            finish(b, quotient, ir_op2(b, IR_SUB, dividend, ir_op2(b, IR_MUL24, quotient, divisor)), divisor);
    } else {
        result = divide_any(b, dividend, bound, divisor);
    }
    IrValue wanted = wants_quotient ? result.quotient : result.remainder;
    if (wanted->op == IR_SELECT && wanted != dividend && bound < UINT32_MAX)
        wanted->bound = wants_quotient ? bound : min_u32(bound, ir_upper_bound(divisor) - 1);
    return wanted;
}

static IrValue sign_of(IrBuilder *b, IrValue value)
{
    return ir_opi(b, IR_ASR, value, 31);
}

static IrValue with_sign(IrBuilder *b, IrValue value, IrValue sign)
{
    return ir_op2(b, IR_SUB, ir_op2(b, IR_XOR, value, sign), sign);
}

/* A negative dividend is first raised, so that the shift rounds toward zero. */
static IrValue divide_by_shift(IrBuilder *b, IrValue x, uint32_t shift, bool wants_quotient)
{
    IrValue raised = ir_op2(b, IR_ADD, x, ir_opi(b, IR_SHR, shift > 1 ? sign_of(b, x) : x, 32 - shift));
    return wants_quotient ? ir_opi(b, IR_ASR, raised, shift)
                          : ir_op2(b, IR_SUB, x, ir_opi(b, IR_AND, raised, UINT32_MAX << shift));
}

static IrValue lower_one(IrBuilder *b, IrInstr *instr, void *context)
{
    const uint32_t *magnitudes = context;
    if (instr->op != IR_UDIV && instr->op != IR_UREM && instr->op != IR_SDIV && instr->op != IR_SREM)
        return NULL;
    IrValue x = instr->src[0], y = instr->src[1];
    bool wants_quotient = instr->op == IR_UDIV || instr->op == IR_SDIV,
         is_hoisted = changes_less_often(y, b->block);
    uint32_t bound = ir_upper_bound(x);
    if (instr->op == IR_UDIV || instr->op == IR_UREM)
        return divide(b, x, bound, y, wants_quotient, is_hoisted);
    if (y->op == IR_CONST && is_power_of_two(y->imm) && y->imm - 2 < INT32_MAX - 2)
        return divide_by_shift(b, x, (uint32_t)__builtin_ctz(y->imm), wants_quotient);
    bound = min_u32(bound, magnitudes[instr->id]);
    IrValue x_sign = sign_of(b, x), y_sign = sign_of(b, y);
    IrValue dividend = with_sign(b, x, x_sign), divisor = with_sign(b, y, y_sign);
    IrValue result = divide(b, dividend, bound, divisor, wants_quotient, is_hoisted);
    return with_sign(b, result, wants_quotient ? ir_op2(b, IR_XOR, x_sign, y_sign) : x_sign);
}

/* A signed quotient or remainder is no further from zero than its dividend. */
static uint32_t magnitude_of(const uint32_t *magnitudes, IrValue value)
{
    bool is_signed_division = value->op == IR_SDIV || value->op == IR_SREM;
    return is_signed_division ? magnitudes[value->id] : min_u32(ir_upper_bound(value), 1U << 31);
}

void lower_divide(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_hoist_invariants(fn);
    uint32_t *magnitudes = ARENA_NEW(fn->arena, uint32_t, fn->value_count);
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INSTR (instr, block)
            if (instr->op == IR_SDIV || instr->op == IR_SREM)
                magnitudes[instr->id] = magnitude_of(magnitudes, instr->src[0]);
    ir_rewrite_each(fn, lower_one, magnitudes);
}
