/* What the passes that lower loads through the caches share. */
#ifndef VC4CC_NORMALIZE_LOADS_H
#define VC4CC_NORMALIZE_LOADS_H

#include "ir/flow.h"
#include "ir/shape.h"
#include "runtime-lite/plan.h"

/* Idle lanes and early loads may each stray this far from a buffer. */
enum { LOAD_STRAY_BYTES = PLAN_READ_MARGIN / 2 };

/* In a load's `imm`: it must use this TMU. */
enum { LOAD_ON_TMU1 = 1 };

/* Whether the idle lanes' addresses are near enough to an active lane's to be left alone. */
bool load_needs_no_mask(const IrInstr *load, IrShapes shapes);

/* A load cannot be masked, so idle lanes get an address that is always valid. */
void load_request(IrBuilder *b, uint32_t tmu, IrValue address, IrValue mask);
IrValue load_receive(IrBuilder *b, uint32_t tmu, const IrInstr *load);

/* The loads of an innermost loop, in order; none if the loop waits at a barrier. */
IrInstrs loads_of_loop(const IrFunction *fn, const IrLoop *loop);

#endif
