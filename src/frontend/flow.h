/* The order, dominators and loops of an LLVM function's blocks, which the C API does not give. */
#ifndef VC4CC_FRONTEND_FLOW_H
#define VC4CC_FRONTEND_FLOW_H

#include "frontend/llvm.h"
#include "frontend/value_map.h"

typedef struct FlowBlock FlowBlock;
typedef VEC(FlowBlock *) FlowList;

struct FlowBlock {
    LLVMBasicBlockRef block;
    uint32_t index; /* in reverse postorder, so an edge that does not go up closes a cycle */
    FlowList preds, succs;
    /* From flow_find_loops: */
    FlowBlock *idom;
    FlowBlock *header; /* of the innermost natural loop, or NULL; a header is its own */
    FlowBlock *outer;  /* for a header, that of the loop around it */
};

typedef struct {
    Arena *arena;
    FlowList blocks; /* those that can be reached, by index */
    ValueMap indices;
    /* From flow_find_loops: */
    uint32_t loop_count;
    bool irreducible;
} Flow;

Flow flow_of(Arena *arena, LLVMValueRef function);
void flow_find_loops(Flow *flow);

FlowBlock *flow_block(const Flow *flow, LLVMBasicBlockRef block); /* NULL if it cannot be reached */
FlowBlock *flow_block_of(const Flow *flow, LLVMValueRef instr);
bool flow_in_loop(const FlowBlock *block, const FlowBlock *header);

#endif
