/* What one work-item's code tells about the best ways to lay its range on the lanes. */
#ifndef VC4CC_NORMALIZE_TRAITS_H
#define VC4CC_NORMALIZE_TRAITS_H

#include "ir/ir.h"

typedef struct {
    uint32_t size;            /* in instructions */
    uint32_t dimensions;      /* that its range is likely to have */
    uint32_t lane_dimension;  /* along which memory is most nearly contiguous */
    uint32_t stack_dimension; /* along which neighbours load the same words in a loop; else the lanes' */
    bool needs_groups;        /* it has barriers or local memory */
    bool has_flat_groups;     /* a guess that they have only one dimension */
    bool gathers;             /* in a loop: more vectors would only crowd the caches */
    bool has_loop;
    bool has_open_ended_loop; /* in a group: neither a small count nor the size of its data limits it */
} KernelTraits;

KernelTraits find_traits(IrFunction *fn);

#endif
