/* Builds branches and loops in the middle of a block. Values leave them through variables.h.
 *
 * Splitting a block takes time for all that follows, so passes that do it often work backward. */
#ifndef VC4CC_IR_FLOW_H
#define VC4CC_IR_FLOW_H

#include "ir/variables.h"

typedef struct {
    IrBlock *otherwise, *join;
} IrIf;

/* `op` is IR_BRANCH or IR_BRANCH_ANY. A rare branch's first arm is cold. */
IrIf ir_if(IrBuilder *b, IrOp op, IrValue truth, bool rare);
void ir_else(IrBuilder *b, IrIf *branch);
void ir_end_if(IrBuilder *b, IrIf *branch);

/* A loop that runs at least once. */
IrBlock *ir_do(IrBuilder *b);
void ir_while(IrBuilder *b, IrBlock *header, IrOp op, IrValue truth);

/* A loop that runs `times` times, at least once, and counts them in a variable. */
typedef struct {
    IrBlock *header;
    uint32_t counter;
} IrRepeat;

IrRepeat ir_repeat(IrBuilder *b, uint32_t counter, IrValue times);
void ir_end_repeat(IrBuilder *b, IrRepeat loop);

/* The instructions for which `wanted` holds, or of one operation, last first. */
typedef VEC(IrInstr *) IrInstrs;
IrInstrs ir_collect_backward(IrFunction *fn, bool (*wanted)(const IrInstr *instr));
IrInstrs ir_collect_op(IrFunction *fn, IrOp op);

#endif
