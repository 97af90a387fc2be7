/* How junk spreads through the ALUs, bit by bit, in the manner of Seward and Nethercote, "Using Valgrind to
 * detect undefined value errors with bit-precision". A bit stays defined only if no junk could change it. */
#ifndef VC4CC_EMULATOR_MARKS_H
#define VC4CC_EMULATOR_MARKS_H

#include "emulator/alu.h"

INLINE Part marks_of(const Qpu *q, unsigned slot, int p)
{
    return PARTS(q->slots[slot].marks)[p] & -(uint32_t)q->junk[slot];
}

INLINE Part whole_word(Part marks)
{
    return ~is_zero(marks);
}

INLINE Part zero_bytes(Part a)
{
    return (Part)((BytePart)a == 0);
}

INLINE Part and_below(Part marks)
{
    for (int shift = 1; shift < 32; shift *= 2)
        marks |= marks >> shift;
    return marks;
}

/* The least and greatest signed values that the junk could make. */
INLINE Part least(Part a, Part marks)
{
    return (a & ~marks) | (marks & SIGN);
}

INLINE Part greatest(Part a, Part marks)
{
    return (a | marks) & ~(marks & SIGN);
}

INLINE Part unsure_if_above(Part a, Part ma, Part b, Part mb)
{
    return signed_above(greatest(a, ma), least(b, mb)) & ~signed_above(least(a, ma), greatest(b, mb));
}

/* Where the order is in doubt, the result still lies between two bounds, and shares their leading bits. */
INLINE Part extreme_marks(StepKind kind, Part a, Part ma, Part b, Part mb)
{
    Part unused = {0};
    Part low = alu_part(kind, least(a, ma), least(b, mb), &unused);
    Part high = alu_part(kind, greatest(a, ma), greatest(b, mb), &unused);
    Part takes_a = kind == STEP_MAX ? signed_above(a, b) : ~signed_above(a, b);
    return choose(unsure_if_above(a, ma, b, mb), and_below(low ^ high), choose(takes_a, ma, mb));
}

INLINE Part result_marks(StepKind kind, Part a, Part ma, Part b, Part mb)
{
    Part both = ma | mb, unused = {0};
    switch (kind) {
    case STEP_AND: return both & (a | ma) & (b | mb);
    case STEP_OR: return both & (~a | ma) & (~b | mb);
    case STEP_XOR:
    case STEP_NOT: return both;
    case STEP_ADD: return both | (((a & ~ma) + (b & ~mb)) ^ ((a | ma) + (b | mb)));
    case STEP_SUB: return both | (((a & ~ma) - (b | mb)) ^ ((a | ma) - (b & ~mb)));
    case STEP_MIN:
    case STEP_MAX: return extreme_marks(kind, a, ma, b, mb);
    case STEP_SHR:
    case STEP_ASR:
    case STEP_ROR:
    case STEP_SHL:
    case STEP_CARRY_RIGHT:
    case STEP_CARRY_LEFT: {
        Part reach = kind == STEP_SHR ? and_below(a | ma) : whole_word(a | ma);
        return choose(whole_word(mb & 31), reach, alu_part(kind, ma, b, &unused));
    }
    case STEP_CLZ: return whole_word(ma & ~and_below(a & ~ma)) & 63;
    case STEP_MUL24: {
        Part high_a = (a | ma) & 0xffffff, high_b = (b | mb) & 0xffffff, inputs = both & 0xffffff;
        Part fits = (Part)(leading_zeros(high_a) + leading_zeros(high_b) >= 32);
        return (inputs | -inputs) & whole_word(high_a) & whole_word(high_b) &
               (and_below(high_a * high_b) | ~fits);
    }
    case STEP_FMUL:
        return whole_word(both) & whole_word((a | ma) & INFINITE) & whole_word((b | mb) & INFINITE);
    case STEP_FMINABS:
    case STEP_FMAXABS: return whole_word(both & MAGNITUDE) & MAGNITUDE;
    case STEP_V8MIN:
    case STEP_V8MULD: return ~(zero_bytes(both) | zero_bytes(a | ma) | zero_bytes(b | mb));
    case STEP_V8MAX:
    case STEP_V8ADDS: return ~(zero_bytes(both) | zero_bytes(~a | ma) | zero_bytes(~b | mb));
    case STEP_V8SUBS: return ~(zero_bytes(both) | zero_bytes(a | ma) | zero_bytes(~b | mb));
    case STEP_CARRY_ABOVE: return unsure_if_above(a, ma, b, mb);
    case STEP_CARRY_BELOW: return unsure_if_above(b ^ SIGN, mb, a ^ SIGN, ma);
    case STEP_CARRY_OUT: return unsure_if_above(a ^ SIGN, ma, ~b ^ SIGN, mb);
    default: return whole_word(both);
    }
}

