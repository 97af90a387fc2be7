/* IEEE doubles in software, for SPIR and SPIR-V modules that hold them. A double is its 64 bits. Results
 * are rounded to nearest, ties to even, with denormals. */
#include "wide_float.h"

#define DOUBLE_SIGN (1ul << 63)
#define DOUBLE_INFINITY (0x7fful << 52)
#define DOUBLE_NAN (0xffful << 51)

typedef struct {
    int fraction_bits, bias;
} Format;

#define SINGLE ((Format){23, 127})
#define DOUBLE ((Format){52, 1023})

HELPER ulong size_of(ulong x)
{
    return x & ~DOUBLE_SIGN;
}

HELPER uint sign_of(ulong x)
{
    return (uint)(x >> 32) & SIGN_BIT;
}

HELPER bool is_special(ulong x)
{
    return ((uint)(x >> 52) & 0x7ff) == 0x7ff;
}

HELPER bool has_nan(ulong a, ulong b)
{
    return max(size_of(a), size_of(b)) > DOUBLE_INFINITY;
}

HELPER Wide unpack(ulong size, uint sign, Format format)
{
    int exponent = max((int)(size >> format.fraction_bits), 1);
    ulong digits = size - ((ulong)(exponent - 1) << format.fraction_bits);
    return (Wide){digits, exponent - format.bias - format.fraction_bits, sign};
}

HELPER Wide unpack(ulong x, int top_bit)
{
    return aligned_at(unpack(size_of(x), sign_of(x), DOUBLE), top_bit);
}

