/* A number unpacked to a 64-bit significand, for arithmetic that must be rounded only once. */
#ifndef VC4_WIDE_FLOAT_H
#define VC4_WIDE_FLOAT_H

#include "floats.h"

typedef struct {
    ulong digits; /* bit 0 is set if anything below it was dropped */
    int exponent; /* the value is digits * 2^exponent */
    uint sign;
} Wide;

enum { ZERO_EXPONENT = -8192 }; /* below every other, so that a zero is the smaller term of a sum */

HELPER ulong shift_right_sticky(ulong digits, int count)
{
    int bounded = min(count, 63);
    ulong kept = digits >> bounded;
    return kept | (kept << bounded != digits);
}

/* Moves the leading one up to the given bit. */
HELPER Wide aligned_at(Wide x, int top_bit)
{
    int shift = (int)clz(x.digits) - (63 - top_bit);
    return (Wide){x.digits << shift, pick(x.digits == 0, ZERO_EXPONENT, x.exponent - shift), x.sign};
}

/* Each term is zero or has its leading one at bit 60 or 61, and ends in at least eight zeros. */
HELPER Wide wide_add(Wide a, Wide b)
{
    int exponent = max(a.exponent, b.exponent);
    bool a_leads = a.exponent == exponent;
    ulong fixed = pick(a_leads, a.digits, b.digits);
    ulong moved = shift_right_sticky(pick(a_leads, b.digits, a.digits), abs(a.exponent - b.exponent));
    long sum = as_long(pick(a.sign == b.sign, fixed + moved, fixed - moved));
    uint sign = pick(a_leads, a.sign, b.sign) ^ ((uint)(sum >> 32) & SIGN_BIT);
    return (Wide){abs(sum), exponent, pick(sum == 0, a.sign & b.sign, sign)};
}

#endif
