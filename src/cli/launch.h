/* One run of a kernel on data that was given by name: what `run` and `check` have in common. */
#ifndef VC4CC_CLI_LAUNCH_H
#define VC4CC_CLI_LAUNCH_H

#include "cli/files.h"
#include "cli/values.h"
#include "runtime-lite/blob.h"
#include "runtime-lite/vc4rt.h"

/* A parameter's name, and a value in the notation of values.h. */
typedef struct {
    const char *name, *text;
} Setting;

typedef VEC(Setting) Settings;

typedef struct {
    const char *kernel;                  /* NULL if the program has only one */
    const char *global, *local, *offset; /* extents; the last two may be NULL */
    const char *anchor;                  /* data files are sought beside this one */
    uint32_t seed;
    Settings arguments;
} LaunchRequest;

typedef enum {
    ARGUMENT_UNUSED,
    ARGUMENT_VALUE,
    ARGUMENT_BUFFER,
    ARGUMENT_SHARED, /* another argument's buffer */
    ARGUMENT_NULL,
    ARGUMENT_LOCAL, /* only the data's size counts */
} ArgumentKind;

typedef struct {
    ArgumentKind kind;
    Array data;
    uint32_t owner; /* the argument whose buffer this is: itself unless shared */
} Argument;

typedef struct {
    const BlobKernel *kernel;
    Vc4rtRange range;
    Argument *arguments;
} Launch;

/* Each argument has random numbers of its own. */
ValueContext value_context(const LaunchRequest *request, const Launch *launch, uint32_t argument);

/* Each of these returns NULL, or what is wrong. */

const char *find_kernel(Arena *arena, const BlobProgram *program, const char *name,
                        const BlobKernel **kernel);
/* Gives the index of the argument that owns the buffer passed as `name`. */
const char *launch_find_buffer(Arena *arena, const Launch *launch, const char *name, uint32_t *index);

const char *launch_prepare(Arena *arena, const BlobProgram *program, const LaunchRequest *request,
                           Launch *launch);

/* `results` gets one array for each argument; a buffer's holds its contents after the run. */
const char *launch_run(Arena *arena, const Launch *launch, Vc4rtDevice *device, Bytes blob, Array **results,
                       Vc4rtStats *stats);

#endif
