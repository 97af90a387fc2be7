/* Replaces a loop of one block by copies of its body, which are built in front of it. Uses variables.h. */
#ifndef VC4CC_IR_COPY_LOOP_H
#define VC4CC_IR_COPY_LOOP_H

#include "ir/flow.h"

typedef struct {
    IrBuilder b;
    IrBlock *body;
    IrValue *copies; /* by id, in the latest iteration that was built */
} LoopCopier;

/* `copies` has room for all the function's values. */
LoopCopier loop_copier(IrFunction *fn, const IrLoop *loop, IrValue *copies);

/* The next iteration to be built will be the first. */
void loop_restart(LoopCopier *copier);
void loop_copy_iteration(LoopCopier *copier);
IrValue loop_copy_of(const LoopCopier *copier, IrValue value);

/* From here on, the value's users get what it was in the last iteration that ran. */
void loop_take_result(LoopCopier *copier, IrValue value);

/* Takes all other results, and leaves the old loop empty. */
void loop_retire(LoopCopier *copier);

/* A variable that the copier does not use. */
uint32_t loop_spare_variable(const LoopCopier *copier);

#endif
