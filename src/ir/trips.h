/* How often a loop runs. */
#ifndef VC4CC_IR_TRIPS_H
#define VC4CC_IR_TRIPS_H

#include "ir/polynomial.h"

/* Builds the count in the preheader, or gives NULL. The loop must be normalized, and the count is that of
 * its latch's test: other exits may end it sooner. */
IrValue ir_count_trips(IrFunction *fn, PolyCache *polys, const IrLoop *loop);

/* The phi that falls by one from the number of trips and ends the loop at zero, if there is one. */
IrInstr *ir_countdown_of(const IrLoop *loop);

/* The latch's comparison, and the result on which the loop goes round again. */
IrValue ir_latch_test(const IrLoop *loop, bool *again_if);

/* The block that the latch leaves the loop for. */
IrBlock *ir_after_latch(const IrLoop *loop);

#endif
