/* How a value differs from lane to lane, in code whose branches all lanes take together. */
#ifndef VC4CC_IR_SHAPE_H
#define VC4CC_IR_SHAPE_H

#include "ir/ir.h"

/* A stride says that lane i holds lane 0's value plus i times the stride; 0 is a uniform value. */
enum { IR_NO_STRIDE = INT32_MIN };

typedef struct {
    const int32_t *strides;
    uint32_t count;
} IrShapes;

/* Needs analyzed control flow. Also sets every value's `uniform`; what comes from a peripheral or a routine
 * keeps the flag that it was made with. */
IrShapes ir_find_shapes(IrFunction *fn);

/* Also answers for values built since the analysis. */
int32_t ir_stride(IrShapes shapes, IrValue value);

#endif
