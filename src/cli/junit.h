/* Test results in the XML that CI services read. */
#ifndef VC4CC_CLI_JUNIT_H
#define VC4CC_CLI_JUNIT_H

#include "cli/files.h"

#include <stdbool.h>

typedef struct {
    const char *file, *name;
    const char *messages; /* the first error among them is the failure's headline */
    bool failed;
    uint64_t cycles;
    double seconds;
} Verdict;

typedef VEC(Verdict) Verdicts;

Bytes junit_report(Arena *arena, Verdicts verdicts);

#endif
