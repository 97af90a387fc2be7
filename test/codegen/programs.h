/* Random lowered programs, and what they should compute. */
#ifndef VC4CC_TEST_CODEGEN_PROGRAMS_H
#define VC4CC_TEST_CODEGEN_PROGRAMS_H

#include "ir/ir.h"

/* Arguments: the input table, the output rows, code that returns r2 - r3, and then plain numbers. */
enum { ARGUMENT_IN, ARGUMENT_OUT, ARGUMENT_CALLEE, FIRST_NUMBER, ARGUMENT_COUNT = 24 };
enum { INPUT_WORDS = 256, OUTPUT_ROWS = 256, FIRST_VPM_ROW = 10 };

typedef struct {
    uint32_t statements;
    uint32_t width;    /* how many values stay in use, which sets the pressure */
    uint32_t branches; /* in 100 statements */
} ProgramShape;

IrFunction *random_program(Arena *arena, uint64_t seed, ProgramShape shape);

/* A VDW stores the first staging row, and a VDR fills it. */
void run_reference(const IrFunction *fn, const uint32_t *arguments, const uint32_t *in, uint32_t *out);

#endif
