/* Exact remainders, by long division of the significands, 16 bits at a time. */
#include "floats.h"

typedef struct {
    float rest;
    uint quotient; /* its low 32 bits */
} Division;

HELPER Division divide_magnitudes(float x, float y)
{
    uint rest = significand(x), divisor = significand(y), quotient = 0;
    float reciprocal = reciprocal_from_below(__vc4_itof(divisor));
    int distance = biased_exponent(x) - biased_exponent(y), left = max(distance, 0);
#pragma nounroll
    do {
        int bits = min(left, 16);
        uint digit = __vc4_ftoi(__vc4_itof(rest) * power_of_two(bits) * reciprocal);
        rest = (rest << bits) - __vc4_mul24(digit, divisor);
        quotient = (quotient << bits) + digit + (rest >= divisor);
        rest = min(rest, rest - divisor);
        left -= bits;
    } while (left > 0);

    float scaled = __vc4_itof(rest) * 0x1p-23f * binade(y);
    return (Division){pick(is_zero(x), 0.0f, pick(distance < 0, magnitude(x), scaled)),
                      pick(distance < 0, 0u, quotient)};
}

HELPER bool has_no_remainder(float x, float y)
{
    return is_infinite_or_nan(x) | is_nan(y) | is_zero(y);
}

BUILTIN float fmod(float x, float y)
{
    return pick(has_no_remainder(x, y), NAN, flip_sign(divide_magnitudes(x, y).rest, sign_bit(x)));
}

BUILTIN float remquo(float x, float y, int *quotient)
{
    Division division = divide_magnitudes(x, y);
    float to_next = magnitude(y) - division.rest;
    bool tie = as_uint(to_next) == as_uint(division.rest);
    bool up = above(division.rest, to_next) | (tie & division.quotient);

    int low_bits = pick(has_no_remainder(x, y), 0u, (division.quotient + up) & 0x7f);
    *quotient = pick(sign_bit(x) != sign_bit(y), -low_bits, low_bits);
    float rest = pick(up, flip_sign(to_next, SIGN_BIT), division.rest);
    return pick(has_no_remainder(x, y), NAN, flip_sign(rest, sign_bit(x)));
}

BUILTIN float remainder(float x, float y)
{
    int quotient;
    return remquo(x, y, &quotient);
}
