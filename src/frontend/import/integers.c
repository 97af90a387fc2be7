/* Integers of any width, in words. Halves that are known to be zero fall away as the builder simplifies. */
#include "frontend/import/internal.h"

enum { EITHER_EXTENSION = ZERO_EXTENDED | SIGN_EXTENDED };

Scalar int_new(Importer *im, uint32_t bits)
{
    return (Scalar){ARENA_NEW(&im->scratch, IrValue, words_for(bits)), bits, 0};
}

Scalar int_from_word(Importer *im, IrValue word, uint32_t bits, unsigned extension)
{
    return (Scalar){arena_copy(&im->scratch, &word, sizeof(IrValue)), bits, extension};
}

Scalar int_constant(Importer *im, uint32_t bits, uint32_t value)
{
    if (bits == 1)
        return int_from_word(im, ir_truth(im->fn, value & 1), 1, 0);
    Scalar result = int_new(im, bits);
    for (uint32_t i = 0; i < words_for(bits); i++)
        result.word[i] = ir_const(im->fn, i ? 0 : value);
    result.extension = bits > 32 || !(value >> (bits - 1)) ? EITHER_EXTENSION : ZERO_EXTENDED;
    return result;
}

static IrValue last_word(Scalar x)
{
    return x.word[words_for(x.bits) - 1];
}

/* With an extension of 0, only turns a truth value into a word. */
Scalar int_extended(Importer *im, Scalar x, unsigned extension)
{
    if (x.word[0]->type == IR_BOOL) {
        IrValue one = ir_const(im->fn, extension == SIGN_EXTENDED ? UINT32_MAX : 1);
        IrValue word = ir_select(&im->b, x.word[0], one, ir_const(im->fn, 0));
        return int_from_word(im, word, 1, extension ? extension : ZERO_EXTENDED);
    }
    uint32_t spare = -x.bits % 32;
    if (!spare || !extension || x.extension & extension)
        return x;
    IrValue top = extension == ZERO_EXTENDED
                      ? ir_opi(&im->b, IR_AND, last_word(x), UINT32_MAX >> spare)
                      : ir_opi(&im->b, IR_ASR, ir_opi(&im->b, IR_SHL, last_word(x), spare), spare);
    x.word = arena_copy(&im->scratch, x.word, words_for(x.bits) * sizeof(IrValue));
    x.word[words_for(x.bits) - 1] = top;
    x.extension = extension;
    return x;
}

Scalar int_resize(Importer *im, Scalar x, uint32_t bits, unsigned extension)
{
    if (bits <= x.bits)
        return (Scalar){x.word, bits, bits == x.bits ? x.extension : 0};
    x = int_extended(im, x, extension);
    Scalar result = int_new(im, bits);
    IrValue fill = ir_const(im->fn, 0);
    if (extension == SIGN_EXTENDED && words_for(bits) > words_for(x.bits))
        fill = ir_opi(&im->b, IR_ASR, last_word(x), 31);
    for (uint32_t i = 0; i < words_for(bits); i++)
        result.word[i] = i < words_for(x.bits) ? x.word[i] : fill;
    result.extension = extension == ZERO_EXTENDED ? EITHER_EXTENSION : extension;
    return result;
}

IrValue int_to_word(Importer *im, Scalar x, unsigned extension)
{
    return int_resize(im, x, 32, extension).word[0];
}

IrValue int_to_truth(Importer *im, Scalar x)
{
    if (x.word[0]->type == IR_BOOL)
        return x.word[0];
    IrValue clear = ir_opi(&im->b, IR_EQ, ir_opi(&im->b, IR_AND, x.word[0], 1), 0);
    return ir_op1(&im->b, IR_BNOT, clear);
}

static bool is_constant(Scalar x)
{
    return last_word(x)->op == IR_CONST && x.word[0]->type == IR_WORD;
}

/* A constant takes whichever extension its partner has, for free. */
static void match_constant(Importer *im, Scalar *x, Scalar *y)
{
    if (is_constant(*x) && y->extension == SIGN_EXTENDED)
        *x = int_extended(im, *x, SIGN_EXTENDED);
    else if (is_constant(*y) && x->extension == SIGN_EXTENDED)
        *y = int_extended(im, *y, SIGN_EXTENDED);
}

Scalar int_select(Importer *im, IrValue truth, Scalar yes, Scalar no)
{
    if (yes.word[0]->type != no.word[0]->type) {
        yes = int_extended(im, yes, 0);
        no = int_extended(im, no, 0);
    }
    match_constant(im, &yes, &no);
    Scalar result = int_new(im, yes.bits);
    for (uint32_t i = 0; i < words_for(yes.bits); i++)
        result.word[i] = ir_select(&im->b, truth, yes.word[i], no.word[i]);
    result.extension = yes.extension & no.extension;
    return result;
}

