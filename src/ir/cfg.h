/* Block order, dominators and loops. The control flow must be reducible. */
#ifndef VC4CC_IR_CFG_H
#define VC4CC_IR_CFG_H

#include "ir/ir.h"

/* Drops unreachable blocks, and orders the rest so that only a loop's back edges lead backward and each
 * loop's blocks stand together. Fills in the fields of blocks and loops that name it. */
void ir_analyze_cfg(IrFunction *fn);

/* Gives each loop one preheader, which is its header's predecessor 0 and leads nowhere else, and one back
 * edge, from predecessor 1. Analyzes the result. */
void ir_normalize_loops(IrFunction *fn);

/* Splits each edge from a block with two successors to one with several predecessors. Analyzes the result. */
void ir_split_critical_edges(IrFunction *fn);

/* Sends the edges from the predecessors marked in `moves` through one new block, which becomes the last
 * predecessor. */
IrBlock *ir_funnel_edges(IrFunction *fn, IrBlock *block, const bool *moves);

static inline bool ir_dominates(const IrBlock *a, const IrBlock *b)
{
    return a->dom_enter <= b->dom_enter && b->dom_leave <= a->dom_leave;
}

/* Constants have no block and lie in no loop. */
static inline bool ir_loop_contains(const IrLoop *loop, const IrBlock *block)
{
    return block && block->index >= loop->header->index && block->index < loop->end;
}

static inline uint32_t ir_loop_depth(const IrBlock *block)
{
    return block && block->loop ? block->loop->depth : 0;
}

enum { IR_DEEPEST_WEIGHED_LOOP = 6 };

/* A guess at how often the block runs: eight times more in each loop, and never if it is cold. */
static inline uint32_t ir_frequency(const IrBlock *block)
{
    return block->cold ? 0 : 1U << 3 * min_u32(ir_loop_depth(block), IR_DEEPEST_WEIGHED_LOOP);
}

static inline IrBlock *ir_preheader(const IrLoop *loop)
{
    return loop->header->preds.items[0];
}

static inline IrBlock *ir_latch(const IrLoop *loop)
{
    return loop->header->preds.items[1];
}

#endif
