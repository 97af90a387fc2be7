/* LLVM's intrinsics, at any width. */
#include "frontend/import/internal.h"
#include "ir/range.h"

#include <string.h>

typedef struct {
    Importer *im;
    Scalar x, y, z;
    IrOp op;
    bool is_signed;
    IrValue overflowed; /* the second result of the *.with.overflow family */
} Call;

static unsigned extension_for(const Call *c)
{
    return c->is_signed ? SIGN_EXTENDED : ZERO_EXTENDED;
}

static Scalar constant(const Call *c, uint32_t value)
{
    return int_constant(c->im, c->x.bits, value);
}

static IrValue is_negative(const Call *c, Scalar x)
{
    return int_less(c->im, x, constant(c, 0), true);
}

static Scalar all_ones(const Call *c)
{
    return int_resize(c->im, int_constant(c->im, 1, 1), c->x.bits, SIGN_EXTENDED);
}

static Scalar sign_bit(const Call *c)
{
    return int_shift(c->im, IR_SHL, constant(c, 1), ir_const(c->im->fn, c->x.bits - 1));
}

static Scalar extreme(Call *c)
{
    Importer *im = c->im;
    Scalar x = int_extended(im, c->x, extension_for(c)), y = int_extended(im, c->y, extension_for(c));
    if (x.bits < 32 ||
        (x.bits == 32 && (c->is_signed || (ir_is_nonnegative(x.word[0]) && ir_is_nonnegative(y.word[0])))))
        return int_from_word(im, ir_op2(&im->b, c->op, x.word[0], y.word[0]), x.bits, extension_for(c));
    IrValue less = int_less(im, x, y, c->is_signed);
    return c->op == IR_MIN ? int_select(im, less, x, y) : int_select(im, less, y, x);
}

static Scalar absolute(Call *c)
{
    Scalar x = int_extended(c->im, c->x, SIGN_EXTENDED), negated = int_add(c->im, IR_SUB, constant(c, 0), x);
    if (x.bits > 32)
        return int_select(c->im, is_negative(c, x), negated, x);
    return int_from_word(c->im, ir_op2(&c->im->b, IR_MAX, x.word[0], negated.word[0]), x.bits, ZERO_EXTENDED);
}

static Scalar sum_with_overflow(Call *c)
{
    Importer *im = c->im;
    Scalar result = int_add(im, c->op, c->x, c->y);
    if (c->is_signed) {
        IrValue fell = int_less(im, result, c->x, true);
        IrValue should_fall =
            c->op == IR_ADD ? is_negative(c, c->y) : int_less(im, constant(c, 0), c->y, true);
        c->overflowed = ir_op2(&im->b, IR_BXOR, fell, should_fall);
    } else if (c->op == IR_SUB) {
        c->overflowed = int_less(im, c->x, c->y, false);
    } else {
        c->overflowed = result.bits == 32 ? ir_op2(&im->b, IR_CARRY, c->x.word[0], c->y.word[0])
                                          : int_less(im, result, c->x, false);
    }
    return result;
}

static Scalar product_with_overflow(Call *c)
{
    Importer *im = c->im;
    uint32_t bits = c->x.bits;
    Scalar x = int_resize(im, c->x, 2 * bits, extension_for(c)),
           y = int_resize(im, c->y, 2 * bits, extension_for(c));
    Scalar whole = int_multiply(im, x, y), result = int_resize(im, whole, bits, 0);
    c->overflowed =
        ir_op1(&im->b, IR_BNOT, int_equal(im, whole, int_resize(im, result, 2 * bits, extension_for(c))));
    return result;
}

static Scalar narrow_saturated_sum(Call *c)
{
    Importer *im = c->im;
    uint32_t bits = c->x.bits, most = (1U << (bits - c->is_signed)) - 1;
    if (bits == 8 && !c->is_signed) {
        IrValue sum = ir_op2(&im->b, c->op == IR_ADD ? IR_V8ADDS : IR_V8SUBS, c->x.word[0], c->y.word[0]);
        return int_from_word(im, sum, 8, c->x.extension & c->y.extension & ZERO_EXTENDED);
    }
    IrValue x = int_to_word(im, c->x, extension_for(c)), y = int_to_word(im, c->y, extension_for(c));
    IrValue sum = ir_op2(&im->b, c->op, x, y);
    if (c->is_signed || c->op == IR_ADD)
        sum = ir_opi(&im->b, IR_MIN, sum, most);
    if (c->is_signed || c->op == IR_SUB)
        sum = ir_opi(&im->b, IR_MAX, sum, c->is_signed ? ~most : 0);
    return int_from_word(im, sum, bits, extension_for(c));
}

