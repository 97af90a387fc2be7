/* From an input file (OpenCL C, LLVM text or bitcode, SPIR 1.2, SPIR-V) to our IR.
 *
 * frontend_load runs once. Each kernel is then optimized and imported by itself, in an LLVM context of its
 * own, so different kernels may be on different threads and the result does not depend on how many. */
#ifndef VC4CC_FRONTEND_FRONTEND_H
#define VC4CC_FRONTEND_FRONTEND_H

#include "ir/ir.h"
#include "support/diagnostic.h"

enum {
    FRONTEND_MAX_INPUT_BYTES = 16 * 1024 * 1024,
    FRONTEND_MAX_EXPANDED_BYTES = 20 * 1024 * 1024, /* of source, once preprocessed */
    FRONTEND_MAX_NESTING = 256,                     /* of brackets in source, and of calls */
    FRONTEND_MAX_KERNELS = 4096,                    /* in one program */
    FRONTEND_MAX_INSTRUCTIONS = 1000000,            /* LLVM's, in one kernel after inlining */
};

/* The strings must outlive the program. */
typedef struct {
    const char *input;                  /* "-" is standard input */
    const char *stdin_name;             /* what messages and line tables call it; NULL for "<stdin>" */
    const char *const *clang_arguments; /* -D, -U, -I, -cl-*, -W*, -w, one word each, as the user gave them */
    uint32_t clang_argument_count;
    bool unoptimized;       /* -O0 or -cl-opt-disable: no unrolling, code motion or twin */
    bool validate;          /* run LLVM's verifier on each result */
    bool keep_going;        /* a kernel's failure is a warning instead of an error */
    const char *save_temps; /* if set, stages are written to PREFIX.input.ll, PREFIX.KERNEL.ll and so on */
    /* If set, told how long each stage took. Called from whichever thread did the work. */
    void (*report_time)(void *context, const char *stage, double seconds);
    void *report_context;
} FrontendOptions;

typedef struct FrontendProgram FrontendProgram;
typedef struct FrontendKernel FrontendKernel;

/* Call it before starting threads. Returns NULL after reporting why. */
FrontendProgram *frontend_load(const FrontendOptions *options, Diagnostics *diagnostics);
void frontend_free(FrontendProgram *program);

uint32_t frontend_kernel_count(const FrontendProgram *program);
const char *frontend_kernel_name(const FrontendProgram *program, uint32_t index);

/* What IrLocation.file indexes: base names, for the blob. */
const char *const *frontend_files(const FrontendProgram *program, uint32_t *count);

/* Every file that was read, the input first, as plain paths: what a depfile or a cache entry lists. */
const char *const *frontend_dependencies(const FrontendProgram *program, uint32_t *count);

/* The command that preprocesses and parses source for this device, less the user's arguments and the input:
 * for tools that must see a kernel as the compiler does. NULL-terminated; the first word is the program. */
const char *const *frontend_clang_command(void);
/* What this program's source needs beyond that command. NULL-terminated. */
const char *const *frontend_source_options(const FrontendProgram *program);

/* Optimizes one kernel and describes it: all but its variants, allocated in `arena`. If it cannot be
 * compiled, the reason is reported and put in `description->failure`, and the result is NULL. */
FrontendKernel *frontend_open_kernel(const FrontendProgram *program, uint32_t index, Arena *arena,
                                     BlobKernel *description);
void frontend_close_kernel(FrontendKernel *kernel);

typedef enum {
    FRONTEND_GENERAL,  /* right for any arguments */
    FRONTEND_DISJOINT, /* assumes that no buffer marked BLOB_ARG_WRITTEN overlaps another argument */
} FrontendForm;

/* The disjoint form is the general one's "twin". It exists if a store to global memory may come before a load
 * through another argument. */
bool frontend_has_disjoint_twin(const FrontendKernel *kernel);

/* A fresh copy in `arena`. */
IrFunction *frontend_import(const FrontendKernel *kernel, FrontendForm form, Arena *arena);

#endif
