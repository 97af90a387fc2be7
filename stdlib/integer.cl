/* The integer functions. */
#include "library.h"

#define BITS(T) (8 * (int)sizeof(T))

#define ANY_INTEGER(T, S, U)                                                         \
    BUILTIN T min(T a, T b)                                                          \
    {                                                                                \
        return b < a ? b : a;                                                        \
    }                                                                                \
    BUILTIN T max(T a, T b)                                                          \
    {                                                                                \
        return a < b ? b : a;                                                        \
    }                                                                                \
    BUILTIN T clamp(T x, T low, T high)                                              \
    {                                                                                \
        return min(max(x, low), high);                                               \
    }                                                                                \
    BUILTIN U abs(T x)                                                               \
    {                                                                                \
        return x > 0 ? (U)x : -(U)x;                                                 \
    }                                                                                \
    BUILTIN U abs_diff(T a, T b)                                                     \
    {                                                                                \
        return (U)max(a, b) - (U)min(a, b);                                          \
    }                                                                                \
    BUILTIN T hadd(T a, T b)                                                         \
    {                                                                                \
        return BITS(T) < 32 ? (a + b) >> 1 : (a & b) + ((a ^ b) >> 1);               \
    }                                                                                \
    BUILTIN T rhadd(T a, T b)                                                        \
    {                                                                                \
        return BITS(T) < 32 ? (a + b + 1) >> 1 : (a | b) - ((a ^ b) >> 1);           \
    }                                                                                \
    BUILTIN T mad_hi(T a, T b, T c)                                                  \
    {                                                                                \
        return (U)mul_hi(a, b) + (U)c;                                               \
    }                                                                                \
    BUILTIN T rotate(T x, T count)                                                   \
    {                                                                                \
        uint left = (uint)count % BITS(T);                                           \
        return (U)x << left | (U)x >> (-left % BITS(T));                             \
    }                                                                                \
    BUILTIN T clz(T x)                                                               \
    {                                                                                \
        uint high = (uint)((ulong)(U)x >> 32), low = (U)x;                           \
        return pick(high != 0, __vc4_clz(high), __vc4_clz(low) + BITS(T) - 32);      \
    }                                                                                \
    BUILTIN T popcount(T x)                                                          \
    {                                                                                \
        uint bytes = ones_in_bytes((U)x) + ones_in_bytes((uint)((ulong)(U)x >> 32)); \
        uint halves = BITS(T) > 16 ? bytes + (bytes >> 16) : bytes;                  \
        return (BITS(T) > 8 ? halves + (halves >> 8) : halves) & 0xff;               \
    }

HELPER uint ones_in_bytes(uint x)
{
    uint pairs = x - (x >> 1 & 0x55555555);
    uint nibbles = (pairs & 0x33333333) + (pairs >> 2 & 0x33333333);
    return (nibbles + (nibbles >> 4)) & 0x0f0f0f0f;
}

EACH_INTEGER(ANY_INTEGER)

/* Types whose products fit the type W, of twice their size or more. */
#define PRODUCTS(T, W, LOW, HIGH)                    \
    BUILTIN T mul_hi(T a, T b)                       \
    {                                                \
        return (W)a * b >> BITS(T);                  \
    }                                                \
    BUILTIN T mad_sat(T a, T b, T c)                 \
    {                                                \
        return clamp((W)a * b + c, (W)LOW, (W)HIGH); \
    }

PRODUCTS(char, int, CHAR_MIN, CHAR_MAX)
PRODUCTS(uchar, uint, 0, UCHAR_MAX)
PRODUCTS(short, int, SHRT_MIN, SHRT_MAX)
PRODUCTS(ushort, uint, 0, USHRT_MAX)
PRODUCTS(int, long, INT_MIN, INT_MAX)
PRODUCTS(uint, ulong, 0, UINT_MAX)

