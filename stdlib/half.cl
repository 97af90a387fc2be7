/* To and from the 16-bit storage format. The QPU's own packing loses denormals and NaN, and has only one
 * rounding mode. In a file of their own, these are not inlined into each of the hundreds of callers. */
#include "rounding_mode.h"

#define HALF_INFINITY 0x7c00u
#define HALF_BIAS_GAP ((127u - 15) << 23)

OPERATION float __vc4_f16_to_f32(ushort bits)
{
    uint size = bits & 0x7fffu, normal = (size << 13) + HALF_BIAS_GAP;
    uint wide = pick(size >= HALF_INFINITY, normal | EXPONENT_BITS, normal);
    wide = pick(size < 0x400, as_uint(__vc4_itof(size) * 0x1p-24f), wide);
    return as_float(wide | (bits & 0x8000u) << 16);
}

OPERATION ushort __vc4_f32_to_f16(float x, Rounding mode)
{
    bool negative = as_int(x) < 0, denormal = magnitude_bits(x) < as_uint(0x1p-14f);
    uint digits = pick(denormal, pick(is_zero(x), magnitude_bits(x), significand(x)),
                       magnitude_bits(x) - HALF_BIAS_GAP);
    int shift = clamp(126 - biased_exponent(x), 13, 25);
    uint size = round_kept(digits >> shift, digits << (32 - shift), negative, mode);

    bool overflows = mode == TO_EVEN || rounds_outward(mode, negative) || magnitude_bits(x) == EXPONENT_BITS;
    size = min(size, pick(overflows, HALF_INFINITY, HALF_INFINITY - 1));
    return pick(magnitude_bits(x) > EXPONENT_BITS, 0x7e00u, size) | sign_bit(x) >> 16;
}
