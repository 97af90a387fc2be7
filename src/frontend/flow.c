#include "frontend/flow.h"

typedef struct {
    LLVMBasicBlockRef block;
    unsigned unvisited; /* successors */
} Visit;

static Visit visit(LLVMBasicBlockRef block)
{
    return (Visit){block, LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block))};
}

static void order_blocks(Flow *flow, LLVMValueRef function)
{
    VEC(Visit) stack = {0};
    VEC(LLVMBasicBlockRef) postorder = {0};
    VEC_PUSH(flow->arena, stack, visit(LLVMGetEntryBasicBlock(function)));
    while (stack.count) {
        Visit *top = &stack.items[stack.count - 1];
        if (!top->unvisited) {
            VEC_PUSH(flow->arena, postorder, top->block);
            stack.count--;
            continue;
        }
        LLVMBasicBlockRef next = LLVMGetSuccessor(LLVMGetBasicBlockTerminator(top->block), --top->unvisited);
        if (!value_map_get(&flow->indices, next)) {
            value_map_set(&flow->indices, next, 1);
            VEC_PUSH(flow->arena, stack, visit(next));
        }
    }

    FlowBlock *blocks = ARENA_NEW(flow->arena, FlowBlock, postorder.count);
    for (uint32_t i = 0; i < postorder.count; i++) {
        blocks[i] = (FlowBlock){.block = postorder.items[postorder.count - 1 - i], .index = i};
        value_map_set(&flow->indices, blocks[i].block, i + 1);
        VEC_PUSH(flow->arena, flow->blocks, &blocks[i]);
    }
}

Flow flow_of(Arena *arena, LLVMValueRef function)
{
    Flow flow = {.arena = arena, .indices = {.arena = arena}};
    order_blocks(&flow, function);
    VEC_EACH (from, flow.blocks) {
        LLVMValueRef jump = LLVMGetBasicBlockTerminator((*from)->block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(jump); i++) {
            FlowBlock *to = flow_block(&flow, LLVMGetSuccessor(jump, i));
            VEC_PUSH(arena, (*from)->succs, to);
            VEC_PUSH(arena, to->preds, *from);
        }
    }
    return flow;
}

FlowBlock *flow_block(const Flow *flow, LLVMBasicBlockRef block)
{
    uint64_t number = value_map_get(&flow->indices, block);
    return number ? flow->blocks.items[number - 1] : NULL;
}

FlowBlock *flow_block_of(const Flow *flow, LLVMValueRef instr)
{
    return flow_block(flow, LLVMGetInstructionParent(instr));
}

static FlowBlock *common_dominator(FlowBlock *a, FlowBlock *b)
{
    while (a != b) {
        if (a->index > b->index)
            a = a->idom;
        else
            b = b->idom;
    }
    return a;
}

/* Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm". */
static void find_dominators(Flow *flow)
{
    flow->blocks.items[0]->idom = flow->blocks.items[0];
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 1; i < flow->blocks.count; i++) {
            FlowBlock *block = flow->blocks.items[i], *idom = NULL;
            VEC_EACH (pred, block->preds)
                if ((*pred)->idom)
                    idom = idom ? common_dominator(idom, *pred) : *pred;
            changed |= idom != block->idom;
            block->idom = idom;
        }
    }
}

static bool dominates(const FlowBlock *a, const FlowBlock *b)
{
    while (b->index > a->index)
        b = b->idom;
    return a == b;
}

/* Walks back from the latches. Inner loops are already known, and count as their headers. */
static void find_loop(Flow *flow, FlowBlock *header, FlowList *work)
{
    VEC_EACH (pred, header->preds) {
        if (dominates(header, *pred))
            VEC_PUSH(flow->arena, *work, *pred);
        else if ((*pred)->index > header->index)
            flow->irreducible = true;
    }
    if (work->count) {
        header->header = header;
        flow->loop_count++;
    }
    while (work->count) {
        FlowBlock *block = work->items[--work->count];
        if (block->header) {
            for (block = block->header; block->outer;)
                block = block->outer;
            if (block == header)
                continue;
            block->outer = header;
        } else {
            block->header = header;
        }
        VEC_EACH (pred, block->preds)
            VEC_PUSH(flow->arena, *work, *pred);
    }
}

void flow_find_loops(Flow *flow)
{
    find_dominators(flow);
    FlowList work = {0};
    for (uint32_t i = flow->blocks.count; i-- > 0;)
        find_loop(flow, flow->blocks.items[i], &work);
}

bool flow_in_loop(const FlowBlock *block, const FlowBlock *header)
{
    const FlowBlock *loop = block->header;
    while (loop && loop != header)
        loop = loop->outer;
    return loop;
}
