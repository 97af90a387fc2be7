/* The steps that compute one slot from others: its bits, and its marks if any junk is involved. */
#ifndef VC4CC_EMULATOR_LANES_H
#define VC4CC_EMULATOR_LANES_H

#include "emulator/marks.h"
#include "emulator/sfu.h"
#include "qpu/eval.h"

#define AS_SPREAD_CASE(id, ...)           \
    case STEP_##id:                       \
        spread_marks(q, step, STEP_##id); \
        break;
#define AS_SPREAD_CARRY_CASE(id) AS_SPREAD_CASE(CARRY_##id, )

OUT_OF_LINE void spread_step_marks(Qpu *q, const Step *step)
{
    switch (step->kind) {
        QPU_OPS(AS_SPREAD_CASE)
        CARRY_STEPS(AS_SPREAD_CARRY_CASE)
    default: spread_marks(q, step, STEP_SFU); break;
    }
}

INLINE void update_marks(Qpu *q, const Step *step)
{
    if (UNLIKELY(q->junk[step->a] | q->junk[step->b]))
        spread_step_marks(q, step);
    else
        q->junk[step->dest] = false;
}

OUT_OF_LINE void compute_hard_lanes(Qpu *q, const Step *step)
{
    const Vector *a = &SLOT_AT(q, step->a_at)->bits, *b = &SLOT_AT(q, step->b_at)->bits;
    Vector result, unknown = {{0}};
    EACH_PART (p) {
        Part hard = {0};
        PARTS(result)[p] = alu_part(step->kind, PARTS(*a)[p], PARTS(*b)[p], &hard);
        for (int i = 0, lane = p * PART_LANES; i < PART_LANES; i++, lane++)
            if (hard[i]) {
                result.lane[lane] = qpu_eval_lane(step->kind, a->lane[lane], b->lane[lane]);
                unknown.lane[lane] = -(uint32_t)!qpu_result_is_known(step->kind, a->lane[lane]);
            }
    }
    vector_copy(&SLOT_AT(q, step->dest_at)->bits, &result);
    if (step->kind == STEP_FTOI)
        mark_unknown(q, step, &unknown);
}

INLINE void run_alu(Qpu *q, const Step *step, StepKind kind)
{
    update_marks(q, step);
    const Value *a = SLOT_AT(q, step->a_at), *b = SLOT_AT(q, step->b_at);
    Value *dest = SLOT_AT(q, step->dest_at);
    Part hard = {0}, result[PART_COUNT];
    EACH_PART (p)
        result[p] = alu_part(kind, PARTS(a->bits)[p], PARTS(b->bits)[p], &hard);
    bool may_be_hard = kind == STEP_FADD || kind == STEP_FSUB || kind == STEP_FMUL || kind == STEP_FTOI;
    if (may_be_hard && UNLIKELY(any_set(hard)))
        compute_hard_lanes(q, step);
    else
        EACH_PART (p)
            PARTS(dest->bits)[p] = result[p];
}

INLINE void copy_value(Qpu *q, const Step *step, const Value *source, bool junk)
{
    Value *dest = SLOT_AT(q, step->dest_at);
    q->junk[step->dest] = junk;
    vector_copy(&dest->bits, &source->bits);
    if (UNLIKELY(junk)) {
        vector_copy(&dest->marks, &source->marks);
        vector_copy(&dest->origins, &source->origins);
    }
}

INLINE void run_move(Qpu *q, const Step *step)
{
    copy_value(q, step, SLOT_AT(q, step->a_at), q->junk[step->a]);
}

INLINE void set_constant(Qpu *q, const Step *step, uint32_t bits)
{
    vector_fill(&SLOT_AT(q, step->dest_at)->bits, bits);
    q->junk[step->dest] = false;
}

INLINE void set_junk(Qpu *q, const Step *step, Junk junk)
{
    vector_fill(&SLOT_AT(q, step->dest_at)->marks, junk.marks);
    vector_fill(&SLOT_AT(q, step->dest_at)->origins, junk.origin);
    q->junk[step->dest] = junk.marks;
}

INLINE void run_move_if(Qpu *q, const Step *step)
{
    const Value *source = SLOT_AT(q, step->a_at);
    Value *dest = SLOT_AT(q, step->dest_at);
    unsigned cond = step->mode;
    Part holds[PART_COUNT];
    if (UNLIKELY(q->junk[step->a] | q->junk[step->dest] | q->junk[condition_slot(cond)])) {
        move_marked_if(q, step);
        return;
    }
    EACH_PART (p)
        holds[p] = condition_part(q, cond, p);
    EACH_PART (p)
        PARTS(dest->bits)[p] = choose(holds[p], PARTS(source->bits)[p], PARTS(dest->bits)[p]);
}

INLINE void run_broadcast(Qpu *q, const Step *step)
{
    const Value *source = SLOT_AT(q, step->a_at);
    unsigned lane = step->mode;
    bool junk = q->junk[step->a];
    set_constant(q, step, source->bits.lane[lane]);
    if (UNLIKELY(junk))
        set_junk(q, step, (Junk){source->marks.lane[lane], source->origins.lane[lane]});
}

INLINE void run_lane_constants(Qpu *q, const Step *step)
{
    uint32_t high_weight = step->mode == QPU_LOAD_SIGNED_LANES ? -2U : 2U;
    EACH_PART (p) {
        Part bits = splat(step->immediate) >> PARTS(q->slots[SLOT_LANE_NUMBER].bits)[p];
        PARTS(SLOT_AT(q, step->dest_at)->bits)[p] = (bits & 1) + (-(bits >> 16 & 1) & high_weight);
    }
    q->junk[step->dest] = false;
}

/* Lane i takes lane i - count, counting only in the bits of `moving`; those of `cleared` become 0. */
INLINE void run_permute(Qpu *q, const Step *step, uint32_t count, uint32_t moving, uint32_t cleared)
{
    const Value *source = SLOT_AT(q, step->a_at);
    Value *dest = SLOT_AT(q, step->dest_at);
    Vector sources;
    EACH_PART (p) {
        Part lane = PARTS(q->slots[SLOT_LANE_NUMBER].bits)[p];
        PARTS(sources)[p] = choose(splat(moving), lane - count, lane) & ~cleared;
    }
    vector_permute(&dest->bits, &source->bits, &sources);
    if (UNLIKELY(q->junk[step->dest] = q->junk[step->a])) {
        vector_permute(&dest->marks, &source->marks, &sources);
        vector_permute(&dest->origins, &source->origins, &sources);
    }
}

INLINE void run_rotate(Qpu *q, const Step *step, uint32_t moving)
{
    const Value *r5 = &q->slots[SLOT_R5];
    run_permute(q, step, step->mode ? step->mode : r5->bits.lane[0], moving, 0);
    if (UNLIKELY(!step->mode && q->junk[SLOT_R5] && r5->marks.lane[0] % QPU_LANES))
        set_junk(q, step, (Junk){~0U, r5->origins.lane[0]});
}

INLINE Part unpack_integer(unsigned mode, Part a)
{
    if (mode >= QPU_UNPACK_8A)
        return a >> 8 * (mode - QPU_UNPACK_8A) & 0xff;
    if (mode == QPU_UNPACK_8D_REPLICATED)
        return (a >> 24) * 0x01010101;
    return (Part)((SignedPart)(mode == QPU_UNPACK_16A ? a << 16 : a) >> 16);
}

OUT_OF_LINE void run_unpack(Qpu *q, const Step *step)
{
    const Value *source = SLOT_AT(q, step->a_at);
    Value *dest = SLOT_AT(q, step->dest_at);
    bool converts = step->immediate && step->mode != QPU_UNPACK_8D_REPLICATED;
    if (converts)
        for (int lane = 0; lane < QPU_LANES; lane++)
            dest->bits.lane[lane] = qpu_unpack_lane(step->mode, source->bits.lane[lane], true);
    else
        EACH_PART (p)
            PARTS(dest->bits)[p] = unpack_integer(step->mode, PARTS(source->bits)[p]);
    if (!(q->junk[step->dest] = q->junk[step->a]))
        return;
    EACH_PART (p) {
        Part marks = unpack_integer(step->mode, PARTS(source->marks)[p]);
        PARTS(dest->marks)[p] = converts ? whole_word(marks) : marks;
    }
    vector_copy(&dest->origins, &source->origins);
}

/* The low byte or half in every place that a pack could put it. */
INLINE Part replicate(unsigned place, Part a)
{
    if (place >= QPU_PACK_8888)
        return (a & 0xff) * 0x01010101;
    if (place != QPU_PACK_NONE)
        return (a & 0xffff) * 0x10001;
    return a;
}

OUT_OF_LINE void run_pack(Qpu *q, const Step *step)
{
    const Value *source = SLOT_AT(q, step->a_at), *old = SLOT_AT(q, step->b_at);
    Value *dest = SLOT_AT(q, step->dest_at);
    unsigned mode = step->mode, place = mode % QPU_PACK_SATURATE;
    bool converts = place != QPU_PACK_NONE && (mode > QPU_PACK_SATURATE || step->immediate == PACK_COLOUR ||
                                               (step->immediate == PACK_FLOAT && place < QPU_PACK_8888));
    Part mask = splat(qpu_pack_mask(mode)), any = {0};
    Vector packed;
    for (int lane = 0; converts && lane < QPU_LANES; lane++)
        packed.lane[lane] = step->immediate == PACK_COLOUR
                                ? qpu_pack_colour(mode, source->bits.lane[lane])
                                : qpu_pack_lane(mode, source->bits.lane[lane], step->immediate);
    EACH_PART (p) {
        Part marks = marks_of(q, step->a, p);
        marks = converts ? whole_word(marks) : replicate(place, marks);
        any |= PARTS(dest->marks)[p] = choose(mask, marks, marks_of(q, step->b, p));
        PARTS(dest->origins)[p] = choose(is_zero(marks), PARTS(old->origins)[p], PARTS(source->origins)[p]);
        Part bits = converts ? PARTS(packed)[p] : replicate(place, PARTS(source->bits)[p]);
        PARTS(dest->bits)[p] = choose(mask, bits, PARTS(old->bits)[p]);
    }
    q->junk[step->dest] = any_set(any);
}

OUT_OF_LINE void run_mark_overflow(Qpu *q, const Step *step)
{
    Vector lanes;
    EACH_PART (p) {
        Part a = PARTS(SLOT_AT(q, step->a_at)->bits)[p], b = PARTS(SLOT_AT(q, step->b_at)->bits)[p];
        PARTS(lanes)[p] = step->mode == QPU_ADD ? overflows(a, b) : is_negative((a ^ b) & (a ^ (a - b)));
    }
    mark_unknown(q, step, &lanes);
}

OUT_OF_LINE void run_sfu(Qpu *q, const Step *step)
{
    Vector unknown;
    Part any = {0};
    update_marks(q, step);
    EACH_PART (p) {
        Part x = PARTS(SLOT_AT(q, step->a_at)->bits)[p];
        any |= PARTS(unknown)[p] = sfu_unknown(x);
        PARTS(SLOT_AT(q, step->dest_at)->bits)[p] = sfu_part(step->mode, x);
    }
    if (any_set(any))
        mark_unknown(q, step, &unknown);
}

#endif
