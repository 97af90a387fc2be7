/* The JSON files that `vc4cc check` runs; docs/validation.md describes them. */
#ifndef VC4CC_CLI_CASE_FILE_H
#define VC4CC_CLI_CASE_FILE_H

#include "cli/compare.h"
#include "cli/files.h"
#include "cli/launch.h"
#include "cli/options.h"

enum { CASE_FILE_MAX_BYTES = 16 * 1024 * 1024 };

typedef struct {
    const char *name;
    const char *place;  /* "FILE:LINE" */
    const char *source; /* as seen from the working folder */
    Strings options;
    LaunchRequest request;
    Settings expected;
    Tolerance tolerance;
    uint64_t max_cycles;   /* 0 for no budget */
    const char *reference; /* part of another OpenCL platform's name, or NULL */
    bool use_oclgrind;
} Case;

typedef VEC(Case) Cases;

/* `text` was read from `path`. Returns NULL, or a message that starts with the file's name and the line. */
const char *case_file_parse(Arena *arena, const char *path, Bytes text, Cases *cases);

#endif
