/* Exponentials and hyperbolic functions. */
#include "exp2.h"
#include "pair.h"

/* Tuned as exp2_of_fraction is. */
BUILTIN float exp(float x)
{
    /* Under relaxed maths the result stays finite, since a division would not know what to do with it. */
    float bounded = limit(x, -88, pick(strict(), 89.0f, 88.72f));
    Steps steps = whole_steps(bounded * M_LOG2E_F);
    float r = (bounded - steps.whole * LN2_HIGH) - steps.whole * LN2_LOW;
    float curve = POLYNOMIAL_BY_TWOS(r, 0x1.ffdd94p-2f, 0x1.573642p-3f, 0x1.3f5ed8p-5f, 0x1.804746p-7f);
    return keep_nan(x, (1 + (0x1.000068p0f * r + r * r * curve)) * steps.power);
}

BUILTIN float exp2(float x)
{
    float bounded = limit(x, -127, 128);
    Steps steps = whole_steps(bounded);
    return keep_nan(x, exp2_of_fraction(bounded - steps.whole) * steps.power);
}

BUILTIN float exp10(float x)
{
    Pair ln10 = {0x1.26bb1cp+1f, -0x1.12aabap-25f};
    return keep_nan(x, pair_exp(pair_multiply(pair(limit(x, -64, 64)), ln10)));
}

BUILTIN float expm1(float x)
{
    Exponential parts = pair_exp_parts(pair(limit(x, -32, 89)));
    Pair base = pair_add(pair(1), pair(-power_of_two(-min(parts.exponent, 64))));
    return keep_tiny_or_nan(x, scale(nearest(pair_add(base, parts.excess)), parts.exponent));
}

/* The exponent must come from arithmetic, which flushes the denormals that the SFU may not. */
HELPER float rough_exp2(float x, float exponent)
{
    return keep_nan(x, __vc4_exp2(limit(exponent, -256, 256)));
}

BUILTIN float half_exp(float x)
{
    return rough_exp2(x, x * M_LOG2E_F);
}

BUILTIN float half_exp2(float x)
{
    return rough_exp2(x, flushed(x));
}

BUILTIN float half_exp10(float x)
{
    return rough_exp2(x, x * (M_LN10_F * M_LOG2E_F));
}

/* (e^|x| + sign * e^-|x|) / 2 */
HELPER float mean_of_exponentials(float x, float sign)
{
    Exponential parts = pair_exp_parts(pair(__vc4_fminabs(x, 90)));
    Pair rising = normalized(one_plus(parts.excess));
    float falling = __vc4_frecip(rising.hi) * power_of_two(-2 * min(parts.exponent, 32));
    return scale(nearest((Pair){rising.hi, rising.lo + sign * falling}), parts.exponent - 1);
}

BUILTIN float cosh(float x)
{
    return keep_nan(x, mean_of_exponentials(x, 1));
}

BUILTIN float sinh(float x)
{
    float a = magnitude(x), square = a * a;
    float series = a + a * square * POLYNOMIAL(square, 1.0f / 6, 1.0f / 120, 1.0f / 5040, 1.0f / 362880);
    return keep_tiny_or_nan(x,
                            flip_sign(pick(above(a, 1), mean_of_exponentials(x, -1), series), sign_bit(x)));
}

/* g / (g + 2) for g = e^2|x| - 1. The quotient is corrected by a residual that is taken from g itself, so
 * the rounding of g + 2 costs nothing. */
BUILTIN float tanh(float x)
{
    float a = __vc4_fminabs(x, 16);
    Steps steps = whole_steps(a * (2 * M_LOG2E_F));
    float r = 2 * a - steps.whole * M_LN2_F;
    float curve = POLYNOMIAL_BY_TWOS(r, 0x1.00001ep-1f, 0x1.554b64p-3f, 0x1.5661f4p-5f, 0x1.04ecaap-7f,
                                     0x1.e7a826p-10f);
    float growth = (r + r * r * curve) * steps.power + (steps.power - 1);
    float reciprocal = __vc4_recip(growth + 2), guess = growth * reciprocal;
    float quotient = guess + ((growth - guess * growth) - 2 * guess) * reciprocal;
    return keep_tiny_or_nan(x, flip_sign(pick(above(a, 8), 1.0f, quotient), sign_bit(x)));
}
