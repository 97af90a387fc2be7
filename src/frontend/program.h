/* What the front end's files share about a loaded program. It does not change once loaded. */
#ifndef VC4CC_FRONTEND_PROGRAM_H
#define VC4CC_FRONTEND_PROGRAM_H

#include "frontend/input.h"
#include "frontend/passes/passes.h"

typedef struct {
    const char *symbol; /* its function's name, which differs from its own if the library has that too */
    BlobKernel description;
    SourcePlace place;
    Bytes bitcode;     /* has it and all that it needs from the library, and may have other kernels */
    const char *fault; /* what is wrong with its arguments or attributes, or NULL */
} KernelEntry;

typedef VEC(KernelEntry) KernelList;

struct FrontendProgram {
    Arena arena;
    FrontendOptions options;
    Diagnostics *diagnostics;
    Input input;
    bool relaxed_math, finite_math;
    SymbolList library_symbols;
    KernelList kernels;
    StringList paths, files; /* of the line tables: as Clang saw them, and base names */
};

Bytes library_bitcode(void);
/* A new module with only these kernels, which share their bitcode, and what they use. */
LLVMModuleRef extract_kernels(LLVMContextRef context, const KernelEntry *kernels, uint32_t count);
uint32_t program_file_index(const FrontendProgram *program, const char *path);

/* Reports the time since `*since`, and sets that to now. A null stage only sets it. */
void end_stage(const FrontendProgram *program, const char *stage, double *since);
/* Returns freed memory to the system, if there will be much after work on `bitcode`. */
void release_memory(Bytes bitcode);
/* For --save-temps. */
void save_module(const FrontendProgram *program, LLVMModuleRef module, const char *stage);

/* The module's kernels, in order, and their functions. */
KernelList describe_kernels(Arena *arena, LLVMModuleRef module, ValueList *functions);

/* Fills in `forms`, by FrontendForm; there may be no twin. False if `p` has a fault. */
bool optimize_kernel(const FrontendProgram *program, const KernelEntry *entry, Pipeline *p,
                     LLVMValueRef forms[2]);

#endif
