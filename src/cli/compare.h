/* Whether a buffer holds what it should. */
#ifndef VC4CC_CLI_COMPARE_H
#define VC4CC_CLI_COMPARE_H

#include "cli/element.h"
#include "runtime-lite/blob.h"

/* A float passes if |got - want| <= absolute + relative * |want|; an integer gets only the absolute part. */
typedef struct {
    double absolute, relative;
} Tolerance;

typedef struct {
    Array values;
    Tolerance tolerance;
    const char *authority; /* for the message: "should be", "pocl gives" */
} Expectation;

/* Compares structs field by field, and ignores padding. Returns NULL, or a message about the first
 * difference. */
const char *compare_buffer(Arena *arena, const BlobArg *parameter, const Array *got, const Expectation *want);

#endif