Scalar int_bitwise(Importer *im, IrOp op, Scalar x, Scalar y)
{
    if (x.bits == 1) {
        IrValue left = int_to_truth(im, x), right = int_to_truth(im, y);
        IrOp on_truths = op == IR_AND ? IR_BAND : op == IR_OR ? IR_BOR : IR_BXOR;
        return int_from_word(im, ir_op2(&im->b, on_truths, left, right), 1, 0);
    }
    Scalar result = int_new(im, x.bits);
    for (uint32_t i = 0; i < words_for(x.bits); i++)
        result.word[i] = ir_op2(&im->b, op, x.word[i], y.word[i]);
    result.extension = x.extension & y.extension;
    if (op == IR_AND && (x.extension == EITHER_EXTENSION || y.extension == EITHER_EXTENSION))
        result.extension = EITHER_EXTENSION;
    else if (op == IR_AND)
        result.extension |= (x.extension | y.extension) & ZERO_EXTENDED;
    return result;
}

/* Adds `other` to, or subtracts it from, the `count` words of `total`. */
static void add_words(Importer *im, IrOp op, IrValue *total, const IrValue *other, uint32_t count)
{
    IrBuilder *b = &im->b;
    IrOp overflow = op == IR_ADD ? IR_CARRY : IR_ULT;
    IrValue carry = ir_truth(im->fn, false), one = ir_const(im->fn, 1);
    for (uint32_t i = 0; i < count; i++) {
        IrValue own = total[i], partial = total[i] = ir_op2(b, op, own, other[i]);
        if (!ir_is_const(carry, 0))
            total[i] = ir_select(b, carry, ir_op2(b, op, partial, one), partial);
        if (i + 1 == count)
            break;
        IrValue passed_on = i ? ir_op2(b, IR_BAND, carry, ir_op2(b, overflow, partial, one)) : carry;
        carry = ir_op2(b, IR_BOR, passed_on, ir_op2(b, overflow, own, other[i]));
    }
}

Scalar int_add(Importer *im, IrOp op, Scalar x, Scalar y)
{
    x = int_extended(im, x, 0);
    /* Small negative constants are the cheap ones. */
    y = int_extended(im, y, is_constant(y) ? SIGN_EXTENDED : 0);
    Scalar result = {arena_copy(&im->scratch, x.word, words_for(x.bits) * sizeof(IrValue)), x.bits, 0};
    add_words(im, op, result.word, y.word, words_for(x.bits));
    return result;
}

static bool is_sign_fill(IrValue word)
{
    return word->op == IR_ASR && ir_is_const(word->src[1], 31);
}

/* The low `bits` bits of a product of two words. */
static IrValue low_product(Importer *im, IrValue x, IrValue y, uint32_t bits)
{
    if (is_sign_fill(x) || is_sign_fill(y)) {
        IrValue masked = ir_op2(&im->b, IR_AND, x, y);
        return ir_op2(&im->b, IR_SUB, ir_const(im->fn, 0), masked);
    }
    bool is_shift = y->op == IR_CONST && !(y->imm & (y->imm - 1));
    return ir_op2(&im->b, bits <= 24 && !is_shift ? IR_MUL24 : IR_IMUL, x, y);
}

Scalar int_multiply(Importer *im, Scalar x, Scalar y)
{
    x = int_extended(im, x, 0);
    y = int_extended(im, y, 0);
    uint32_t count = words_for(x.bits);
    Scalar result = int_new(im, x.bits);
    for (uint32_t i = 0; i < count; i++)
        result.word[i] = ir_const(im->fn, 0);
    IrValue *term = arena_copy(&im->scratch, result.word, count * sizeof(IrValue));
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; i + j < count; j++) {
            term[0] = low_product(im, x.word[i], y.word[j], x.bits - 32 * (i + j));
            if (i + j + 1 < count)
                term[1] = ir_op2(&im->b, IR_UMULHI, x.word[i], y.word[j]);
            add_words(im, IR_ADD, result.word + i + j, term, count - i - j);
        }
    }
    return result;
}

