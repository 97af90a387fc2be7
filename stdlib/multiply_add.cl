/* mad is the QPU's two operations. fma rounds once, toward zero like the rest of the device's arithmetic. */
#include "pair.h"
#include "wide_float.h"

BUILTIN float mad(float a, float b, float c)
{
    return a * b + c;
}

HELPER Wide exact_product(float a, float b)
{
    bool zero = is_zero(a) | is_zero(b);
    ulong digits = (ulong)significand(a) * significand(b) << 14;
    int exponent = biased_exponent(a) + biased_exponent(b) - 2 * 150 - 14;
    return (Wide){pick(zero, 0ul, digits), pick(zero, ZERO_EXPONENT, exponent), sign_bit(a) ^ sign_bit(b)};
}

HELPER float truncated(Wide x)
{
    x = aligned_at(x, 63);
    int exponent = x.exponent + 63 + 127;
    uint bits = (uint)min(exponent, 255) << 23 | ((uint)(x.digits >> 40) & FRACTION_BITS);
    return as_float(pick(exponent > 0, min(bits, EXPONENT_BITS), 0u) | x.sign);
}

HELPER float fma_of_infinity_or_nan(float a, float b, float c)
{
    bool infinite_product = is_infinite(a) | is_infinite(b);
    float product = flip_sign(INFINITY, sign_bit(a) ^ sign_bit(b));
    bool clash = is_zero(a) | is_zero(b) | (as_uint(c) == (as_uint(product) ^ SIGN_BIT));
    bool undefined = either_is_nan(a, b) | is_nan(c) | (infinite_product & clash);
    return pick(undefined, NAN, pick(infinite_product, product, c));
}

/* Finds what the product and the sum each drop, exactly, and adds both back. The last two additions
 * truncate, but never across a float. Nothing may overflow, and no part of the product may underflow. */
HELPER float fma_in_range(float a, float b, float c)
{
    float product = a * b, a_tail = a - head(a), b_tail = b - head(b);
    float product_lost =
        (((head(a) * head(b) - product) + head(a) * b_tail) + a_tail * head(b)) + a_tail * b_tail;
    bool c_leads = magnitude_bits(c) > magnitude_bits(product);
    Pair sum = ordered_sum(pick(c_leads, c, product), pick(c_leads, product, c));
    return sum.hi + (sum.lo + product_lost);
}

BUILTIN float fma(float a, float b, float c)
{
    if (!strict())
        return mad(a, b, c);

    /* Less one, a zero factor wraps around to be large. With -0 for c, the result could be -0. */
    float largest = __vc4_fmaxabs(__vc4_fmaxabs(a, b), c), result = fma_in_range(a, b, c);
    bool tiny = as_uint(__vc4_fminabs(a, b)) - 1 < as_uint(0x1p-39f);
    if (RARELY(tiny | above(largest, 0x1p62f) | (as_uint(c) == SIGN_BIT))) {
        result = truncated(wide_add(exact_product(a, b), exact_product(c, 1)));
        result = pick(is_infinite_or_nan(largest), fma_of_infinity_or_nan(a, b, c), result);
    }
    return result;
}
