#include "normalize/rounds.h"

#include "normalize/dma.h"

IrInstr *rounds_counter(const IrFunction *fn)
{
    if (fn->loops.count)
        IR_EACH_PHI (phi, fn->loops.items[0]->header)
            if (ir_is_input(phi->src[0], INPUT_ROUNDS))
                return phi;
    return NULL;
}

bool is_rounds_loop(const IrFunction *fn, const IrLoop *loop)
{
    return loop == fn->loops.items[0] && rounds_counter(fn);
}

uint32_t local_register_row(const BlobKernel *kernel, const VariantRules *rules, uint32_t arg)
{
    uint32_t row = (kernel->local_bytes + variant_register_bytes(rules) - 1) / variant_register_bytes(rules);
    for (uint32_t i = 0; i < arg; i++)
        row += kernel->args[i].kind == BLOB_ARG_LOCAL ? rules->vectors : 0;
    return row;
}

IrValue team_size(IrBuilder *b, const VariantRules *rules)
{
    uint32_t size = variant_team_size(rules);
    return size ? ir_const(b->fn, size) : ir_input(b, INPUT_TEAM_SIZE, 0);
}

void team_sync(IrBuilder *b, const VariantRules *rules)
{
    ir_leaf(b, IR_VDW_WAIT, IR_WAIT_PUBLISHES);
    if (variant_team_size(rules) == 1)
        return;
    if (rules->local_place == LOCAL_IN_VPM)
        vpm_drain(b);
    IR_EMIT(b, IR_CALL, ROUTINE_SYNC, ir_input(b, INPUT_FRAME, FRAME_SYNC_BYTE));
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
