/* About 32 bits of precision from two floats, for functions that would gather too much error in one.
 *
 * Dekker's arithmetic without a fused multiply-add: products are split at 12 bits, and `lo` may be as
 * large as 2^-10 of `hi`. It holds for either rounding mode, but not near underflow or overflow. */
#ifndef VC4_PAIR_H
#define VC4_PAIR_H

#include "floats.h"

typedef struct {
    float hi, lo;
} Pair;

#define PAIR_PI ((Pair){0x1.921fb6p+1f, -0x1.777a5cp-24f})
#define PAIR_HALF_PI ((Pair){0x1.921fb6p+0f, -0x1.777a5cp-25f})
#define PAIR_INVERSE_PI ((Pair){0x1.45f306p-2f, 0x1.b93910p-27f})

/* ln 2, split so that the high part times any exponent is exact. */
#define LN2_HIGH 0x1.62e4p-1f
#define LN2_LOW 0x1.7f7d1cp-20f

HELPER Pair pair(float x)
{
    return (Pair){x, -0.0f}; /* LLVM drops an addition of -0, but not of +0 */
}

HELPER Pair pick(bool condition, Pair yes, Pair no)
{
    return (Pair){pick(condition, yes.hi, no.hi), pick(condition, yes.lo, no.lo)};
}

HELPER float pair_value(Pair x)
{
    return x.hi + x.lo;
}

HELPER Pair flip_sign(Pair x, uint sign)
{
    return (Pair){flip_sign(x.hi, sign), flip_sign(x.lo, sign)};
}

HELPER Pair pair_scale(Pair x, float power)
{
    return (Pair){x.hi * power, x.lo * power};
}

HELPER Pair ordered_sum(float larger, float smaller)
{
    float sum = larger + smaller;
    return (Pair){sum, (larger - sum) + smaller};
}

HELPER Pair normalized(Pair x)
{
    return ordered_sum(x.hi, x.lo);
}

/* What truncation drops counts double, and so carries when it is over half a unit. */
HELPER float nearest(Pair x)
{
    Pair sum = normalized(x);
    return sum.hi + sum.lo * 0x1.fffffep0f;
}

HELPER Pair pair_add_ordered(Pair larger, Pair smaller)
{
    Pair sum = ordered_sum(larger.hi, smaller.hi);
    return (Pair){sum.hi, sum.lo + larger.lo + smaller.lo};
}

HELPER Pair pair_add(Pair a, Pair b)
{
    float sum = a.hi + b.hi, from_b = sum - a.hi;
    float lost = (a.hi - (sum - from_b)) + (b.hi - from_b);
    return (Pair){sum, lost + (a.lo + b.lo)};
}

HELPER Pair pair_subtract(Pair a, Pair b)
{
    return pair_add(a, (Pair){-b.hi, -b.lo});
}

HELPER Pair with_short_head(Pair x)
{
    return (Pair){head(x.hi), (x.hi - head(x.hi)) + x.lo};
}

HELPER Pair pair_multiply(Pair a, Pair b)
{
    Pair x = with_short_head(a), y = with_short_head(b);
    return (Pair){x.hi * y.hi, x.hi * y.lo + x.lo * pair_value(b)};
}

/* The quotient's `hi` has 12 bits. */
HELPER Pair pair_divide(Pair a, Pair b)
{
    float reciprocal = refined_reciprocal(pair_value(b));
    float quotient = head(pair_value(a) * reciprocal);
    Pair divisor = with_short_head(b);
    float rest = ((a.hi - quotient * divisor.hi) + a.lo) - quotient * divisor.lo;
    return (Pair){quotient, rest * reciprocal};
}

HELPER Pair pair_sqrt(Pair x)
{
    float inverse = refined_rsqrt(pair_value(x)), half_inverse = 0.5f * inverse;
    float root = head(pair_value(x) * inverse);
    float step = ((x.hi - root * root) + x.lo) * half_inverse;
    return (Pair){root, step + step * step * half_inverse};
}

/* x * factor, to nearest, for any x and a factor between 2^-7 and 2^7. */
HELPER float times_constant(float x, Pair factor)
{
    uint low = as_uint(0x1p-80f), high = as_uint(0x1p120f);
    float precise = nearest(pair_multiply(pair(x), factor));
    float plain = flip_sign(magnitude(x) * factor.hi, sign_bit(x));
    return pick(magnitude_bits(x) - low < high - low, precise, plain);
}

/* e^x is 2^exponent * (1 + excess), with |excess| below 0.44. */
typedef struct {
    Pair excess;
    int exponent;
} Exponential;

/* x.lo must be small beside 1. An x of over 170 in size, or NaN, counts as 170. */
HELPER Exponential pair_exp_parts(Pair x)
{
    float hi = limit(x.hi, -170, 170), lo = pick(as_uint(hi) == as_uint(x.hi), x.lo, 0.0f);
    int exponent = __vc4_ftoi(hi * M_LOG2E_F + 256.5f) - 256;
    float steps = __vc4_itof(exponent);
    Pair rest = {hi - steps * LN2_HIGH, lo - steps * LN2_LOW};
    float r = pair_value(rest);
    rest.lo += r * r *
               POLYNOMIAL_BY_TWOS(r, 0x1p-1f, 0x1.555554p-3f, 0x1.5554ep-5f, 0x1.1112ep-7f, 0x1.6d5a8p-10f,
                                  0x1.9e7d4ap-13f);
    return (Exponential){rest, exponent};
}

HELPER Pair one_plus(Pair small)
{
    return pair_add_ordered(pair(1), small);
}

HELPER float pair_exp(Pair x)
{
    Exponential parts = pair_exp_parts(normalized(x));
    return scale(nearest(one_plus(parts.excess)), parts.exponent);
}

/* The n for which x / 2^n lies between sqrt(1/2) and sqrt(2). */
HELPER int nearest_exponent(float x)
{
    return as_int(as_uint(x) - as_uint(M_SQRT1_2_F)) >> 23;
}

HELPER float without_exponent(float x, int exponent)
{
    return as_float(as_uint(x) - ((uint)exponent << 23));
}

/* log(2^exponent * (1 + f)), from log(1 + f) = 2 atanh(f / (2 + f)). The first coefficient is three
 * units above its fit, which offsets the truncations in the series. */
HELPER Pair pair_log_parts(Pair f, int exponent)
{
    Pair ratio = pair_divide(f, pair_add_ordered(pair(2), f));
    float s = pair_value(ratio), square = s * s, steps = __vc4_itof(exponent);
    float series =
        square * s * POLYNOMIAL(square, 0x1.55555ap-1f, 0x1.999bd2p-2f, 0x1.23f25p-2f, 0x1.ec01p-3f);
    Pair sum = ordered_sum(steps * LN2_HIGH + 2 * ratio.hi, series);
    Pair lead = ordered_sum(steps * LN2_HIGH, 2 * ratio.hi);
    return (Pair){sum.hi, (sum.lo + lead.lo) + (2 * ratio.lo + steps * LN2_LOW)};
}

/* x must be positive and normal. */
HELPER Pair pair_log(float x)
{
    int exponent = nearest_exponent(x);
    return pair_log_parts(pair(without_exponent(x, exponent) - 1), exponent);
}

/* x must be normalized, and between 2^-100 and 2^100. */
HELPER Pair pair_log(Pair x)
{
    int exponent = nearest_exponent(x.hi);
    Pair f = {without_exponent(x.hi, exponent) - 1, x.lo * power_of_two(-exponent)};
    return pair_log_parts(f, exponent);
}

#endif
