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

/* A QPU's uniform stream holds its frame's address, its first VPM row, and then the variant's inputs. */
typedef enum {
    INPUT_ARGUMENT,  /* index: a word of the argument block */
    INPUT_CONSTANTS, /* the address of the kernel's tables */
    INPUT_PRINTF_BUFFER,
    INPUT_WORK_DIM,
    INPUT_GLOBAL_SIZE, /* index: the dimension, for these four */
    INPUT_LOCAL_SIZE,
    INPUT_NUM_GROUPS,
    INPUT_GLOBAL_OFFSET,
    INPUT_SPILL_AREA, /* this QPU's `spill_bytes`, at a multiple of 64 */
    INPUT_KIND_COUNT,
} VariantInput;

#define VARIANT_INPUT(kind, index) ((uint32_t)(kind) << 16 | (uint32_t)(index))

/* Added to local and private offsets to make pointers. */
enum { VARIANT_POINTER_BIAS = 1 << 20 };

#endif
