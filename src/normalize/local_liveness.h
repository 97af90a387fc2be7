/* Whether what local memory holds at a barrier can still be read. A tile that is filled anew need not be
 * copied. */
#ifndef VC4CC_NORMALIZE_LOCAL_LIVENESS_H
#define VC4CC_NORMALIZE_LOCAL_LIVENESS_H

#include "ir/ir.h"

/* By the id of each barrier. Needs normalized loops with invariants hoisted; `round` is the header of the
 * loop over rounds, or NULL. */
const bool *find_live_local_memory(IrFunction *fn, const IrBlock *round);

#endif
