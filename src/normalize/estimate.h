/* A rough model of a variant's time, good enough for the planner to choose among a kernel's variants. */
#ifndef VC4CC_NORMALIZE_ESTIMATE_H
#define VC4CC_NORMALIZE_ESTIMATE_H

#include "ir/ir.h"

typedef struct {
    /* In one round: */
    uint64_t operations;
    uint64_t waits;  /* clocks, of one QPU by itself */
    uint64_t shared; /* clocks of the busiest unit that it shares, times the QPUs that do */
    /* Outside cold blocks: */
    uint64_t weighted_operations; /* weighted as the back end weights its cycles */
    uint32_t size;
    bool has_divergent_loop;
} Estimate;

/* Needs fully lowered code. */
Estimate estimate_time(const IrFunction *fn);

#endif
