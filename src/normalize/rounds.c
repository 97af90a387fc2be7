#include "normalize/rounds.h"

#include "normalize/dma.h"

IrInstr *rounds_counter(const IrFunction *fn)
{
    if (fn->loops.count)
        IR_EACH_PHI (phi, fn->loops.items[0]->header)
            if (phi->src[0]->op == IR_INPUT && phi->src[0]->imm == VARIANT_INPUT(INPUT_ROUNDS, 0))
                return phi;
    return NULL;
}

bool is_rounds_loop(const IrFunction *fn, const IrLoop *loop)
{
    return loop == fn->loops.items[0] && rounds_counter(fn);
}

IrValue team_size(IrBuilder *b, const VariantRules *rules)
{
    uint32_t items = rules->group[0] * rules->group[1] * rules->group[2], width = IR_LANES * rules->vectors;
    if (!variant_has_teams(rules))
        return ir_const(b->fn, 1);
    return items ? ir_const(b->fn, (items + width - 1) / width) : ir_input(b, INPUT_TEAM_SIZE, 0);
}

void team_sync(IrBuilder *b, const VariantRules *rules)
{
    ir_leaf(b, IR_VDW_WAIT, IR_WAIT_PUBLISHES);
    /* The test pays only where a QPU is likely to hold a whole group. */
    IrValue has_others = ir_op2(b, IR_ULT, ir_const(b->fn, 1), team_size(b, rules));
    if (has_others->op != IR_CONST && rules->vectors < VARIANT_MOST_VECTORS)
        has_others = ir_truth(b->fn, true);
    IrIf team = ir_if(b, IR_BRANCH, has_others, false);
    if (rules->local_place == LOCAL_IN_VPM)
        vpm_drain(b);
    IR_EMIT(b, IR_CALL, ROUTINE_SYNC, ir_input(b, INPUT_FRAME, FRAME_SYNC_BYTE));
    ir_end_if(b, &team);
}

IrValue team_vote(IrBuilder *b, const VariantRules *rules, IrValue truth, IrValue ballot, uint32_t first_word)
{
    IrValue word = ir_opi(b, IR_ADD, ir_opi(b, IR_AND, ballot, 1), first_word);
    IrValue box = ir_op2(b, IR_ADD, ir_opi(b, IR_SHL, word, 2), ir_input(b, INPUT_BALLOT_BOX, 0));
    IrIf in_favour = ir_if(b, IR_BRANCH_ANY, truth, false);
    dma_store_word(b, box, ballot);
    ir_end_if(b, &in_favour);
    team_sync(b, rules);
    return ir_op2(b, IR_EQ, dma_load_word(b, box), ballot);
}