static Scalar saturated_sum(Call *c)
{
    if (c->x.bits < 31)
        return narrow_saturated_sum(c);
    Importer *im = c->im;
    Scalar sum = sum_with_overflow(c), limit = c->op == IR_ADD ? all_ones(c) : constant(c, 0);
    if (c->is_signed) {
        Scalar wrong_sign = int_shift(im, IR_ASR, sum, ir_const(im->fn, sum.bits - 1));
        limit = int_bitwise(im, IR_XOR, wrong_sign, sign_bit(c));
    }
    return int_select(im, c->overflowed, limit, sum);
}

/* fshl (IR_SHL) keeps the high half of x:y, and fshr the low half. */
static Scalar funnel_shift(Call *c)
{
    Importer *im = c->im;
    IrBuilder *b = &im->b;
    uint32_t bits = c->x.bits;
    IrValue count = int_to_word(im, c->z, ZERO_EXTENDED), one = ir_const(im->fn, 1);
    if (bits == 32 && c->x.word[0] == c->y.word[0]) {
        count = c->op == IR_SHL ? ir_op2(b, IR_SUB, ir_const(im->fn, 0), count) : count;
        return int_from_word(im, ir_op2(b, IR_ROR, c->x.word[0], count), 32, 0);
    }
    if (bits > 32 && bits & (bits - 1) && count->op != IR_CONST)
        import_fail(im, "rotation of %u-bit integers is not supported", bits);
    count = ir_opi(b, IR_UREM, count, bits);
    IrOp back = c->op == IR_SHL ? IR_SHR : IR_SHL;
    Scalar kept = c->op == IR_SHL ? c->x : c->y, entering = c->op == IR_SHL ? c->y : c->x;
    if (ir_is_const(count, 0))
        return kept;
    kept = int_shift(im, c->op, kept, count);
    if (count->op == IR_CONST)
        return int_bitwise(im, IR_OR, kept,
                           int_shift(im, back, entering, ir_const(im->fn, bits - count->imm)));
    entering = int_shift(im, back, entering, one);
    IrValue rest = ir_op2(b, IR_SUB, ir_const(im->fn, bits - 1), count);
    return int_bitwise(im, IR_OR, kept, int_shift(im, back, entering, rest));
}

static Scalar from_count(const Call *c, IrValue count)
{
    Scalar result = int_resize(c->im, int_from_word(c->im, count, 32, 0), c->x.bits, ZERO_EXTENDED);
    result.extension = ZERO_EXTENDED;
    return result;
}

static IrValue leading_zeros_in_words(Importer *im, Scalar x)
{
    x = int_extended(im, x, ZERO_EXTENDED);
    IrValue count = ir_op1(&im->b, IR_CLZ, x.word[0]);
    for (uint32_t i = 1; i < words_for(x.bits); i++) {
        IrValue own = ir_op1(&im->b, IR_CLZ, x.word[i]), empty = ir_opi(&im->b, IR_EQ, x.word[i], 0);
        count = ir_select(&im->b, empty, ir_opi(&im->b, IR_ADD, count, 32), own);
    }
    return count;
}

static Scalar leading_zeros(Call *c)
{
    return from_count(c, ir_opi(&c->im->b, IR_SUB, leading_zeros_in_words(c->im, c->x), -c->x.bits % 32));
}

static Scalar trailing_zeros(Call *c)
{
    Importer *im = c->im;
    Scalar below = int_add(im, IR_SUB, c->x, constant(c, 1));
    Scalar run = int_bitwise(im, IR_AND, below, int_bitwise(im, IR_XOR, c->x, all_ones(c)));
    IrValue others = leading_zeros_in_words(im, run);
    return from_count(c, ir_op2(&im->b, IR_SUB, ir_const(im->fn, 32 * words_for(c->x.bits)), others));
}

/* The bits of `mask` moved up by `width` and their neighbours moved down, or both down; joined by `op`. */
static IrValue pair_up(IrBuilder *b, IrOp op, IrValue x, uint32_t mask, uint32_t width)
{
    IrValue low = ir_opi(b, IR_AND, x, mask), high = ir_opi(b, IR_AND, ir_opi(b, IR_SHR, x, width), mask);
    return ir_op2(b, op, op == IR_OR ? ir_opi(b, IR_SHL, low, width) : low, high);
}

static IrValue within_bytes(IrBuilder *b, IrOp op, IrValue x)
{
    return pair_up(b, op, pair_up(b, op, pair_up(b, op, x, 0x55555555, 1), 0x33333333, 2), 0x0f0f0f0f, 4);
}

static Scalar population(Call *c)
{
    IrBuilder *b = &c->im->b;
    Scalar x = int_extended(c->im, c->x, ZERO_EXTENDED);
    IrValue total = ir_const(b->fn, 0);
    for (uint32_t i = 0; i < words_for(x.bits); i++) {
        IrValue sums = within_bytes(b, IR_ADD, x.word[i]);
        sums = ir_op2(b, IR_ADD, sums, ir_opi(b, IR_SHR, sums, 16));
        sums = ir_op2(b, IR_ADD, sums, ir_opi(b, IR_SHR, sums, 8));
        total = ir_op2(b, IR_ADD, total, ir_opi(b, IR_AND, sums, 0xff));
    }
    return from_count(c, total);
}

