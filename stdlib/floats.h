/* A float's fields and classes, and polynomials.
 *
 * The QPU rounds toward zero, but LLVM folds constant arguments to nearest. Code that needs one mode
 * works on the result of an intrinsic, which LLVM cannot fold. The QPU's zeros are all +0, so signs are
 * put on with integer operations. */
#ifndef VC4_FLOATS_H
#define VC4_FLOATS_H

#include "library.h"

#define SIGN_BIT 0x80000000u
#define EXPONENT_BITS 0x7f800000u
#define FRACTION_BITS 0x007fffffu
#define HIDDEN_BIT 0x00800000u /* also the bits of the least normal number */

HELPER uint sign_bit(float x)
{
    return as_uint(x) & SIGN_BIT;
}

HELPER uint magnitude_bits(float x)
{
    return as_uint(x) & ~SIGN_BIT;
}

HELPER float magnitude(float x)
{
    return as_float(magnitude_bits(x));
}

HELPER float flip_sign(float x, uint sign)
{
    return as_float(as_uint(x) ^ sign);
}

HELPER int biased_exponent(float x)
{
    return magnitude_bits(x) >> 23;
}

HELPER uint significand(float x)
{
    return (as_uint(x) & FRACTION_BITS) | HIDDEN_BIT;
}

/* 2^n for n from -126 to 127; 0 just below that and infinity just above. */
HELPER float power_of_two(int n)
{
    return as_float((uint)(n + 127) << 23);
}

/* The power of two at or below |x|: 0 for a denormal, infinity for NaN. */
HELPER float binade(float x)
{
    return as_float(as_uint(x) & EXPONENT_BITS);
}

/* 2 / binade(x), which unlike 1 / binade(x) never underflows. */
HELPER float inverse_binade(float x)
{
    return as_float((as_uint(x) | EXPONENT_BITS) ^ as_uint(x));
}

/* x * 2^n for n from -252 to 254. */
HELPER float scale(float x, int n)
{
    return x * power_of_two(n >> 1) * power_of_two(n - (n >> 1));
}

/* Keeps the leading 12 bits, so that the product of two heads is exact. */
HELPER float head(float x)
{
    return as_float(as_uint(x) & 0xfffff000u);
}

HELPER float round_to_bits(float x, int bits)
{
    uint unit = 1u << (24 - bits);
    return as_float((as_uint(x) + unit / 2) & -unit);
}

/* What to add to |x| so that truncation rounds it to even: from an odd number a half is enough to move on,
 * and from an even one it takes a little more. */
HELPER float half_toward_even(float x)
{
    return as_float(as_uint(0x1.fffffep-2f) + (__vc4_ftoi(x) & 1));
}

HELPER bool above(float a, float b)
{
    return __vc4_fabove(a, b);
}

HELPER float limit(float x, float low, float high)
{
    return __vc4_fmin(__vc4_fmax(x, low), high);
}

/* The next two become constants, and take the tests that they guard with them. */
HELPER bool strict(void)
{
    return !__vc4_relaxed_math();
}

HELPER bool lacks_fact(float x, uint fact)
{
    return strict() & !(__vc4_float_facts(x) & fact);
}

/* +0 for -0 and the denormals, which the SFU may not know. */
HELPER float flushed(float x)
{
    return pick(__vc4_float_facts(x) & VC4_NEVER_TINY, x, x + 0.0f);
}

HELPER bool is_nan(float x)
{
    return lacks_fact(x, VC4_NEVER_NAN) & (magnitude_bits(x) > EXPONENT_BITS);
}

HELPER bool either_is_nan(float a, float b)
{
    bool possible = lacks_fact(a, VC4_NEVER_NAN) | lacks_fact(b, VC4_NEVER_NAN);
    return possible & above(__vc4_fmaxabs(a, b), INFINITY);
}

HELPER bool is_infinite(float x)
{
    return strict() & (magnitude_bits(x) == EXPONENT_BITS);
}

HELPER bool is_infinite_or_nan(float x)
{
    return strict() & (magnitude_bits(x) >= EXPONENT_BITS);
}

/* Denormals count as zero. */
HELPER bool is_zero(float x)
{
    return (as_uint(x) & EXPONENT_BITS) == 0;
}

