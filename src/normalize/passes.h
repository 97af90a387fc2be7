/* The passes that turn one work-item's code into a QPU's. pipeline.c gives their order. */
#ifndef VC4CC_NORMALIZE_PASSES_H
#define VC4CC_NORMALIZE_PASSES_H

#include "ir/ir.h"

/* One variant of a kernel on its way down. Passes obey `rules` and fill in what the launch must provide. */
typedef struct {
    const BlobKernel *kernel;
    VariantRules rules;
    bool is_short_of_registers;
    bool is_abandoned;       /* what the rules ask for cannot be done */
    bool relies_on_disjoint; /* set where `rules.disjoint` made a difference */
} Lowering;

/* Instructions, in all the vectors of a group whose local memory is to be dissolved. */
enum { LARGEST_DISSOLVED = 16000 };

static inline bool is_local_access(const IrInstr *instr)
{
    return ir_is(instr, IR_MEMORY) && instr->access.space == IR_LOCAL;
}

static inline bool is_private_access(const IrInstr *instr)
{
    return ir_is(instr, IR_MEMORY) && instr->access.space == IR_PRIVATE;
}

typedef void Pass(IrFunction *fn, Lowering *lowering);

/* On one work-item's code. */
Pass enclose_locks, promote_private, fold_group_ids, bound_counters, sink_stores, write_back, forward_stores,
    mark_stale_loads, mark_gathers, split_loops, unroll_rows, merge_accesses, merge_narrow_loads;
/* From there to a QPU's. */
Pass unroll_for_group, map_work_items, split_lanes, mask_divergence, join_partners, replicate_vectors;
/* On a QPU's code. */
Pass fold_lanes, dissolve_local, merge_counters, gather_atomics, local_on_chip, lower_barriers,
    regroup_addresses, raise_loads, reverse_stores, interleave_stores, stack_stores, lower_atomics, lower_dma,
    count_down, slide_windows, buffer_rows, stream_loads, pack_loads, prefetch_loads, lower_loads,
    lower_divide, lower_multiply, meter_work, sink_invariants, warm_code;

#endif
