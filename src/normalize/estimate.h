/* A rough model of a variant's time, good enough for the planner to choose among a kernel's variants. */
#ifndef VC4CC_NORMALIZE_ESTIMATE_H
#define VC4CC_NORMALIZE_ESTIMATE_H

#include "ir/ir.h"

/* In clocks, each weighted by 8 for every loop around it, as the back end weights instructions. */
typedef struct {
    uint64_t waits;        /* of one QPU by itself */
    uint64_t shared;       /* of the busiest unit that it shares, times the QPUs that do */
    uint32_t instructions; /* outside cold blocks, unweighted */
    bool has_divergent_loop;
} Estimate;

/* Needs fully lowered code. */
Estimate estimate_time(const IrFunction *fn);

#endif
