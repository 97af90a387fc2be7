/* The whole compiler: an input file and options in, a blob out. */
#ifndef VC4CC_COMPILE_H
#define VC4CC_COMPILE_H

#include "frontend/frontend.h"

typedef struct {
    FrontendOptions frontend;
    const char *dump_after; /* a pass's name, "all", or NULL */
    const char *const *skipped_passes;
    uint32_t skipped_pass_count;
    uint32_t jobs;      /* threads; at least 1 */
    uint32_t registers; /* 0 for all */
    uint32_t budget;    /* if not 0, the work after which a QPU suspends itself */
    bool validate, time_passes;
    /* If set, called as each kernel is started, from any thread. */
    void (*progress)(const char *kernel, uint32_t index, uint32_t count);
} CompileOptions;

/* Lives in the caller's arena. */
typedef struct {
    const void *blob;
    size_t blob_size;
    const char *const *dependencies;
    uint32_t dependency_count;
} CompileResult;

/* Returns false after reporting why. */
bool compile(Arena *arena, const CompileOptions *options, Diagnostics *diagnostics, CompileResult *result);

/* The passes in order; NULL past the last. */
const char *compile_pass_name(uint32_t index);
bool compile_pass_is_optional(uint32_t index);

#endif
