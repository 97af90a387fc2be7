/* Turns one optimized, fully inlined LLVM kernel into our IR. The module is left unchanged. */
#ifndef VC4CC_FRONTEND_IMPORT_IMPORT_H
#define VC4CC_FRONTEND_IMPORT_IMPORT_H

#include "ir/ir.h"

#include <llvm-c/Types.h>

typedef struct {
    void *context;
    /* The index of a file named in the debug lines. Asked again only when the file changes. */
    uint32_t (*file_index)(void *context, const char *file);
    /* Called at most once. `instruction` is NULL if the kernel as a whole is at fault. */
    void (*fail)(void *context, LLVMValueRef instruction, const char *message);
    Arena *description_arena; /* for the tables that go into the description; NULL for the function's */
    bool assume_no_nans;      /* -cl-finite-math-only */
} ImportHooks;

/* Reads the description's name and arguments (parameter i is args[i]). Extends its constants, relocations and
 * local_bytes, so that they suit every form of the kernel imported so far. Returns NULL after `fail`. */
IrFunction *import_kernel(Arena *arena, LLVMValueRef function, BlobKernel *description,
                          const ImportHooks *hooks);

#endif
