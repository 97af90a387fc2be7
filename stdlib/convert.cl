/* convert_TYPE, and the casts that the QPU has no instruction for. Without a suffix, a conversion to float
 * rounds toward zero, as the device's arithmetic does. */
#include "rounding_mode.h"

/* The leading 32 bits of an integer, with the lowest set if any further one is, and its bit length. */
HELPER float round_leading(uint leading, int length, bool negative, Rounding mode)
{
    uint bits = ((uint)(length + 125) << 23) + round_kept(leading >> 8, leading << 24, negative, mode);
    return as_float(pick(leading == 0, 0u, bits) | pick(negative, SIGN_BIT, 0u));
}

HELPER float round_size(uint size, bool negative, Rounding mode)
{
    uint zeros = clz(size);
    return round_leading(size << zeros, 32 - zeros, negative, mode);
}

HELPER float round_size(ulong size, bool negative, Rounding mode)
{
    uint zeros = (uint)clz(size);
    ulong aligned = size << zeros;
    return round_leading((uint)(aligned >> 32) | ((uint)aligned != 0), 64 - zeros, negative, mode);
}

OPERATION float __vc4_u32_to_f32(uint n)
{
    return pick(as_int(n) < 0, 2 * __vc4_itof(n >> 1), __vc4_itof(n));
}

OPERATION float __vc4_u64_to_f32(ulong n)
{
    return round_size(n, false, TO_ZERO);
}

OPERATION float __vc4_s64_to_f32(long n)
{
    return round_size(abs(n), n < 0, TO_ZERO);
}

/* The significand, with its hidden bit at bit 31. */
HELPER uint leading_bits(float x)
{
    return as_uint(x) << 8 | SIGN_BIT;
}

OPERATION uint __vc4_f32_to_u32(float x)
{
    return pick(magnitude_bits(x) < as_uint(0x1p31f), (uint)__vc4_ftoi(x), leading_bits(x));
}

OPERATION ulong __vc4_f32_to_u64(float x)
{
    int exponent = biased_exponent(x) - 127;
    return pick(exponent < 0, 0ul, (ulong)leading_bits(x) << 32 >> (63 - exponent));
}

OPERATION long __vc4_f32_to_s64(float x)
{
    ulong size = __vc4_f32_to_u64(x);
    return pick(as_int(x) < 0, -size, size);
}

#define EXACT_TO_FLOAT(T)                     \
    HELPER float to_float(T n, Rounding mode) \
    {                                         \
        return (int)n;                        \
    }
EXACT_TO_FLOAT(char)
EXACT_TO_FLOAT(uchar)
EXACT_TO_FLOAT(short)
EXACT_TO_FLOAT(ushort)

HELPER float to_float(int n, Rounding mode)
{
    return mode == TO_ZERO ? __vc4_itof(n) : round_size(abs(n), n < 0, mode);
}

HELPER float to_float(uint n, Rounding mode)
{
    return mode == TO_ZERO ? __vc4_u32_to_f32(n) : round_size(n, false, mode);
}

HELPER float to_float(long n, Rounding mode)
{
    return round_size(abs(n), n < 0, mode);
}

HELPER float to_float(ulong n, Rounding mode)
{
    return round_size(n, false, mode);
}

HELPER float to_float(float x, Rounding mode)
{
    return x;
}

#define TO_FLOAT(SUFFIX, MODE, FROM)            \
    BUILTIN float convert_float##SUFFIX(FROM x) \
    {                                           \
        return to_float(x, MODE);               \
    }
#define TO_FLOAT_FROM(FROM, S, U) EACH_ROUNDING(TO_FLOAT, TO_ZERO, FROM)
EACH_TYPE(TO_FLOAT_FROM)

/* x must be less than 2^31 in size. `sign` is its sign bit, which may be known better than x is. */
HELPER int round_to_int(float x, uint sign, Rounding mode)
{
    int chopped = __vc4_ftoi(x);
    float back = __vc4_itof(chopped);
    switch (mode) {
    case TO_ZERO: return chopped;
    case UPWARD: return chopped + above(x, back);
    case DOWNWARD: return chopped - above(back, x);
    case TO_EVEN: return __vc4_ftoi(x + flip_sign(half_toward_even(x), sign));
    }
}

HELPER int round_to_int(float x, Rounding mode)
{
    return round_to_int(x, sign_bit(x), mode);
}

/* Floats of 2^31 and up are whole, so they need no rounding. */
HELPER long round_to_long(float x, Rounding mode)
{
    long chopped = __vc4_f32_to_s64(x);
    return mode == TO_ZERO ? chopped
                           : pick(magnitude_bits(x) < as_uint(0x1p31f), (long)round_to_int(x, mode), chopped);
}

