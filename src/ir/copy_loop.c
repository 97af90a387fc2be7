#include "ir/copy_loop.h"

#include "ir/cfg.h"

/* Each of the body's values has a variable for later code, and each phi one for its next value. */
static uint32_t last_value_of(const IrInstr *instr)
{
    return 2 * instr->id;
}

static uint32_t next_value_of(const IrInstr *instr)
{
    return 2 * instr->id + 1;
}

uint32_t loop_spare_variable(const LoopCopier *copier)
{
    return next_value_of(copier->body->last);
}

LoopCopier loop_copier(IrFunction *fn, const IrLoop *loop, IrValue *copies)
{
    return (LoopCopier){ir_before(fn, ir_preheader(loop)->last), loop->header, copies};
}

void loop_restart(LoopCopier *copier)
{
    IR_EACH_PHI (phi, copier->body)
        ir_set(&copier->b, next_value_of(phi), phi->src[0]);
}

IrValue loop_copy_of(const LoopCopier *copier, IrValue value)
{
    return value->block == copier->body ? copier->copies[value->id] : value;
}

void loop_copy_iteration(LoopCopier *copier)
{
    IrBuilder *b = &copier->b;
    for (IrInstr *instr = copier->body->first; instr != copier->body->last; instr = instr->next) {
        IrInstr *copy =
            instr->op == IR_PHI ? ir_get(b, next_value_of(instr), instr->type) : ir_copy_instr(b->fn, instr);
        for (uint32_t i = 0; i < copy->src_count; i++)
            copy->src[i] = loop_copy_of(copier, instr->src[i]);
        if (instr->op != IR_PHI)
            ir_insert(copy, b->block, b->before);
        copier->copies[instr->id] = copy;
        if (instr->type != IR_VOID)
            ir_set(b, last_value_of(instr), copy);
    }
    IR_EACH_PHI (phi, copier->body)
        ir_set(b, next_value_of(phi), loop_copy_of(copier, phi->src[1]));
}

void loop_take_result(LoopCopier *copier, IrValue value)
{
    value->replacement = ir_get(&copier->b, last_value_of(value), value->type);
}

void loop_retire(LoopCopier *copier)
{
    IrBlock *body = copier->body;
    body->last->src[0] = ir_truth(copier->b.fn, body->succ[0] != body);
    IR_EACH_INSTR (instr, body) {
        if (instr->type != IR_VOID && !instr->replacement)
            loop_take_result(copier, instr);
        if (instr != body->last)
            ir_remove(instr);
    }
}
