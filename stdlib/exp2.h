/* The two halves of a fast exponential: a whole power of two, and a polynomial for what is left. */
#ifndef VC4_EXP2_H
#define VC4_EXP2_H

#include "floats.h"

/* Adding this, with truncation, leaves floor(x) + 127 in the low bits. */
#define FLOOR_MAGIC (0x1.8p23f + 127)

typedef struct {
    float whole; /* floor(x) */
    float power; /* 2^floor(x); 0 for -127 and infinity for 128 */
} Steps;

/* x must come from an intrinsic: see floats.h. */
HELPER Steps whole_steps(float x)
{
    float shifted = x + FLOOR_MAGIC;
    return (Steps){shifted - FLOOR_MAGIC, as_float(as_uint(shifted) << 23)};
}

/* Every truncation errs downward, so the fitted coefficients were moved, by a random search, to centre the
 * error of the evaluation as written while keeping it at most 2. */
HELPER float exp2_of_fraction(float r)
{
    float curve = POLYNOMIAL_BY_TWOS(r, 0x1.ebd78cp-3f, 0x1.c9567cp-5f, 0x1.263f0ap-7f, 0x1.edd726p-10f);
    return 1 + (0x1.62e4dp-1f * r + r * r * curve);
}

#endif
