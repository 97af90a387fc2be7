/* The ALUs on host vectors, with the host rounding toward zero. Lanes with infinities, overflow or other rare
 * cases are flagged as `hard` and left to the reference in qpu/eval.c, against which all this is tested. */
#ifndef VC4CC_EMULATOR_ALU_H
#define VC4CC_EMULATOR_ALU_H

#include "emulator/vector.h"

INLINE FloatPart flushed(Part a)
{
    if (HOST_FLUSHES_DENORMALS)
        return (FloatPart)a;
    return (FloatPart)(a & ~is_zero(a & INFINITE));
}

/* Rounding toward zero turns an overflow into FLT_MAX, so that value is hard too. */
INLINE Part float_result(FloatPart result, Part *hard)
{
    Part magnitude = (Part)result & PARTS(float_limits.magnitude)[0];
    *hard |= signed_above(magnitude, PARTS(float_limits.largest_easy)[0]);
    return (Part)result & signed_above(magnitude, PARTS(float_limits.largest_denormal)[0]);
}

INLINE Part float_rank(Part a)
{
    return ((a & MAGNITUDE) ^ is_negative(a)) - is_negative(a);
}

INLINE Part int_to_float(Part a)
{
    return (Part) __builtin_convertvector((SignedPart)a, FloatPart);
}

INLINE Part float_to_int(Part a, Part *hard)
{
    Part too_large = signed_above(a & MAGNITUDE, splat(0x4effffff));
    *hard |= too_large;
    return (Part) __builtin_convertvector((FloatPart)(a & ~too_large), SignedPart);
}

INLINE Part leading_zeros(Part a)
{
    return choose(is_zero(a), splat(32), (127 + 31 - (int_to_float(a) >> 23)) & ~is_negative(a));
}

INLINE Part bytes_above(Part a, Part b)
{
    return (Part)((BytePart)a > (BytePart)b);
}

/* (x * y + 127) / 255 in the low byte of each half */
INLINE Part scale_bytes(Part a, Part b)
{
    Part product = ((a & 0xff) * (b & 0xff) | (a & 0xff0000) * (b >> 16 & 0xff)) + 0x800080;
    return (product + (product >> 8 & 0xff00ff)) >> 8 & 0xff00ff;
}

INLINE Part carry_part(StepKind kind, Part a, Part b)
{
    Part count = b & 31;
    switch (kind) {
    case STEP_CARRY_POSITIVE: return signed_above(a, splat(0));
    case STEP_CARRY_FLOAT_ABOVE: return signed_above(float_rank(a), float_rank(b));
    case STEP_CARRY_MAGNITUDE_ABOVE: return signed_above(a & MAGNITUDE, b & MAGNITUDE);
    case STEP_CARRY_OUT: return (Part)(a + b < a);
    case STEP_CARRY_BELOW: return (Part)(a < b);
    case STEP_CARRY_ABOVE: return signed_above(a, b);
    case STEP_CARRY_RIGHT: return -(a << 1 >> count & 1);
    default: return -(a >> 1 >> (31 - count) & 1);
    }
}

INLINE Part overflows(Part a, Part b)
{
    return is_negative(~(a ^ b) & (a ^ (a + b)));
}

INLINE Part alu_part(StepKind kind, Part a, Part b, Part *hard)
{
    Part count = b & 31;
    switch (kind) {
    case STEP_FADD: return float_result(flushed(a) + flushed(b), hard);
    case STEP_FSUB: return float_result(flushed(a) - flushed(b), hard);
    case STEP_FMUL: return float_result(flushed(a) * flushed(b), hard);
    case STEP_FMIN: return choose(carry_part(STEP_CARRY_FLOAT_ABOVE, a, b), b, a);
    case STEP_FMAX: return choose(carry_part(STEP_CARRY_FLOAT_ABOVE, a, b), a, b);
    case STEP_FMINABS: return choose(carry_part(STEP_CARRY_MAGNITUDE_ABOVE, a, b), b, a) & MAGNITUDE;
    case STEP_FMAXABS: return choose(carry_part(STEP_CARRY_MAGNITUDE_ABOVE, a, b), a, b) & MAGNITUDE;
    case STEP_FTOI: return float_to_int(a, hard);
    case STEP_ITOF: return int_to_float(a);
    case STEP_ADD: return a + b;
    case STEP_SUB: return a - b;
    case STEP_SHR: return a >> count;
    case STEP_ASR: return (Part)((SignedPart)a >> (SignedPart)count);
    case STEP_ROR: return a >> count | a << (-count & 31);
    case STEP_SHL: return a << count;
    case STEP_MIN: return choose(signed_above(a, b), b, a);
    case STEP_MAX: return choose(signed_above(a, b), a, b);
    case STEP_AND: return a & b;
    case STEP_OR: return a | b;
    case STEP_XOR: return a ^ b;
    case STEP_NOT: return ~a;
    case STEP_CLZ: return leading_zeros(a);
    case STEP_MUL24: return (a & 0xffffff) * (b & 0xffffff);
    case STEP_V8ADDS: return (Part)((BytePart)a + (BytePart)b) | bytes_above(a, ~b);
    case STEP_V8SUBS: return (Part)((BytePart)a - (BytePart)b) & bytes_above(a, b);
    case STEP_V8MULD: return scale_bytes(a, b) | scale_bytes(a >> 8, b >> 8) << 8;
    case STEP_V8MIN: return choose(bytes_above(a, b), b, a);
    case STEP_V8MAX: return choose(bytes_above(a, b), a, b);
    case STEP_SATURATING_ADD: return choose(overflows(a, b), is_negative(a) ^ MAGNITUDE, a + b);
    default: return carry_part(kind, a, b);
    }
}

/* The lanes in which a condition other than always or never holds. */
INLINE Part condition_part(const Qpu *q, unsigned cond, int p)
{
    Part flags = PARTS(q->slots[SLOT_FLAGS].bits)[p];
    Part set = cond < QPU_IF_N   ? is_zero(flags)
               : cond < QPU_IF_C ? is_negative(flags)
                                 : PARTS(q->slots[SLOT_CARRY].bits)[p];
    return set ^ -(cond & 1);
}

static inline unsigned condition_slot(unsigned cond)
{
    return cond < QPU_IF_C ? SLOT_FLAGS : SLOT_CARRY;
}

#endif