BUILTIN ulong mul_hi(ulong a, ulong b)
{
    ulong a_low = (uint)a, a_high = a >> 32, b_low = (uint)b, b_high = b >> 32;
    ulong first = a_high * b_low + (a_low * b_low >> 32);
    ulong second = a_low * b_high + (uint)first;
    return a_high * b_high + (first >> 32) + (second >> 32);
}

BUILTIN long mul_hi(long a, long b)
{
    return mul_hi((ulong)a, (ulong)b) - (a >> 63 & b) - (b >> 63 & a);
}

BUILTIN ulong mad_sat(ulong a, ulong b, ulong c)
{
    ulong sum = a * b + c;
    return pick((mul_hi(a, b) != 0) | (sum < c), ULONG_MAX, sum);
}

BUILTIN long mad_sat(long a, long b, long c)
{
    ulong low = (ulong)a * (ulong)b + (ulong)c;
    long high = mul_hi(a, b) + (c >> 63) + (low < (ulong)c);
    return pick(high == (long)low >> 63, (long)low, high >> 63 ^ LONG_MAX);
}

#define NARROW_SATURATION(T, LOW, HIGH) \
    BUILTIN T add_sat(T a, T b)         \
    {                                   \
        return clamp(a + b, LOW, HIGH); \
    }                                   \
    BUILTIN T sub_sat(T a, T b)         \
    {                                   \
        return clamp(a - b, LOW, HIGH); \
    }

NARROW_SATURATION(char, CHAR_MIN, CHAR_MAX)
NARROW_SATURATION(short, SHRT_MIN, SHRT_MAX)
NARROW_SATURATION(ushort, 0, USHRT_MAX)

BUILTIN uchar add_sat(uchar a, uchar b)
{
    return __vc4_v8adds(a, b);
}

BUILTIN uchar sub_sat(uchar a, uchar b)
{
    return __vc4_v8subs(a, b);
}

#define WIDE_SATURATION(S, U, HIGH)                                                           \
    BUILTIN U add_sat(U a, U b)                                                               \
    {                                                                                         \
        return pick(a + b < a, ~(U)0, a + b);                                                 \
    }                                                                                         \
    BUILTIN U sub_sat(U a, U b)                                                               \
    {                                                                                         \
        return pick(a < b, (U)0, a - b);                                                      \
    }                                                                                         \
    BUILTIN S add_sat(S a, S b)                                                               \
    {                                                                                         \
        S sum = (U)a + (U)b;                                                                  \
        return pick(((sum ^ a) & (sum ^ b)) < 0, a >> (BITS(S) - 1) ^ HIGH, sum);             \
    }                                                                                         \
    BUILTIN S sub_sat(S a, S b)                                                               \
    {                                                                                         \
        S difference = (U)a - (U)b;                                                           \
        return pick(((a ^ b) & (a ^ difference)) < 0, a >> (BITS(S) - 1) ^ HIGH, difference); \
    }

WIDE_SATURATION(int, uint, INT_MAX)
WIDE_SATURATION(long, ulong, LONG_MAX)

#define UPSAMPLE(W, T, UW, U)             \
    BUILTIN W upsample(T high, U low)     \
    {                                     \
        return (UW)high << BITS(T) | low; \
    }

UPSAMPLE(short, char, ushort, uchar)
UPSAMPLE(ushort, uchar, ushort, uchar)
UPSAMPLE(int, short, uint, ushort)
UPSAMPLE(uint, ushort, uint, ushort)
UPSAMPLE(long, int, ulong, uint)
UPSAMPLE(ulong, uint, ulong, uint)

BUILTIN uint mul24(uint a, uint b)
{
    return __vc4_mul24(a, b);
}

/* The multiplier is unsigned, and mending the signs costs what a full product does. As a plain product
 * this can at least be strength-reduced, and it shrinks to one instruction where the signs are known. */
BUILTIN int mul24(int a, int b)
{
    return (uint)a * (uint)b;
}

BUILTIN uint mad24(uint a, uint b, uint c)
{
    return mul24(a, b) + c;
}

BUILTIN int mad24(int a, int b, int c)
{
    return (uint)mul24(a, b) + (uint)c;
}
