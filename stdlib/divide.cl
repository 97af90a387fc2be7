/* Float division. The work is done on significands, and the exponents are multiplied in afterwards, which
 * also gives the right zeros and infinities. Whatever depends on the divisor alone can leave a loop. */
#include "floats.h"

/* x's sign and fraction, scaled to between 2 and 4. */
HELPER float divisor_significand(float x)
{
    return as_float((as_uint(x) | EXPONENT_BITS) ^ as_uint(1.0f));
}

/* If the quotient is representable then it or the divisor fits in 12 bits. So either the first guess,
 * rounded to 12 bits, is the quotient, or its product with the divisor is exact. The correction is then
 * good to a third of a unit, and the bias keeps it on the side that truncation takes back. */
OPERATION float __vc4_fdiv(float a, float b)
{
    float dividend = as_float((as_uint(a) ^ as_uint(binade(a))) | as_uint(1.0f));
    float divisor = divisor_significand(b), reciprocal = __vc4_recip(divisor);
    float guess = round_to_bits(dividend * reciprocal, 12);
    float correction = (dividend - guess * divisor) * reciprocal + guess * 3.6e-8f;

    /* With the larger factor first, the product leaves the range only if the result does. */
    float larger = __vc4_fmax(binade(a), inverse_binade(b)),
          smaller = __vc4_fmin(binade(a), inverse_binade(b));
    float quotient = (guess + correction) * larger * smaller;
    bool zero_times_infinity = strict() & (as_uint(larger) - as_uint(smaller) == EXPONENT_BITS);
    return keep_either_nan(a, b, pick(zero_times_infinity, NAN, quotient));
}

/* For a constant b, all but the product and the mask folds away. With the reciprocal rounded up, a
 * representable quotient comes out exact or one unit high. Its last bit is 0 unless b is a power of two, so
 * clearing that bit mends it; a reciprocal that is within 2^-24 needs no mending. */
OPERATION float __vc4_fdiv_constant(float a, float b)
{
    if (is_zero(b) || biased_exponent(b) > 252)
        return __vc4_fdiv(a, b);
    uint digits = (uint)(((1ul << 47) + significand(b) - 1) / significand(b));
    uint excess = digits * significand(b);
    float reciprocal = as_float(((uint)(252 - biased_exponent(b)) << 23) + digits + sign_bit(b));
    uint mask = pick(excess < 1u << 23, ~0u, ~1u);
    return keep_nan(a, as_float(as_uint(a * reciprocal) & mask));
}

/* Newton's step falls short by up to 10^-8; the bias makes that up, so that powers of two are exact. */
OPERATION float __vc4_frecip(float x)
{
    float divisor = divisor_significand(x), estimate = __vc4_recip(divisor);
    float correction = estimate * (1 - divisor * estimate) + estimate * 0x1p-26f;
    return keep_nan(x, (estimate + correction) * inverse_binade(x));
}

OPERATION float __vc4_fdiv_fast(float a, float b)
{
    return a * refined_reciprocal(flushed(b));
}

BUILTIN float half_divide(float a, float b)
{
    return __vc4_fdiv(a, b);
}

BUILTIN float half_recip(float x)
{
    return __vc4_frecip(x);
}
