#include "normalize/rounds.h"

#include "normalize/routines.h"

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
    if (!ir_is_const(team_size(b, rules), 1))
        IR_EMIT(b, IR_CALL, ROUTINE_SYNC, ir_input(b, INPUT_FRAME, FRAME_SYNC_BYTE));
}
