/* The common functions, and the maths functions that only compare. */
#include "pair.h"

/* The QPU orders NaNs beyond the infinities, by their sign, so only one sign of NaN can win wrongly. */
BUILTIN float fmax(float a, float b)
{
    float larger = __vc4_fmax(a, b);
    bool possible = lacks_fact(a, VC4_NEVER_NAN) | lacks_fact(b, VC4_NEVER_NAN);
    return pick(possible & above(larger, INFINITY), __vc4_fmin(a, b), larger);
}

BUILTIN float fmin(float a, float b)
{
    float smaller = __vc4_fmin(a, b);
    bool possible = lacks_fact(a, VC4_NEVER_NAN) | lacks_fact(b, VC4_NEVER_NAN);
    return pick(possible & above(-INFINITY, smaller), __vc4_fmax(a, b), smaller);
}

/* These two are undefined for NaN. */
BUILTIN float max(float a, float b)
{
    return __vc4_fmax(a, b);
}

BUILTIN float min(float a, float b)
{
    return __vc4_fmin(a, b);
}

BUILTIN float clamp(float x, float low, float high)
{
    bool odd_bounds = lacks_fact(low, VC4_NEVER_NAN) | lacks_fact(high, VC4_NEVER_NAN);
    float number = pick(lacks_fact(x, VC4_NEVER_NAN) & above(x, INFINITY), low, x);
    return pick(odd_bounds, fmin(fmax(x, low), high), limit(number, low, high));
}

BUILTIN float maxmag(float x, float y)
{
    bool undecided = either_is_nan(x, y) | (magnitude_bits(x) == magnitude_bits(y));
    return pick(undecided, fmax(x, y), pick(magnitude_bits(x) > magnitude_bits(y), x, y));
}

BUILTIN float minmag(float x, float y)
{
    return pick(magnitude_bits(x) == magnitude_bits(y), fmin(x, y),
                pick(magnitude_bits(x) < magnitude_bits(y), x, y));
}

BUILTIN float fdim(float x, float y)
{
    return keep_either_nan(x, y, pick(above(x, y), x - y, 0.0f));
}

BUILTIN float degrees(float radians)
{
    return keep_nan(radians, times_constant(radians, (Pair){0x1.ca5dc2p+5f, -0x1.670f82p-21f}));
}

BUILTIN float radians(float degrees)
{
    return keep_nan(degrees, times_constant(degrees, (Pair){0x1.1df46ap-6f, 0x1.294e9cp-33f}));
}

BUILTIN float mix(float x, float y, float share)
{
    return keep_either_nan(x, y, keep_nan(share, x + (y - x) * share));
}

BUILTIN float step(float edge, float x)
{
    return pick(x < edge, 0.0f, 1.0f);
}

BUILTIN float smoothstep(float low, float high, float x)
{
    float t = limit(__vc4_fdiv(x - low, high - low), 0, 1);
    return t * t * (3 - 2 * t);
}

BUILTIN float sign(float x)
{
    return pick(is_nan(x), 0.0f, flip_sign(pick(is_zero(x), 0.0f, 1.0f), sign_bit(x)));
}