/* Of bytes, or with IR_OR of bits. */
static Scalar reversal(Call *c)
{
    IrBuilder *b = &c->im->b;
    uint32_t words = words_for(c->x.bits);
    Scalar x = int_extended(c->im, c->x, 0), whole = int_new(c->im, 32 * words);
    for (uint32_t i = 0; i < words; i++) {
        IrValue odd = ir_opi(b, IR_AND, ir_opi(b, IR_ROR, x.word[i], 8), 0xff00ff00);
        IrValue swapped =
            ir_op2(b, IR_OR, odd, ir_opi(b, IR_ROR, ir_opi(b, IR_AND, x.word[i], 0xff00ff00), 24));
        whole.word[words - 1 - i] = c->op == IR_OR ? within_bytes(b, IR_OR, swapped) : swapped;
    }
    return (Scalar){int_shift(c->im, IR_SHR, whole, ir_const(b->fn, -x.bits % 32)).word, x.bits,
                    ZERO_EXTENDED};
}

static Scalar magnitude(Call *c)
{
    return int_bitwise(c->im, IR_AND, c->x, int_add(c->im, IR_SUB, sign_bit(c), constant(c, 1)));
}

static Scalar copy_sign(Call *c)
{
    Scalar sign = int_bitwise(c->im, IR_AND, c->y, sign_bit(c));
    return int_bitwise(c->im, IR_OR, magnitude(c), sign);
}

typedef struct {
    const char *prefix;
    Scalar (*lower)(Call *); /* NULL for those that do nothing */
    IrOp op;
    bool is_signed;
} Intrinsic;

static const Intrinsic intrinsics[] = {
    {"smin.", extreme, IR_MIN, true},
    {"smax.", extreme, IR_MAX, true},
    {"umin.", extreme, IR_MIN, false},
    {"umax.", extreme, IR_MAX, false},
    {"sadd.sat.", saturated_sum, IR_ADD, true},
    {"ssub.sat.", saturated_sum, IR_SUB, true},
    {"uadd.sat.", saturated_sum, IR_ADD, false},
    {"usub.sat.", saturated_sum, IR_SUB, false},
    {"sadd.with.overflow.", sum_with_overflow, IR_ADD, true},
    {"ssub.with.overflow.", sum_with_overflow, IR_SUB, true},
    {"uadd.with.overflow.", sum_with_overflow, IR_ADD, false},
    {"usub.with.overflow.", sum_with_overflow, IR_SUB, false},
    {"smul.with.overflow.", product_with_overflow, IR_IMUL, true},
    {"umul.with.overflow.", product_with_overflow, IR_IMUL, false},
    {"fshl.", funnel_shift, IR_SHL, false},
    {"fshr.", funnel_shift, IR_SHR, false},
    {"bitreverse.", reversal, IR_OR, false},
    {.prefix = "bswap.", reversal},
    {.prefix = "abs.", absolute},
    {.prefix = "ctlz.", leading_zeros},
    {.prefix = "cttz.", trailing_zeros},
    {.prefix = "ctpop.", population},
    {.prefix = "fabs.", magnitude},
    {.prefix = "copysign.", copy_sign},
    {.prefix = "lifetime."},
    {.prefix = "dbg."},
    {.prefix = "assume"},
    {.prefix = "donothing"},
    {.prefix = "sideeffect"},
    {.prefix = "prefetch"},
    {.prefix = "experimental.noalias.scope.decl"},
    {.prefix = "trap"}, /* followed by `unreachable`, which ends the work-item */
};

static Value lower_lanes(Importer *im, LLVMValueRef call, const Intrinsic *intrinsic)
{
    Value result = import_new_value(im, import_fields(im, LLVMTypeOf(call)).count);
    uint32_t lanes = import_value(im, LLVMGetOperand(call, 0)).count, operands = LLVMGetNumArgOperands(call);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        Call c = {.im = im, .op = intrinsic->op, .is_signed = intrinsic->is_signed};
        c.x = import_operand(im, call, 0, lane);
        c.y = import_operand(im, call, operands > 1 ? 1 : 0, lane);
        c.z = import_operand(im, call, operands > 2 ? 2 : 0, lane);
        result.scalar[lane] = intrinsic->lower(&c);
        if (result.count > lanes)
            result.scalar[lanes + lane] = int_from_word(im, c.overflowed, 1, 0);
    }
    return result;
}

Value import_intrinsic(Importer *im, LLVMValueRef call)
{
    const char *name = import_callee_name(call);
    for (size_t i = 0; i < COUNT_OF(intrinsics); i++)
        if (!strncmp(name + strlen("llvm."), intrinsics[i].prefix, strlen(intrinsics[i].prefix)))
            return intrinsics[i].lower ? lower_lanes(im, call, &intrinsics[i]) : (Value){0};
    import_fail(im, "'%s' is not supported", name);
}
