/* The special function unit. Its exact bits are unknown, so each result is off by an amount that depends on
 * the input and reaches the worst error reported: code that needs more than that fails here too. */
#ifndef VC4CC_EMULATOR_SFU_H
#define VC4CC_EMULATOR_SFU_H

#include "emulator/alu.h"

/* Rounding adds the rest of 1e-4; for the logarithm, whose error is absolute, that is up to 1.6e-5. */
#define SFU_RELATIVE_ERROR 0.99e-4F
#define SFU_LOG_ERROR 0.83e-4F
#define FLOAT_ONE 0x3f800000U

/* From -1 to 1. */
INLINE FloatPart sfu_noise(Part x)
{
    x = (x ^ x >> 15) * 0x2c1b3c6dU + 0x9e3779b9U;
    x = (x ^ x >> 12) * 0x297a2d39U;
    return (FloatPart)int_to_float(x ^ x >> 15) * 0x1p-31F;
}

/* value * 2^exponent with the error added, for a value near 1. */
INLINE Part sfu_scale(FloatPart value, Part exponent, Part input)
{
    Part bits = (Part)(value + value * sfu_noise(input) * SFU_RELATIVE_ERROR);
    Part biased = (bits >> 23) + exponent;
    bits = choose(signed_above(biased, splat(254)), splat(INFINITE), bits + (exponent << 23));
    return bits & signed_above(biased, splat(0));
}

INLINE FloatPart mantissa_of(Part x)
{
    return (FloatPart)((x & (SMALLEST_NORMAL - 1)) | FLOAT_ONE);
}

INLINE Part exponent_of(Part x)
{
    return (x >> 23 & 0xff) - 127;
}

INLINE Part sfu_recip(Part x)
{
    Part magnitude = sfu_scale(1.0F / mantissa_of(x), -exponent_of(x), x & MAGNITUDE);
    return choose(is_zero(x), splat(INFINITE), magnitude | (x & SIGN & ~is_zero(magnitude)));
}

INLINE Part sfu_rsqrt(Part x)
{
    Part odd = exponent_of(x) & 1;
    FloatPart root = (FloatPart)((Part)mantissa_of(x) + (odd << 23));
    for (int lane = 0; lane < PART_LANES; lane++)
        root[lane] = __builtin_sqrtf(root[lane]);
    Part exponent = (Part)((SignedPart)exponent_of(x) >> 1);
    return choose(is_zero(x), splat(INFINITE), sfu_scale(1.0F / root, -exponent, x & MAGNITUDE));
}

INLINE Part sfu_exp2(Part x)
{
    const uint32_t far_out = 0x43800000; /* 256 */
    Part unused = {0}, clamped = choose(signed_above(x & MAGNITUDE, splat(far_out)), (x & SIGN) | far_out, x);
    Part whole = float_to_int(clamped, &unused);
    FloatPart t = (flushed(clamped) - (FloatPart)int_to_float(whole)) * 0.69314718F,
              series = (FloatPart)splat(FLOAT_ONE);
    for (int term = 8; term > 0; term--)
        series = 1.0F + series * t * (1.0F / (float)term);
    return choose(signed_above(whole, splat(127)), splat(INFINITE), sfu_scale(series, whole, x));
}

INLINE Part sfu_log2(Part x)
{
    FloatPart s = (mantissa_of(x) - 1.0F) / (mantissa_of(x) + 1.0F), series = {0};
    for (int term = 13; term > 0; term -= 2)
        series = 1.0F / (float)term + series * s * s;
    FloatPart fraction = series * s * 2.88539008F + sfu_noise(x & MAGNITUDE) * SFU_LOG_ERROR;
    return choose(is_zero(x), splat(SIGN | INFINITE),
                  (Part)((FloatPart)int_to_float(exponent_of(x)) + fraction));
}

INLINE Part sfu_part(unsigned port, Part x)
{
    switch (port) {
    case QPU_WRITE_RECIP: return sfu_recip(x);
    case QPU_WRITE_RSQRT: return sfu_rsqrt(x);
    case QPU_WRITE_EXP2: return sfu_exp2(x);
    default: return sfu_log2(x);
    }
}

/* Nothing is published for infinities, NaN, -0 and denormals. */
INLINE Part sfu_unknown(Part x)
{
    return is_zero(~x & INFINITE) | (is_zero(x & INFINITE) & ~is_zero(x));
}

#endif
