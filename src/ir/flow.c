#include "ir/flow.h"

static IrBlock *sibling_block(IrBuilder *b)
{
    IrBlock *block = ir_new_block(b->fn);
    block->cold = b->block->cold;
    return block;
}

/* Leaves the builder at the open end of its block, and returns the block with all that followed. */
static IrBlock *cut(IrBuilder *b)
{
    IrBlock *rest = b->before ? ir_split_block(b->fn, b->before) : sibling_block(b);
    b->before = NULL;
    return rest;
}

static void enter(IrBuilder *b, IrBlock *block)
{
    b->block = block;
    b->before = block->first;
}

IrIf ir_if(IrBuilder *b, IrOp op, IrValue truth, bool rare)
{
    IrIf branch = {.join = cut(b)};
    IrBlock *then = sibling_block(b);
    branch.otherwise = sibling_block(b);
    then->cold |= rare;
    ir_branch(b, op, truth, then, branch.otherwise);
    enter(b, then);
    return branch;
}

void ir_else(IrBuilder *b, IrIf *branch)
{
    ir_jump(b, branch->join);
    enter(b, branch->otherwise);
    branch->otherwise = NULL;
}

void ir_end_if(IrBuilder *b, IrIf *branch)
{
    if (branch->otherwise)
        ir_else(b, branch);
    ir_jump(b, branch->join);
    enter(b, branch->join);
}

IrBlock *ir_do(IrBuilder *b)
{
    IrBlock *header = cut(b);
    ir_jump(b, header);
    enter(b, header);
    return header;
}

void ir_while(IrBuilder *b, IrBlock *header, IrOp op, IrValue truth)
{
    IrBlock *after = cut(b);
    ir_branch(b, op, truth, header, after);
    enter(b, after);
}

IrRepeat ir_repeat(IrBuilder *b, uint32_t counter, IrValue times)
{
    ir_set(b, counter, times);
    return (IrRepeat){ir_do(b), counter};
}

void ir_end_repeat(IrBuilder *b, IrRepeat loop)
{
    IrValue left = ir_opi(b, IR_ADD, ir_get(b, loop.counter, IR_WORD), UINT32_MAX);
    ir_set(b, loop.counter, left);
    ir_while(b, loop.header, IR_BRANCH, ir_op1(b, IR_BNOT, ir_opi(b, IR_EQ, left, 0)));
}

static IrInstrs collect(IrFunction *fn, bool (*wanted)(const IrInstr *instr), IrOp op)
{
    IrInstrs found = {0};
    for (uint32_t i = fn->blocks.count; i--;)
        for (IrInstr *instr = fn->blocks.items[i]->last; instr; instr = instr->prev)
            if (wanted ? wanted(instr) : instr->op == op)
                VEC_PUSH(fn->arena, found, instr);
    return found;
}

IrInstrs ir_collect_backward(IrFunction *fn, bool (*wanted)(const IrInstr *instr))
{
    return collect(fn, wanted, IR_OP_COUNT);
}

IrInstrs ir_collect_op(IrFunction *fn, IrOp op)
{
    return collect(fn, NULL, op);
}
