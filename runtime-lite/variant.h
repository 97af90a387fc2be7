/* The contract between compiled code and the launch planner (plan.c). */
#ifndef VC4RT_VARIANT_H
#define VC4RT_VARIANT_H

#include <stdint.h>

/* When a variant may run and what it needs. Every field is a uint32_t: blobs store it as words. */
typedef struct {
    uint32_t mapping;       /* how work-items are laid on lanes */
    uint32_t vectors;       /* vectors of 16 work-items that a QPU runs at once */
    uint32_t disjoint;      /* 1: no written buffer may overlap another argument's */
    uint32_t spill_bytes;   /* RAM per QPU for spilled registers */
    uint32_t private_bytes; /* RAM per work-item */
    uint32_t resume_offset; /* bytes from the start of the code to where a suspended QPU goes on */
} VariantRules;

#endif
