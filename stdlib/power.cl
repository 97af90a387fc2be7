/* Powers, as e^(y log |x|) with the exponent held in a pair. */
#include "pair.h"

HELPER bool is_positive_normal(float x)
{
    return as_uint(x) - HIDDEN_BIT < EXPONENT_BITS - HIDDEN_BIT;
}

HELPER Pair pair_of_int(int n)
{
    n = max(n, -INT_MAX);
    float hi = __vc4_itof(n);
    return (Pair){hi, __vc4_itof(n - __vc4_ftoi(hi))};
}

/* Past 2^32 every power of anything but 1 is out of range already. */
HELPER float power_of_magnitude(float x, float y)
{
    float bounded = limit(y, -0x1p32f, 0x1p32f);
    if (!strict())
        return exp2(bounded * log2(magnitude(x)));
    return pair_exp(pair_multiply(pair_log(magnitude(x)), pair(bounded)));
}

/* Mends |x|^y where x is zero, negative, infinite or NaN. */
HELPER float finish_power(float x, float power, bool negative_y, bool odd_y, bool takes_negative)
{
    bool extreme = is_zero(x) | is_infinite(x);
    power = pick(extreme, pick(is_zero(x) == negative_y, INFINITY, 0.0f), power);
    bool undefined = is_nan(x) | (!extreme & (as_int(x) < 0) & !takes_negative);
    return pick(undefined, NAN, flip_sign(power, pick(odd_y, sign_bit(x), 0u)));
}

/* n is 2, 3, 4 or 6. Such exponents are mostly constants, and then this is all that is left of a call. */
HELPER float small_power(float x, int n)
{
    float square = x * x, fourth = square * square;
    float cube = flip_sign(square * magnitude(x), sign_bit(x));
    return keep_nan(x, pick(n < 4, pick(n == 2, square, cube), pick(n == 4, fourth, fourth * square)));
}

BUILTIN float pow(float x, float y)
{
    if ((as_uint(y) & ~0x00c00000u) == as_uint(2.0f))
        return small_power(x, (int)y);

    float power = power_of_magnitude(x, y);
    if (RARELY(!is_positive_normal(x) | is_nan(y))) {
        float size = __vc4_fminabs(y, 0x1p24f);
        int whole = __vc4_ftoi(size);
        bool integer = as_uint(__vc4_itof(whole)) == as_uint(size);
        power = finish_power(x, power, as_int(y) < 0, integer & whole, integer);
        power = pick(is_zero(y) | (as_uint(x) == as_uint(1.0f)), 1.0f, keep_nan(y, power));
    }
    return power;
}

BUILTIN float powr(float x, float y)
{
    float power = power_of_magnitude(x, y);
    if (RARELY(!is_positive_normal(x) | is_infinite_or_nan(y))) {
        bool extreme = is_zero(x) | is_infinite(x);
        bool undefined = (extreme & is_zero(y)) | (as_uint(x) == as_uint(1.0f)) | is_nan(y);
        power = finish_power(x, power, as_int(y) < 0, false, false);
        power = pick(undefined | (as_uint(x) == as_uint(-INFINITY)), NAN, power);
    }
    return power;
}

BUILTIN float half_powr(float x, float y)
{
    return powr(x, y);
}

BUILTIN float pown(float x, int n)
{
    if ((uint)n - 2 <= 2)
        return small_power(x, n);

    float power = pair_exp(pair_multiply(pair_log(magnitude(x)), pair_of_int(n)));
    if (RARELY(!is_positive_normal(x)))
        power = pick(n == 0, 1.0f, finish_power(x, power, n < 0, n & 1, true));
    return power;
}

BUILTIN float rootn(float x, int n)
{
    float root = pair_exp(pair_divide(pair_log(magnitude(x)), pair_of_int(n)));
    if (RARELY(!is_positive_normal(x) | (n == 0))) {
        bool undefined = (n == 0) | (!(n & 1) & (as_uint(x) == as_uint(-INFINITY)));
        root = pick(undefined, NAN, finish_power(x, root, n < 0, n & 1, n & 1));
    }
    return root;
}
