/* Functions of a float's sign, exponent and fraction. */
#include "floats.h"

BUILTIN float fabs(float x)
{
    return __builtin_fabsf(x);
}

BUILTIN float copysign(float x, float y)
{
    return flip_sign(magnitude(x), sign_bit(y));
}

BUILTIN float nan(uint code)
{
    return as_float(0x7fc00000u | code);
}

BUILTIN float frexp(float x, int *exponent)
{
    bool special = is_zero(x) | is_infinite_or_nan(x);
    *exponent = pick(special, 0, biased_exponent(x) - 126);
    float fraction = as_float((as_uint(x) & ~EXPONENT_BITS) | as_uint(0.5f));
    return pick(is_zero(x), as_float(sign_bit(x)), pick(special, x, fraction));
}

BUILTIN float ldexp(float x, int n)
{
    int exponent = biased_exponent(x) + clamp(n, -256, 256);
    uint bits = min((uint)exponent << 23 | (as_uint(x) & FRACTION_BITS), EXPONENT_BITS);
    bits = pick(is_zero(x) | (exponent <= 0), 0u, bits);
    return pick(is_infinite_or_nan(x), x, as_float(bits | sign_bit(x)));
}

BUILTIN int ilogb(float x)
{
    return pick(is_zero(x), FP_ILOGB0, pick(is_infinite_or_nan(x), FP_ILOGBNAN, biased_exponent(x) - 127));
}

BUILTIN float logb(float x)
{
    float exponent = __vc4_itof(biased_exponent(x) - 127);
    return pick(is_zero(x), -INFINITY, pick(is_infinite_or_nan(x), magnitude(x), exponent));
}

/* Floats in order, as integers, with both zeros at 0. */
HELPER int rank(float x)
{
    return pick(as_int(x) < 0, -as_int(magnitude(x)), as_int(x));
}

/* Steps through the denormals too. */
BUILTIN float nextafter(float x, float y)
{
    bool outward = (rank(y) > rank(x)) == (as_int(x) >= 0);
    uint bits = pick(rank(x) == 0, sign_bit(y) | 1, as_uint(x) + pick(outward, 1u, -1u));
    return keep_either_nan(x, y, pick(rank(x) == rank(y), y, as_float(bits)));
}
