#ifndef VC4RT_OPENCL_PROGRAM_H
#define VC4RT_OPENCL_PROGRAM_H

#include "context.h"

#include <pthread.h>

typedef enum { INPUT_SOURCE, INPUT_SPIR, INPUT_IL, INPUT_BLOB } ProgramInput;

struct _cl_program { /* NOLINT(bugprone-reserved-identifier) */
    Object object;
    cl_context context;
    ProgramInput input_kind;
    char *input; /* with a NUL after it; NULL for a blob */
    size_t input_size;

    pthread_mutex_t lock; /* for the rest */
    cl_build_status status;
    Vc4rtProgram *executable;
    char *options, *log;
    unsigned pins; /* one for each kernel */
};

/* No build can replace the executable between these two calls. program_pin returns its description, or NULL
 * if there is none. */
const BlobProgram *program_pin(cl_program program);
void program_unpin(cl_program program);

#endif