/* The lanes in which junk decides a condition. */
INLINE Part condition_marks(const Qpu *q, unsigned cond, int p)
{
    Part marks = marks_of(q, condition_slot(cond), p);
    if (cond >= QPU_IF_N)
        return is_negative(marks);
    return whole_word(marks) & is_zero(PARTS(q->slots[SLOT_FLAGS].bits)[p] & ~marks);
}

/* Sets the destination's marks; its bits are still the old ones. */
INLINE void spread_marks(Qpu *q, const Step *step, StepKind kind)
{
    const Value *a = SLOT_AT(q, step->a_at), *b = SLOT_AT(q, step->b_at);
    Value *dest = SLOT_AT(q, step->dest_at);
    Part any = {0};
    EACH_PART (p) {
        Part ma = marks_of(q, step->a, p), mb = marks_of(q, step->b, p);
        any |= PARTS(dest->marks)[p] = result_marks(kind, PARTS(a->bits)[p], ma, PARTS(b->bits)[p], mb);
        PARTS(dest->origins)[p] = choose(is_zero(ma), PARTS(b->origins)[p], PARTS(a->origins)[p]);
    }
    q->junk[step->dest] = any_set(any);
}

/* A conditional move that involves junk: bits as well as marks. Under a junk condition a bit is defined if
 * both outcomes agree on it. When the move sets the very flag that it tests, the lanes that it skips are
 * known to fail that test. */
OUT_OF_LINE void move_marked_if(Qpu *q, const Step *step)
{
    unsigned cond = step->mode;
    const Value *source = SLOT_AT(q, step->a_at), *flags = &q->slots[condition_slot(cond)];
    Value *dest = SLOT_AT(q, step->dest_at);
    uint32_t known = dest != flags || cond == QPU_IF_Z       ? 0
                     : cond == QPU_IF_N || cond == QPU_IF_NN ? SIGN
                                                             : ~0U;
    uint32_t known_bits = cond == QPU_IF_NN || cond == QPU_IF_NC ? known : 0;
    Part any = {0};
    EACH_PART (p) {
        Part holds = condition_part(q, cond, p), unsure = condition_marks(q, cond, p);
        Part new_bits = PARTS(source->bits)[p], new_marks = marks_of(q, step->a, p);
        Part old_bits = PARTS(dest->bits)[p], old_marks = marks_of(q, step->dest, p);
        Part either = new_marks | (old_marks & ~known) | (new_bits ^ ((old_bits & ~known) | known_bits));
        Part not_zero = {0}; /* a defined bit to stand for that fact */
        if (dest == flags && cond == QPU_IF_Z)
            not_zero = unsure & whole_word(new_bits & ~new_marks) & 1;
        Part origins = choose(holds, PARTS(source->origins)[p], PARTS(dest->origins)[p]);
        any |= PARTS(dest->marks)[p] =
            choose(unsure, either & ~not_zero, choose(holds, new_marks, old_marks));
        PARTS(dest->origins)[p] = choose(unsure, PARTS(flags->origins)[p], origins);
        PARTS(dest->bits)[p] = choose(holds, new_bits, old_bits) | not_zero;
    }
    q->junk[step->dest] = any_set(any);
}

/* Makes whole lanes junk, because the hardware's result there is unknown. */
static inline void mark_unknown(Qpu *q, const Step *step, const Vector *lanes)
{
    Value *dest = SLOT_AT(q, step->dest_at);
    Part any = {0};
    q->step = step;
    Part origin = splat(junk_origin(JUNK_UNKNOWN_RESULT, qpu_address(q)));
    EACH_PART (p) {
        Part old = marks_of(q, step->dest, p);
        any |= PARTS(dest->marks)[p] = old | PARTS(*lanes)[p];
        PARTS(dest->origins)[p] = choose(is_zero(old), origin, PARTS(dest->origins)[p]);
    }
    q->junk[step->dest] = any_set(any);
}

#endif
