/* Which values, branches and loops may differ between the work-items that a QPU runs at once. */
#ifndef VC4CC_NORMALIZE_DIVERGENCE_H
#define VC4CC_NORMALIZE_DIVERGENCE_H

#include "ir/ir.h"

typedef struct {
    bool *varies;   /* by value; for a branch, whether its lanes may part */
    bool *diverges; /* by the index of a loop's header: whether lanes may leave at different times */
} Divergence;

/* Needs normalized loops and no critical edges. `across_team` widens it to all QPUs of a team. */
Divergence find_divergence(const IrFunction *fn, bool across_team, Arena *arena);

/* Whether the way from the value to `user` leaves a loop that diverges. */
bool leaves_divergent_loop(const Divergence *divergence, IrValue value, const IrBlock *user);

#endif