/* Also true of -0, so test for zero afterwards. */
HELPER bool is_negative_or_nan(float x)
{
    bool possible = lacks_fact(x, VC4_NEVER_NAN) | lacks_fact(x, VC4_NEVER_NEGATIVE);
    return possible & (as_uint(x) > EXPONENT_BITS);
}

HELPER float keep_nan(float x, float result)
{
    return pick(is_nan(x), x, result);
}

HELPER float keep_either_nan(float a, float b, float result)
{
    return pick(either_is_nan(a, b), __vc4_fmaxabs(a, b), result);
}

/* For a function that keeps +infinity and is NaN wherever the sign bit is set. */
HELPER float on_positive_axis(float x, float result)
{
    float infinity_or_nan = as_float(__vc4_v8max(as_uint(x), as_uint(as_int(x) >> 31)));
    return pick(strict() & (as_uint(x) >= EXPONENT_BITS), infinity_or_nan, result);
}

/* For a function that is x, to the last bit, near zero. One unsigned comparison finds those x and NaN. */
HELPER float keep_tiny_or_nan(float x, float result)
{
    uint tiny = as_uint(0x1p-26f);
    return pick(magnitude_bits(x) - tiny > EXPONENT_BITS - tiny, x, result);
}

enum { MOST_TERMS = 10 };

typedef struct {
    float of_power[MOST_TERMS];
} Coefficients;

/* These loops have fixed bounds, so that they are unrolled before `count` is known. */
HELPER float horner(float x, Coefficients c, int count)
{
    float sum = 0;
#pragma unroll
    for (int i = MOST_TERMS - 1; i >= 0; i--)
        sum = pick(i + 1 < count, sum * x + c.of_power[i], c.of_power[i]);
    return sum;
}

/* Horner's rule in x^2 halves the chain of dependent operations, so both ALUs have work. */
HELPER float horner_by_twos(float x, Coefficients c, int count)
{
    float sum = 0;
#pragma unroll
    for (int i = MOST_TERMS - 2; i >= 0; i -= 2) {
        float line = pick(i + 1 < count, c.of_power[i + 1] * x + c.of_power[i], c.of_power[i]);
        sum = pick(i + 2 < count, sum * (x * x) + line, line);
    }
    return sum;
}

/* Coefficients go from the lowest power up. Those in hexadecimal come from fit.sollya. */
#define EVALUATE(rule, x, ...) \
    rule(x, (Coefficients){{__VA_ARGS__}}, sizeof((float[]){__VA_ARGS__}) / sizeof(float))
#define POLYNOMIAL(x, ...) EVALUATE(horner, x, __VA_ARGS__)
#define POLYNOMIAL_BY_TWOS(x, ...) EVALUATE(horner_by_twos, x, __VA_ARGS__)

/* The refinements take the SFU's 13 bits to about 22, for x between 2^-100 and 2^100. */
HELPER float refined_reciprocal(float x)
{
    float estimate = __vc4_recip(x);
    return estimate * (2 - x * estimate);
}

/* Short of 1/x by about 2^-20 of it, so that a quotient's digit is never too large. */
HELPER float reciprocal_from_below(float x)
{
    float estimate = __vc4_recip(x);
    return estimate * (2 - 0x1p-20f - x * estimate);
}

HELPER float refined_rsqrt(float x)
{
    float estimate = __vc4_rsqrt(x);
    return estimate * (1.5f - x * estimate * (0.5f * estimate));
}

/* The next two are for +0 and positive normal numbers. A root that is representable comes out exact. */
HELPER float finite_sqrt(float x)
{
    float inverse = __vc4_rsqrt(x), estimate = x * inverse;
    float root = estimate + estimate * (0.5f - estimate * (0.5f * inverse));

    /* An exact root has at most 12 bits. The factor lifts the estimate above it, but not by a 12th bit. */
    float candidate = head(estimate * (1 + 0x1p-13f));
    return pick(strict() & (as_uint(candidate * candidate) == as_uint(x)), candidate, root);
}

/* Newton's step falls a little short; the last bit of the constant makes that up for powers of four. */
HELPER float finite_rsqrt(float x)
{
    float estimate = __vc4_rsqrt(x);
    return estimate + estimate * (0x1.000002p-1f - x * estimate * (0.5f * estimate));
}

#endif