/* The bits but for the sign. The hidden bit, and a carry from rounding, add to the exponent. */
HELPER ulong round_size(Wide x, Format format)
{
    x = aligned_at(x, 62);
    int exponent = x.exponent + 62 + format.bias, dropped = 62 - format.fraction_bits;
    ulong digits = shift_right_sticky(x.digits, max(1 - exponent, 0));
    ulong kept = (digits + (1ul << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    ulong infinity = (ulong)(2 * format.bias + 1) << format.fraction_bits;
    ulong finite = ((ulong)max(exponent - 1, 0) << format.fraction_bits) + kept;
    return pick(exponent > 2 * format.bias, infinity, finite);
}

HELPER ulong pack(Wide x)
{
    return round_size(x, DOUBLE) | (ulong)x.sign << 32;
}

OPERATION ulong __vc4_dadd(ulong a, ulong b)
{
    if (RARELY(is_special(a) | is_special(b)))
        return pick(has_nan(a, b) | ((a ^ b) == DOUBLE_SIGN), DOUBLE_NAN, pick(is_special(a), a, b));

    /* A denormal need not be normalized: whatever it is added to has at least its exponent. */
    Wide x = unpack(size_of(a), sign_of(a), DOUBLE), y = unpack(size_of(b), sign_of(b), DOUBLE);
    return pack(wide_add((Wide){x.digits << 9, x.exponent - 9, x.sign},
                         (Wide){y.digits << 9, y.exponent - 9, y.sign}));
}

OPERATION ulong __vc4_dmul(ulong a, ulong b)
{
    if (RARELY(is_special(a) | is_special(b))) {
        bool undefined = has_nan(a, b) | (size_of(a) == 0) | (size_of(b) == 0);
        return pick(undefined, DOUBLE_NAN, DOUBLE_INFINITY | ((a ^ b) & DOUBLE_SIGN));
    }
    Wide x = unpack(a, 63), y = unpack(b, 62);
    ulong digits = mul_hi(x.digits, y.digits) | (x.digits * y.digits != 0);
    return pack((Wide){digits, x.exponent + y.exponent + 64, x.sign ^ y.sign});
}

/* Long division in four digits of 14 bits, each estimated in floats and at most one too small. */
OPERATION ulong __vc4_ddiv(ulong a, ulong b)
{
    if (RARELY(is_special(a) | is_special(b) | (size_of(b) == 0))) {
        bool undefined = has_nan(a, b) | (size_of(a) == size_of(b));
        return pick(undefined, DOUBLE_NAN,
                    pick(is_special(b), 0ul, DOUBLE_INFINITY) | ((a ^ b) & DOUBLE_SIGN));
    }
    Wide x = unpack(a, 52), y = unpack(b, 52);
    float reciprocal = reciprocal_from_below(__vc4_itof((int)(y.digits >> 24))) * 0x1p14f;
    ulong rest = x.digits, quotient = 0;
#pragma nounroll
    for (int i = 0; i < 4; i++) {
        uint digit = __vc4_ftoi(__vc4_itof((int)(rest >> 24)) * reciprocal) & 0xffff;
        rest = (rest << 14) - digit * y.digits;
        quotient = (quotient << 14) + (digit + (rest >= y.digits));
        rest = min(rest, rest - y.digits);
    }
    return pack((Wide){quotient | (rest != 0), x.exponent - y.exponent - 56, x.sign ^ y.sign});
}

/* Digit by digit, one bit a step. */
OPERATION ulong __vc4_dsqrt(ulong a)
{
    if (RARELY(a - 1 >= DOUBLE_INFINITY - 1))
        return pick((size_of(a) == 0) | (a == DOUBLE_INFINITY), a, DOUBLE_NAN);

    Wide x = unpack(a, 54);
    ulong rest = x.digits << (x.exponent & 1), twice_root = 0;
#pragma nounroll
    for (ulong bit = 1ul << 54; bit != 0; bit >>= 1) {
        ulong trial = twice_root + bit;
        twice_root = pick(rest >= trial, trial + bit, twice_root);
        rest = pick(rest >= trial, rest - trial, rest) << 1;
    }
    return pack((Wide){twice_root | (rest != 0), (x.exponent >> 1) - 28, 0});
}

/* -1, 0 or 1 as a is below, at or above b; 2 if they are unordered. */
OPERATION int __vc4_dcmp(ulong a, ulong b)
{
    long x = as_long(pick(as_long(a) < 0, -size_of(a), a)), y = as_long(pick(as_long(b) < 0, -size_of(b), b));
    return pick(has_nan(a, b), 2, pick(x < y, -1, (int)(x != y)));
}

OPERATION ulong __vc4_f32_to_f64(float x)
{
    Wide wide = aligned_at(unpack(magnitude_bits(x), 0, SINGLE), 52);
    ulong finite = ((ulong)max(wide.exponent + 52 + 1022, 0) << 52) + wide.digits;
    ulong size = pick(magnitude_bits(x) >= EXPONENT_BITS, finite | DOUBLE_INFINITY, finite);
    return size | (ulong)sign_bit(x) << 32;
}

OPERATION float __vc4_f64_to_f32(ulong x)
{
    uint size = (uint)round_size(unpack(size_of(x), 0, DOUBLE), SINGLE);
    return pick(has_nan(x, x), NAN, as_float(size | sign_of(x)));
}

HELPER ulong from_integer(ulong size, uint sign)
{
    int excess = (int)(size >> 63);
    return pack((Wide){shift_right_sticky(size, excess), excess, sign});
}

OPERATION ulong __vc4_u64_to_f64(ulong n)
{
    return from_integer(n, 0);
}

OPERATION ulong __vc4_s64_to_f64(long n)
{
    return from_integer(abs(n), sign_of(n));
}

OPERATION ulong __vc4_f64_to_u64(ulong x)
{
    int exponent = (int)(size_of(x) >> 52) - 1023;
    return pick(exponent < 0, 0ul, (x << 11 | DOUBLE_SIGN) >> (63 - exponent));
}

OPERATION long __vc4_f64_to_s64(ulong x)
{
    ulong size = __vc4_f64_to_u64(x);
    return as_long(pick(sign_of(x) != 0, -size, size));
}
