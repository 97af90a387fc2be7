/* sin, cos and tan, of radians and of half turns. */
#include "pair.h"

/* |x| = quadrant * pi/2 + rest, modulo 2 pi, with |rest| at most a little over pi/4. */
typedef struct {
    Pair rest;
    uint quadrant;
} Angle;

/* The fraction of 2/pi behind a word of zeros. A chain of selects is cheaper than a table in RAM. */
HELPER uint two_over_pi_word(uint index)
{
    const uint words[] = {0,          0xa2f9836e, 0x4e441529, 0xfc2757d1,
                          0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};
    uint word = 0;
    EACH_LANE (i, 8)
        word = pick(index == (uint)i, words[i], word);
    return word;
}

/* Payne and Hanek's reduction: only the 96 bits of 2/pi that bear on a * 2/pi modulo 4 are multiplied. */
HELPER Angle reduce_large(float a)
{
    uint first_bit = (uint)biased_exponent(a) - 120, shift = first_bit & 31;
    uint first = first_bit >> 5 & 7, window[3];
    __builtin_assume(first <= 4);
    EACH_LANE (i, 3) {
        uint next = two_over_pi_word(first + i + 1);
        window[i] = two_over_pi_word(first + i) << shift | next >> 1 >> (31 - shift);
    }
    uint factor = significand(a);
    ulong turns = ((ulong)window[0] << 32 | window[1]) * factor + mul_hi(window[2], factor);

    long fraction = as_long(turns << 2);
    ulong size = abs(fraction);
    uint zeros = (uint)clz(size | 1);
    uint leading = (uint)(size << zeros >> 32);
    Pair quarters = {__vc4_itof(leading >> 8), __vc4_itof(leading & 0xff) * 0x1p-8f};
    Pair rest = normalized(pair_multiply(pair_scale(quarters, power_of_two(-24 - (int)zeros)), PAIR_HALF_PI));
    return (Angle){flip_sign(rest, (uint)(fraction >> 32) & SIGN_BIT), (uint)((turns + (1ul << 61)) >> 62)};
}

/* Cody and Waite's reduction. The first three parts of pi/2 are short enough for exact products up to
 * 2^12, and the first two end at 2^-24, so that only the third step can round. */
HELPER Angle reduce_radians(float x)
{
    float a = pick(strict(), magnitude(x), __vc4_fminabs(x, 0x1p20f));
    int quadrant = __vc4_ftoi(a * M_2_PI_F + 0.5f);
    float steps = __vc4_itof(quadrant);
    float rest = ((a - steps * 0x1.922p+0f) + steps * 0x1.2cp-18f) - steps * 0x1.11p-26f;
    Angle angle = {{rest, steps * -0x1.68c234p-39f}, quadrant};
    if (RARELY(strict() & above(a, 0x1p12f)))
        angle = reduce_large(a);
    return angle;
}

/* Every float from 2^24 up is a whole number of turns. */
HELPER Angle reduce_half_turns(float x)
{
    float a = __vc4_fminabs(x, 0x1p24f);
    int quadrant = __vc4_ftoi(2 * a + 0.5f);
    return (Angle){pair(times_constant(a - 0.5f * __vc4_itof(quadrant), PAIR_PI)), quadrant};
}

HELPER Pair sine_near_zero(Pair rest)
{
    float r = rest.hi, square = r * r;
    return (Pair){r, r * square * POLYNOMIAL(square, -0x1.555544p-3f, 0x1.1106e2p-7f, -0x1.992aacp-13f) +
                         rest.lo};
}

HELPER Pair cosine_near_zero(Pair rest)
{
    float square = rest.hi * rest.hi;
    return (Pair){1, square * POLYNOMIAL(square, -0.5f, 0x1.55554ap-5f, -0x1.6c0c26p-10f, 0x1.99e71cp-16f)};
}

HELPER float sine(Angle angle, uint sign)
{
    float even = pair_value(sine_near_zero(angle.rest)), odd = pair_value(cosine_near_zero(angle.rest));
    return flip_sign(pick(angle.quadrant & 1, odd, even), (angle.quadrant << 30 ^ sign) & SIGN_BIT);
}

HELPER float cosine(Angle angle)
{
    return sine((Angle){angle.rest, angle.quadrant + 1}, 0);
}

/* The rest must be at least 2^-60 in size. */
HELPER float tangent(Angle angle, uint sign)
{
    Pair sin = normalized(sine_near_zero(angle.rest)), cos = normalized(cosine_near_zero(angle.rest));
    bool odd = angle.quadrant & 1;
    float ratio = nearest(pair_divide(pick(odd, cos, sin), pick(odd, sin, cos)));
    return flip_sign(ratio, (angle.quadrant << 31 ^ sign) & SIGN_BIT);
}

HELPER float nan_unless_finite(float x, float result)
{
    return pick(is_infinite_or_nan(x), NAN, result);
}

BUILTIN float sin(float x)
{
    return nan_unless_finite(x, sine(reduce_radians(x), as_uint(x)));
}

BUILTIN float cos(float x)
{
    return nan_unless_finite(x, cosine(reduce_radians(x)));
}

BUILTIN float sincos(float x, float *cos_x)
{
    Angle angle = reduce_radians(x);
    *cos_x = nan_unless_finite(x, cosine(angle));
    return nan_unless_finite(x, sine(angle, as_uint(x)));
}

BUILTIN float tan(float x)
{
    return nan_unless_finite(x, keep_tiny_or_nan(x, tangent(reduce_radians(x), as_uint(x))));
}

BUILTIN float half_sin(float x)
{
    return sin(x);
}

BUILTIN float half_cos(float x)
{
    return cos(x);
}

BUILTIN float half_tan(float x)
{
    return tan(x);
}

/* The specification fixes the signs of the zeros and poles of these three. */
BUILTIN float sinpi(float x)
{
    float result = sine(reduce_half_turns(x), as_uint(x));
    return nan_unless_finite(x, pick(is_zero(result), as_float(sign_bit(x)), result));
}

BUILTIN float cospi(float x)
{
    float result = cosine(reduce_half_turns(x));
    return nan_unless_finite(x, pick(is_zero(result), 0.0f, result));
}

BUILTIN float tanpi(float x)
{
    Angle angle = reduce_half_turns(x);
    float rest = angle.rest.hi;
    float on_axis = flip_sign(pick(angle.quadrant & 1, INFINITY, rest), angle.quadrant << 30 & SIGN_BIT);
    float result = pick(above(0x1p-60f, magnitude(rest)), on_axis, tangent(angle, 0));
    return nan_unless_finite(x, flip_sign(result, sign_bit(x)));
}
