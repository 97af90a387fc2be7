/* Logarithms and inverse hyperbolic functions. */
#include "pair.h"

/* log(1 + f) - f, for 1 + f between sqrt(1/2) and sqrt(2). */
HELPER float log_tail(float f)
{
    return f * f *
           POLYNOMIAL_BY_TWOS(f, -0x1.fffffap-2f, 0x1.5556f4p-2f, -0x1.0004bp-2f, 0x1.98d2aap-3f,
                              -0x1.535a14p-3f, 0x1.31837ep-3f, -0x1.251642p-3f, 0x1.65f522p-4f);
}

HELPER float finish_log(float x, float logarithm)
{
    return pick(strict() & is_zero(x), -INFINITY, on_positive_axis(x, logarithm));
}

HELPER float finite_log(float x)
{
    int exponent = nearest_exponent(x);
    float f = without_exponent(x, exponent) - 1;
    return (__vc4_itof(exponent) * M_LN2_F + f) + log_tail(f);
}

BUILTIN float log(float x)
{
    return finish_log(x, finite_log(x));
}

BUILTIN float log2(float x)
{
    int exponent = nearest_exponent(x);
    float f = without_exponent(x, exponent) - 1, tail = log_tail(f);
    return finish_log(x, __vc4_itof(exponent) + (f + (tail + (f + tail) * 0x1.c551dap-2f))); /* log2(e) - 1 */
}

/* In pairs, so that powers of ten give whole numbers. */
BUILTIN float log10(float x)
{
    Pair inverse_ln10 = {0x1.bcb7b2p-2f, -0x1.5b235ep-27f};
    return finish_log(x, nearest(pair_multiply(pair_log(x), inverse_ln10)));
}

/* f is made from x itself, which loses nothing of what 1 + x does. */
BUILTIN float log1p(float x)
{
    int exponent = nearest_exponent(1 + x);
    float f = without_exponent(x, exponent) + (power_of_two(-min(exponent, 64)) - 1);
    float logarithm = (__vc4_itof(exponent) * M_LN2_F + f) + log_tail(f);
    return keep_tiny_or_nan(x, finish_log(1 + x, logarithm));
}

/* The SFU's error is absolute, which near 1 is too much even for these. */
BUILTIN float half_log(float x)
{
    return log(x);
}

BUILTIN float half_log2(float x)
{
    return log2(x);
}

BUILTIN float half_log10(float x)
{
    return finish_log(x, finite_log(x) * M_LOG10E_F);
}

/* log(a + sqrt(radicand)), where the radicand is about a^2. From 2^13 up, that is log(2a). */
HELPER float log_of_sum_with_root(float a, Pair radicand)
{
    bool large = above(a, 0x1p13f);
    Pair sum = pick(large, pair(a), normalized(pair_add(pair(a), pair_sqrt(radicand))));
    int exponent = nearest_exponent(sum.hi);
    Pair f = {without_exponent(sum.hi, exponent) - 1, sum.lo * power_of_two(-min(exponent, 64))};
    return pick(is_infinite(a), a, nearest(pair_log_parts(f, exponent + large)));
}

BUILTIN float asinh(float x)
{
    float a = magnitude(x), square = a * a;
    float series = a + a * square * POLYNOMIAL(square, -1.0f / 6, 3.0f / 40);
    float general = log_of_sum_with_root(a, normalized(pair_add(pair(1), pair_multiply(pair(a), pair(a)))));
    return keep_tiny_or_nan(x, flip_sign(pick(above(a, 0x1p-4f), general, series), sign_bit(x)));
}

BUILTIN float acosh(float x)
{
    float general = log_of_sum_with_root(x, normalized(pair_multiply(pair(x - 1), ordered_sum(x, 1))));
    return pick(above(1, x) | is_nan(x), NAN, general);
}

BUILTIN float atanh(float x)
{
    float a = magnitude(x), square = a * a;
    float series = a + a * square * POLYNOMIAL(square, 1.0f / 3, 1.0f / 5);
    float general = 0.5f * nearest(pair_log(normalized(pair_divide(ordered_sum(1, a), ordered_sum(1, -a)))));
    float result = pick(above(a, 0x1p-4f), pick(above(1, a), general, INFINITY), series);
    return keep_tiny_or_nan(x, pick(above(a, 1), NAN, flip_sign(result, sign_bit(x))));
}
