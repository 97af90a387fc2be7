/* The four rounding modes that conversions name. */
#ifndef VC4_ROUNDING_MODE_H
#define VC4_ROUNDING_MODE_H

#include "floats.h"

typedef enum { TO_EVEN, TO_ZERO, UPWARD, DOWNWARD } Rounding;

/* F(suffix, mode, ...) */
#define EACH_ROUNDING(F, DEFAULT, ...) \
    F(, DEFAULT, __VA_ARGS__)          \
    F(_rte, TO_EVEN, __VA_ARGS__)      \
    F(_rtz, TO_ZERO, __VA_ARGS__) F(_rtp, UPWARD, __VA_ARGS__) F(_rtn, DOWNWARD, __VA_ARGS__)

HELPER bool rounds_outward(Rounding mode, bool negative)
{
    return mode == UPWARD ? !negative : mode == DOWNWARD && negative;
}

/* Rounds a magnitude. `dropped` is what lay below `kept`, as a fraction of 2^32. */
HELPER uint round_kept(uint kept, uint dropped, bool negative, Rounding mode)
{
    if (mode == TO_EVEN)
        return kept + ((dropped | (kept & 1)) > 0x80000000u);
    return kept + (rounds_outward(mode, negative) & (dropped != 0));
}

OPERATION float __vc4_f16_to_f32(ushort bits);
OPERATION ushort __vc4_f32_to_f16(float x, Rounding mode);

#endif
