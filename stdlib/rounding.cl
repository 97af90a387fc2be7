/* Rounding to whole numbers. */
#include "pair.h"

/* From 2^23 up every float is whole. Infinity and NaN also stay as they are. */
HELPER float unless_whole(float x, float rounded)
{
    return pick(magnitude_bits(x) < as_uint(0x1p23f), rounded, x);
}

HELPER float with_sign_of(float x, float rounded)
{
    return as_float(as_uint(rounded) | sign_bit(x));
}

HELPER float chop(float x)
{
    return __vc4_itof(__vc4_ftoi(x));
}

BUILTIN float trunc(float x)
{
    return unless_whole(x, with_sign_of(x, chop(x)));
}

BUILTIN float floor(float x)
{
    float chopped = chop(x), rounded = pick(above(chopped, x), chopped - 1, chopped);
    return unless_whole(x, pick(lacks_fact(x, VC4_NEVER_TINY), with_sign_of(x, rounded), rounded));
}

BUILTIN float ceil(float x)
{
    float chopped = chop(x);
    return unless_whole(x, with_sign_of(x, pick(above(x, chopped), chopped + 1, chopped)));
}

/* The addition truncates, so it never carries 0.49999997 up to 1. */
BUILTIN float round(float x)
{
    return unless_whole(x, with_sign_of(x, chop(__vc4_fminabs(x, 0x1p23f) + 0.5f)));
}

BUILTIN float rint(float x)
{
    return unless_whole(x, with_sign_of(x, chop(magnitude(x) + half_toward_even(x))));
}

BUILTIN float fract(float x, float *whole)
{
    *whole = floor(x);
    float part = __vc4_fmin(nearest((Pair){-*whole, x}), 0x1.fffffep-1f);
    return keep_nan(x, pick(is_infinite(x) | (magnitude_bits(x) == 0), as_float(sign_bit(x)), part));
}

BUILTIN float modf(float x, float *whole)
{
    *whole = trunc(x);
    return keep_nan(x, with_sign_of(x, pick(is_infinite(x), 0.0f, x - *whole)));
}
