/* Works out what depends on the lane alone. In a group of known shape that is most masks, such as `id < 32`,
 * so whole vectors lose their code and the others their branches.
 *
 * Needs and leaves: masked code, with its vectors replicated.
 */
#include "ir/builder.h"
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "normalize/passes.h"
#include "normalize/rehearsal.h"
#include "normalize/shuffle.h"

typedef struct {
    Rehearsal rehearsal;
    uint32_t known; /* values that were there for it */
} Folding;

static IrValue simplest_form(IrBuilder *b, const IrInstr *value, const uint32_t *lanes)
{
    uint32_t set = 0;
    bool is_uniform = true;
    for (uint32_t lane = 0; lane < IR_LANES; lane++) {
        set |= (lanes[lane] & 1) << lane;
        is_uniform &= lanes[lane] == lanes[0];
    }
    if (value->type == IR_BOOL)
        return shuffle_lane_set(b, set);
    return is_uniform ? ir_const(b->fn, lanes[0]) : NULL;
}

static const uint32_t *lanes_of(const Folding *folding, IrValue value)
{
    return value->id < folding->known ? folding->rehearsal.values[value->id] : NULL;
}

/* `corner + (lane + 16)` becomes `(corner + lane) + 16`, so that the vectors share all but the constant. */
static IrValue share_sum(IrBuilder *b, const Folding *folding, const IrInstr *sum)
{
    for (uint32_t side = 0; sum->op == IR_ADD && side < 2; side++) {
        IrValue own = sum->src[side];
        if (own->op == IR_ADD && own->src[1]->op == IR_CONST && lanes_of(folding, own))
            return ir_op2(b, IR_ADD, ir_op2(b, IR_ADD, sum->src[!side], own->src[0]), own->src[1]);
    }
    return NULL;
}

static IrValue fold(IrBuilder *b, IrInstr *instr, void *context)
{
    const Folding *folding = context;
    IrValue last = instr->src_count ? instr->src[instr->src_count - 1] : NULL;
    bool some_lane_is_true = last && (last->op == IR_HAS_BIT || ir_is_const(last, 1));
    if (instr->op == IR_BRANCH_ANY && some_lane_is_true)
        instr->src[0] = ir_truth(b->fn, true);
    if (ir_is(instr, IR_MEMORY) && last && ir_is_const(last, 0))
        return ir_undef(b->fn, IR_WORD);
    instr->access.some_active |= ir_is(instr, IR_MEMORY) && some_lane_is_true;
    const uint32_t *lanes = lanes_of(folding, instr);
    return lanes && instr->op != IR_PHI ? simplest_form(b, instr, lanes) : share_sum(b, folding, instr);
}

void fold_lanes(IrFunction *fn, Lowering *lowering)
{
    if (lowering->rules.local_place != LOCAL_DISSOLVED)
        return;
    ir_normalize_loops(fn);
    Folding folding = {{{IR_LANES, 1, 1}, .most_steps = UINT32_MAX}, fn->value_count};
    lowering->is_abandoned = !rehearse(&folding.rehearsal, fn);
    if (!lowering->is_abandoned)
        ir_rewrite_each(fn, fold, &folding);
    arena_free(&folding.rehearsal.arena);
    ir_clean_up(fn);
}
