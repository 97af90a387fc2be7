/* Optimizations that know nothing of the QPU. Each leaves the control flow analyzed. */
#ifndef VC4CC_IR_OPTIMIZE_H
#define VC4CC_IR_OPTIMIZE_H

#include "ir/ir.h"

/* Simplifies, merges equal values, straightens control flow and removes what is unused. Pure operations
 * with no operands end up in the entry block. */
void ir_clean_up(IrFunction *fn);

void ir_remove_dead_code(IrFunction *fn);

/* Folds constant branches, turns short ones into selects and joins blocks. Returns whether it did any. */
bool ir_straighten(IrFunction *fn);

/* Moves pure operations out of the loops in which they do not change. Leaves the loops normalized. */
void ir_hoist_invariants(IrFunction *fn);

#endif