Scalar int_divide(Importer *im, IrOp op, Scalar x, Scalar y)
{
    if (x.bits > 32)
        import_fail(im, "division of %u-bit integers is not supported", x.bits);
    unsigned extension = op == IR_SDIV || op == IR_SREM ? SIGN_EXTENDED : ZERO_EXTENDED;
    IrValue dividend = int_to_word(im, x, extension), divisor = int_to_word(im, y, extension);
    /* A quotient overflows, or comes from a zero divisor, only where OpenCL allows any value of its type. */
    return int_from_word(im, ir_op2(&im->b, op, dividend, divisor), x.bits, 0);
}

/* The bits that a shift of `word` by `count` modulo 32 moves into its neighbour. */
static IrValue shifted_out(Importer *im, IrOp op, IrValue word, IrValue count)
{
    IrOp back = op == IR_SHL ? IR_SHR : IR_SHL;
    if (count->op == IR_CONST)
        return count->imm % 32 ? ir_opi(&im->b, back, word, 32 - count->imm % 32) : ir_const(im->fn, 0);
    IrValue by_one = ir_opi(&im->b, back, word, 1);
    return ir_op2(&im->b, back, by_one, ir_op1(&im->b, IR_NOT, count));
}

Scalar int_shift(Importer *im, IrOp op, Scalar x, IrValue count)
{
    IrBuilder *b = &im->b;
    unsigned extension = op == IR_SHL ? 0 : op == IR_SHR ? ZERO_EXTENDED : SIGN_EXTENDED;
    x = int_extended(im, x, extension);
    Scalar result = int_new(im, x.bits);
    result.extension = extension;
    /* Word 0 of these is the one that the bits move towards. */
    int words = (int)words_for(x.bits), step = op == IR_SHL ? -1 : 1;
    IrValue *from = op == IR_SHL ? &x.word[words - 1] : x.word;
    IrValue *to = op == IR_SHL ? &result.word[words - 1] : result.word;
    for (int i = 0; i < words; i++) {
        bool has_neighbour = i + 1 < words;
        IrValue own = ir_op2(b, op == IR_ASR && has_neighbour ? IR_SHR : op, from[i * step], count);
        to[i * step] =
            has_neighbour ? ir_op2(b, IR_OR, own, shifted_out(im, op, from[(i + 1) * step], count)) : own;
    }
    IrValue fill = op == IR_ASR && words > 1 ? ir_opi(b, IR_ASR, last_word(x), 31) : ir_const(im->fn, 0);
    for (int distance = 1; distance < words; distance *= 2) {
        IrValue stays = ir_opi(b, IR_EQ, ir_opi(b, IR_AND, count, 32 * (uint32_t)distance), 0);
        for (int i = 0; i < words; i++)
            to[i * step] =
                ir_select(b, stays, to[i * step], i + distance < words ? to[(i + distance) * step] : fill);
    }
    return result;
}

/* Equality and unsigned order survive either extension, if both sides have the same. */
static void extend_alike(Importer *im, Scalar *x, Scalar *y, bool is_signed)
{
    match_constant(im, x, y);
    unsigned extension =
        is_signed || x->extension & y->extension & SIGN_EXTENDED ? SIGN_EXTENDED : ZERO_EXTENDED;
    *x = int_extended(im, *x, extension);
    *y = int_extended(im, *y, extension);
}

IrValue int_equal(Importer *im, Scalar x, Scalar y)
{
    if (x.bits == 1)
        return ir_op1(&im->b, IR_BNOT, int_bitwise(im, IR_XOR, x, y).word[0]);
    extend_alike(im, &x, &y, false);
    uint32_t count = words_for(x.bits);
    while (count > 1 && x.word[count - 1] == y.word[count - 1])
        count--;
    if (count == 1)
        return ir_op2(&im->b, IR_EQ, x.word[0], y.word[0]);
    IrValue difference = ir_const(im->fn, 0);
    for (uint32_t i = 0; i < count; i++)
        difference = ir_op2(&im->b, IR_OR, difference, ir_op2(&im->b, IR_XOR, x.word[i], y.word[i]));
    return ir_opi(&im->b, IR_EQ, difference, 0);
}

IrValue int_less(Importer *im, Scalar x, Scalar y, bool is_signed)
{
    extend_alike(im, &x, &y, is_signed);
    uint32_t count = words_for(x.bits);
    IrValue less = ir_truth(im->fn, false);
    for (uint32_t i = 0; i < count; i++) {
        if (!ir_is_const(less, 0))
            less = ir_op2(&im->b, IR_BAND, less, ir_op2(&im->b, IR_EQ, x.word[i], y.word[i]));
        IrOp order = is_signed && i + 1 == count ? IR_SLT : IR_ULT;
        less = ir_op2(&im->b, IR_BOR, less, ir_op2(&im->b, order, x.word[i], y.word[i]));
    }
    return less;
}
