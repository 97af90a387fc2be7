/* Powers, as an exponential of y log |x|, with the exponent held in a pair. */
#include "exp2.h"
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

/* log2(x) to about 28 bits, with 12 in `hi`. This is pair_log, pared down to what pow needs. */
HELPER Pair short_log2(float x)
{
    int exponent = nearest_exponent(x);
    float f = without_exponent(x, exponent) - 1, whole = __vc4_itof(exponent);
    float reciprocal = refined_reciprocal(f + 2), ratio = head(f * reciprocal);
    float ratio_low = (((f - 2 * ratio) - ratio * head(f)) - ratio * (f - head(f))) * reciprocal;
    float s = ratio + ratio_low, square = s * s;

    /* 2 / ln 2 in two parts, of which the first has 12 bits. */
    float lead = ratio * 0x1.716p+1f, rest = ratio * -0x1.7135a8p-12f + ratio_low * (2 * M_LOG2E_F);
    float series = square * s * POLYNOMIAL(square, 0x1.ec70dap-1f, 0x1.274c9ap-1f, 0x1.b940fep-2f);
    float hi = head((whole + lead) + series);
    return (Pair){hi, (((whole - hi) + lead) + series) + rest};
}

/* Past 2^32 every power of anything but 1 is out of range already. */
HELPER float power_of_magnitude(float x, float y)
{
    y = limit(y, -0x1p32f, 0x1p32f);
    if (!strict())
        return exp2(y * log2(magnitude(x)));
    Pair logarithm = short_log2(magnitude(x));
    Pair product = {head(y) * logarithm.hi, (y - head(y)) * logarithm.hi + y * logarithm.lo};
    Steps steps = whole_steps(limit(pair_value(product), -127, 128));
    return exp2_of_fraction((product.hi - steps.whole) + product.lo) * steps.power;
}

/* Mends |x|^y where x is zero, negative, infinite or NaN. */
HELPER float finish_power(float x, float power, bool negative_y, bool odd_y, bool takes_negative)
{
    bool extreme = is_zero(x) | is_infinite(x);
    power = pick(extreme, pick(is_zero(x) == negative_y, INFINITY, 0.0f), power);
    bool undefined = is_nan(x) | (!extreme & (as_int(x) < 0) & !takes_negative);
    return pick(undefined, NAN, flip_sign(power, pick(odd_y, sign_bit(x), 0u)));
}

enum { SMALL_POWERS = 8 };

/* Such exponents are mostly constants, and then a product or two is all that is left of a call. */
HELPER float small_power(float x, uint n)
{
    float a = magnitude(x), square = x * x, fourth = square * square;
    float power = pick(n & 1, a, 1.0f) * pick(n & 2, square, 1.0f) * pick(n & 4, fourth, 1.0f);
    return pick(n == 0, 1.0f, keep_nan(x, flip_sign(power, n << 31 & as_uint(x))));
}

BUILTIN float pow(float x, float y)
{
    int n = (int)as_float(min(as_uint(y), as_uint(SMALL_POWERS - 1.0f)));
    if (as_uint((float)n) == as_uint(y))
        return small_power(x, n);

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
    if ((uint)n < SMALL_POWERS)
        return small_power(x, n);

    float power = pair_exp(pair_multiply(pair_log(magnitude(x)), pair_of_int(n)));
    if (RARELY(!is_positive_normal(x)))
        power = finish_power(x, power, n < 0, n & 1, true);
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
