/* Runs vc4cc as a child process. */
#ifndef VC4RT_CACHE_COMPILER_H
#define VC4RT_CACHE_COMPILER_H

#include "build_options.h"
#include "cache_entry.h"

typedef struct {
    char *blob, *depfile; /* the caller frees both */
    size_t blob_size;
} CompilerOutput;

/* Appends the compiler's messages to `log`. */
Vc4rtStatus compiler_run(const char *compiler, Slice input, const BuildOptions *options,
                         CompilerOutput *output, Text *log);

/* Differs between two builds of the compiler; 0 if the file cannot be read. */
uint64_t compiler_identity(const char *compiler);

#endif
