/* Imports the kernel @k from LLVM text, for the interpreter. */
#ifndef VC4CC_TEST_IMPORT_IMPORTING_H
#define VC4CC_TEST_IMPORT_IMPORTING_H

#include "frontend/import/import.h"
#include "ir/optimize.h"
#include "ir/validate.h"
#include "test/check.h"
#include "test/ir/interpreter.h"

#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <string.h>

typedef struct {
    Arena arena;
    BlobKernel description;
    IrFunction *fn;
    const char *failure;
} Imported;

static inline uint32_t only_file(void *context, const char *file)
{
    (void)context;
    (void)file;
    return 0;
}

static inline void keep_failure(void *context, LLVMValueRef instruction, const char *message)
{
    (void)instruction;
    Imported *imported = context;
    imported->failure = arena_printf(&imported->arena, "%s", message);
}

/* @k takes a buffer %p, and may take a struct of 12 bytes after it. Returns whether it was imported. */
static inline bool import_text(Imported *imported, const char *text)
{
    static const BlobArg args[] = {{.kind = BLOB_ARG_GLOBAL},
                                   {.kind = BLOB_ARG_VALUE, .size = 12, .word = 1}};
    if (!strstr(text, "target datalayout"))
        text = arena_printf(&imported->arena, "target datalayout = \"e-p:32:32-p1:32:32-i64:64\"\n%s", text);
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module;
    char *error;
    if (LLVMParseIRInContext(context, LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "test"),
                             &module, &error)) {
        fprintf(stderr, "%s\n", error);
        abort();
    }
    LLVMValueRef kernel = LLVMGetNamedFunction(module, "k");
    imported->description.name = "k";
    imported->description.args = args;
    imported->description.arg_count = LLVMCountParams(kernel);
    ImportHooks hooks = {.context = imported, .file_index = only_file, .fail = keep_failure};
    imported->fn = import_kernel(&imported->arena, kernel, &imported->description, &hooks);
    LLVMDisposeModule(module);
    LLVMContextDispose(context);
    const char *fault = imported->fn ? ir_validate(imported->fn, IR_ALLOW_HIGH) : NULL;
    if (!CHECK(!fault))
        fprintf(stderr, "    %s\n%s\n", fault, text);
    if (imported->fn && !fault)
        ir_clean_up(imported->fn);
    return imported->fn && !fault;
}

static inline bool must_import(Imported *imported, const char *text)
{
    if (CHECK(import_text(imported, text)))
        return true;
    fprintf(stderr, "    %s\n%s\n", imported->failure ? imported->failure : "invalid", text);
    return false;
}

/* Each lane gets %row, which points at 64 bytes of its own. */
static inline const char *kernel_with_rows(Imported *imported, const char *declarations, const char *body)
{
    return arena_printf(&imported->arena,
                        "%s\ndeclare i32 @__vc4_global_id(i32)\n"
                        "define void @k(ptr addrspace(1) %%p) {\nentry:\n"
                        "%%id = call i32 @__vc4_global_id(i32 0)\n"
                        "%%row = getelementptr [64 x i8], ptr addrspace(1) %%p, i32 %%id\n"
                        "%%second = getelementptr i8, ptr addrspace(1) %%row, i32 16\n"
                        "%%third = getelementptr i8, ptr addrspace(1) %%row, i32 32\n"
                        "%%out = getelementptr i8, ptr addrspace(1) %%row, i32 48\n%s\nret void\n}\n",
                        declarations, body);
}

static inline uint32_t *row_of(Machine *machine, uint32_t lane)
{
    return &machine->global[16 * lane];
}

#endif