#define NARROW_FROM_FLOAT(T, LOW, HIGH)                                                            \
    HELPER T T##_from_float(float x, Rounding mode, bool saturate)                                 \
    {                                                                                              \
        if (!saturate)                                                                             \
            return round_to_int(x, mode);                                                          \
        return pick(is_nan(x), 0, round_to_int(limit(x, LOW, HIGH), LOW ? sign_bit(x) : 0, mode)); \
    }
NARROW_FROM_FLOAT(char, CHAR_MIN, CHAR_MAX)
NARROW_FROM_FLOAT(uchar, 0, UCHAR_MAX)
NARROW_FROM_FLOAT(short, SHRT_MIN, SHRT_MAX)
NARROW_FROM_FLOAT(ushort, 0, USHRT_MAX)

HELPER int int_from_float(float x, Rounding mode, bool saturate)
{
    int beyond = saturate ? pick(is_nan(x), 0, as_int(x) >> 31 ^ INT_MAX) : INT_MIN;
    return pick(magnitude_bits(x) < as_uint(0x1p31f), round_to_int(x, mode), beyond);
}

HELPER uint uint_from_float(float x, Rounding mode, bool saturate)
{
    uint whole = pick(magnitude_bits(x) < as_uint(0x1p31f), (uint)round_to_int(x, mode), leading_bits(x));
    if (!saturate)
        return whole;
    return pick(as_uint(x) > EXPONENT_BITS, 0u, pick(above(0x1p32f, x), whole, UINT_MAX));
}

HELPER long long_from_float(float x, Rounding mode, bool saturate)
{
    long beyond = pick(is_nan(x), 0l, (long)(as_int(x) >> 31) ^ LONG_MAX);
    return pick(saturate & (magnitude_bits(x) >= as_uint(0x1p63f)), beyond, round_to_long(x, mode));
}

HELPER ulong ulong_from_float(float x, Rounding mode, bool saturate)
{
    ulong whole = round_to_long(x, mode);
    if (!saturate)
        return whole;
    return pick(as_uint(x) > EXPONENT_BITS, 0ul, pick(above(0x1p64f, x), whole, ULONG_MAX));
}

#define FROM_FLOAT(SUFFIX, MODE, TO)               \
    BUILTIN TO convert_##TO##SUFFIX(float x)       \
    {                                              \
        return TO##_from_float(x, MODE, false);    \
    }                                              \
    BUILTIN TO convert_##TO##_sat##SUFFIX(float x) \
    {                                              \
        return TO##_from_float(x, MODE, true);     \
    }

#define IS_SIGNED(T) ((T)-1 < 0)
#define HIGHEST(T) (ULONG_MAX >> (64 - 8 * sizeof(T) + IS_SIGNED(T)))
#define LOWEST(T) (IS_SIGNED(T) ? -(long)HIGHEST(T) - 1 : 0)

/* Saturation clamps to where the two ranges overlap, in the source's type. */
#define BETWEEN_INTEGERS(SUFFIX, MODE, TO, FROM)                                   \
    BUILTIN TO convert_##TO##SUFFIX(FROM n)                                        \
    {                                                                              \
        return n;                                                                  \
    }                                                                              \
    BUILTIN TO convert_##TO##_sat##SUFFIX(FROM n)                                  \
    {                                                                              \
        FROM low = LOWEST(TO) > LOWEST(FROM) ? LOWEST(TO) : LOWEST(FROM);          \
        FROM high = HIGHEST(TO) < HIGHEST(FROM) ? HIGHEST(TO) : HIGHEST(FROM);     \
        return __builtin_elementwise_min(__builtin_elementwise_max(n, low), high); \
    }

#define TO_INTEGER_FROM_PAIR(TO, S, U) \
    EACH_ROUNDING(BETWEEN_INTEGERS, TO_ZERO, TO, S) EACH_ROUNDING(BETWEEN_INTEGERS, TO_ZERO, TO, U)
#define TO_INTEGER(TO, S, U)                \
    EACH_ROUNDING(FROM_FLOAT, TO_ZERO, TO)  \
    TO_INTEGER_FROM_PAIR(TO, char, uchar)   \
    TO_INTEGER_FROM_PAIR(TO, short, ushort) \
    TO_INTEGER_FROM_PAIR(TO, int, uint)     \
    TO_INTEGER_FROM_PAIR(TO, long, ulong)
EACH_INTEGER(TO_INTEGER)
