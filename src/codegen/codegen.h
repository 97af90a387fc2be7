/* From lowered SSA to encoded QPU words. docs/back-end.md walks through the phases. */
#ifndef VC4CC_CODEGEN_CODEGEN_H
#define VC4CC_CODEGEN_CODEGEN_H

#include "ir/ir.h"

#include <stdio.h>

enum { CODEGEN_FEWEST_REGISTERS = 8 };

typedef struct MachineFunction MachineFunction;

/* Starts as {0}. */
typedef struct {
    uint32_t registers; /* how many of ra and rb together may be used; 0 for all */
    bool validate;      /* check the allocation and the schedule; a fault aborts */
    /* Asked about each optional phase, by name. May be NULL. */
    bool (*skip)(void *context, const char *phase);
    /* Called as each phase ends, to time it or to pass `code` to codegen_print. May be NULL. */
    void (*after)(void *context, const char *phase, const MachineFunction *code);
    void *context;
} CodegenOptions;

typedef struct {
    const uint64_t *code;
    const uint32_t *inputs;
    const BlobLine *lines;
    uint32_t code_count, input_count, line_count;
    uint32_t spill_bytes;   /* RAM per QPU */
    uint32_t resume_offset; /* in bytes */
    /* For choosing among variants. */
    uint32_t spilled_values;   /* those kept in the VPM or in RAM */
    uint32_t largest_hot_loop; /* instructions in the longest innermost loop, cold blocks left out */
                               /* Each block counts as often as ir_frequency says. */
    uint64_t weighted_cycles;
    uint64_t weighted_transfers; /* of spills, to and from RAM */
} CodegenResult;

/* Needs reducible SSA with no IR_HIGH operation and `uniform` set. Changes `fn`, and adds remarks to it. The
 * result lives in its arena. */
CodegenResult codegen(IrFunction *fn, const CodegenOptions *options);

/* The phases in order; NULL past the last. */
const char *codegen_phase_name(uint32_t index);
bool codegen_phase_is_optional(uint32_t index);

void codegen_print(FILE *out, const MachineFunction *code);

#endif
