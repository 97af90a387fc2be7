/* 64-bit division. Once the quotient is below 2^32 it is found in two digits of 16 bits, each estimated
 * in floats from below. The reciprocal depends on the divisor alone, so it can leave a loop. */
#include "floats.h"

typedef struct {
    ulong quotient, rest;
} Division;

HELPER uint high_word(ulong x)
{
    return (uint)(x >> 32);
}

/* Within two units in the last place, either way. */
HELPER float roughly(uint x)
{
    float wrapped = __vc4_itof(x);
    return pick(as_int(x) < 0, wrapped + 0x1p32f, wrapped);
}

HELPER float roughly(ulong x)
{
    return roughly(high_word(x)) * 0x1p32f + roughly((uint)x);
}

/* digit * x modulo 2^64, for a digit below 2^20. */
HELPER ulong times_digit(ulong x, uint digit)
{
    uint low = (uint)x, high = high_word(x);
    uint bottom = __vc4_mul24(digit, low & 0xfff), middle = __vc4_mul24(digit, low >> 12 & 0xfff);
    uint top = __vc4_mul24(digit, low >> 24);
    uint carry = ((((bottom >> 12) + middle) >> 12) + top) >> 8;
    uint upper = __vc4_mul24(digit, high) + (__vc4_mul24(digit, high >> 24) << 24) + carry;
    return (ulong)upper << 32 | (__vc4_mul24(digit, low) + (top << 24));
}

HELPER Division divide(ulong rest, ulong divisor)
{
    float reciprocal = reciprocal_from_below(roughly(divisor));
    uint upper = 0;
    if (high_word(divisor) == 0) {
        uint word = pick(high_word(rest) == 0, (uint)rest, high_word(rest));
        upper = word / (uint)divisor;
        word %= (uint)divisor;
        if (high_word(rest) == 0)
            return (Division){upper, word};
        rest = (ulong)word << 32 | (uint)rest;
    }

    float leading = roughly(high_word(rest)) * 0x1p31f + __vc4_itof((uint)rest >> 1);
    uint first = __vc4_ftoi(leading * (reciprocal * 0x1p-15f));
    rest -= times_digit(divisor << 16, first);
    uint second = __vc4_ftoi(roughly(rest) * reciprocal);
    rest -= times_digit(divisor, second);

    uint lower = (first << 16) + second + (rest >= divisor);
    return (Division){(ulong)upper << 32 | lower, pick(rest >= divisor, rest - divisor, rest)};
}

OPERATION ulong __vc4_udiv64(ulong a, ulong b)
{
    return divide(a, b).quotient;
}

OPERATION ulong __vc4_urem64(ulong a, ulong b)
{
    return divide(a, b).rest;
}

OPERATION long __vc4_sdiv64(long a, long b)
{
    ulong size = divide(abs(a), abs(b)).quotient;
    return pick((a ^ b) < 0, -size, size);
}

OPERATION long __vc4_srem64(long a, long b)
{
    ulong size = divide(abs(a), abs(b)).rest;
    return pick(a < 0, -size, size);
}
