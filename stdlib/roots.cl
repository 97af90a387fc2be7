/* Square and cube roots. One that is representable comes out exact. */
#include "pair.h"

/* Given that x is zero or denormal, a zero of its sign, from the mul ALU. */
HELPER uint signed_zero(float x)
{
    return __vc4_v8min(as_uint(x), SIGN_BIT);
}

HELPER bool is_positive_infinity(float x)
{
    return strict() & (as_uint(x) == EXPONENT_BITS);
}

/* +0 needs no help: its rsqrt is infinite, and zero wins a product. */
HELPER bool needs_zero_fixed(float x)
{
    return lacks_fact(x, VC4_NEVER_TINY) & is_zero(x);
}

/* Under relaxed maths nothing is mended afterwards. */
HELPER float radicand(float x)
{
    return pick(strict(), x, flushed(x));
}

HELPER float finish_sqrt(float x, float root)
{
    return pick(needs_zero_fixed(x), as_float(signed_zero(x)), on_positive_axis(x, root));
}

HELPER float finish_rsqrt(float x, float inverse)
{
    inverse = pick(is_negative_or_nan(x), NAN, pick(is_positive_infinity(x), 0.0f, inverse));
    return pick(needs_zero_fixed(x), as_float(signed_zero(x) | EXPONENT_BITS), inverse);
}

BUILTIN float sqrt(float x)
{
    return finish_sqrt(x, finite_sqrt(radicand(x)));
}

BUILTIN float rsqrt(float x)
{
    return finish_rsqrt(x, finite_rsqrt(radicand(x)));
}

BUILTIN float half_sqrt(float x)
{
    return finish_sqrt(x, x * __vc4_rsqrt(radicand(x)));
}

BUILTIN float half_rsqrt(float x)
{
    return finish_rsqrt(x, __vc4_rsqrt(radicand(x)));
}

/* A guess of 8 bits has an exact cube; the series of (1 + u)^(1/3) does the rest. */
BUILTIN float cbrt(float x)
{
    int third = (int)(__vc4_mul24(biased_exponent(x) + 2, 21846) >> 16) - 43;
    float reduced = without_exponent(magnitude(x), 3 * third);
    float guess = round_to_bits(__vc4_exp2(__vc4_log2(reduced) * (1.0f / 3)), 8),
          cube = guess * guess * guess;
    float u = (reduced - cube) * refined_reciprocal(cube);
    float root = nearest((Pair){guess, guess * u * POLYNOMIAL(u, 1.0f / 3, -1.0f / 9, 5.0f / 81)});
    root = pick(is_zero(x), 0.0f, root * power_of_two(third));
    return pick(is_infinite_or_nan(x), x, flip_sign(root, sign_bit(x)));
}

BUILTIN float hypot(float x, float y)
{
    float larger = __vc4_fmaxabs(x, y), smaller = __vc4_fminabs(x, y);
    float a = larger * inverse_binade(larger), b = smaller * inverse_binade(larger);
    float length = nearest(pair_sqrt(ordered_sum(a * a, b * b))) * 0.5f * binade(larger);
    return pick(is_infinite(smaller), smaller, pick(is_infinite_or_nan(larger), larger, length));
}
