/* Replaces a loop of any shape by copies of its blocks. */
#ifndef VC4CC_IR_UNROLL_H
#define VC4CC_IR_UNROLL_H

#include "ir/ir.h"

/* The loop must be normalized, have an exit, and never run its header more than `trips` times in a row. Each
 * copy keeps its exits. Leaves the control flow analyzed. */
void ir_unroll(IrFunction *fn, const IrLoop *loop, uint32_t trips);

#endif
