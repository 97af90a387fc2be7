/* One kernel, optimized and imported in an LLVM context of its own, which the back end never sees. */
#include "frontend/import/import.h"
#include "frontend/program.h"

#include <string.h>

struct FrontendKernel {
    const FrontendProgram *program;
    const KernelEntry *entry;
    Arena *arena; /* the description's */
    BlobKernel *description;
    Arena forms_arena;
    IrFunction *forms[2]; /* by FrontendForm */
};

static void fail_with(FrontendKernel *kernel, SourcePlace place, const char *reason)
{
    const FrontendProgram *program = kernel->program;
    const char *name = kernel->description->name;
    place = place.file ? place : kernel->entry->place;
    if (program->options.keep_going)
        diagnose(program->diagnostics, DIAGNOSTIC_WARNING, place, "kernel '%s' is left out: %s", name,
                 reason);
    else
        diagnose(program->diagnostics, DIAGNOSTIC_ERROR, place, "in kernel '%s': %s", name, reason);

    const char *file = basename(place.file);
    kernel->description->failure = place.line
                                       ? arena_printf(kernel->arena, "%s:%u: %s", file, place.line, reason)
                                       : arena_printf(kernel->arena, "%s", reason);
}

static const char *copy_text(Arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text) + 1);
}

static BlobArg *copy_description(Arena *arena, const BlobKernel *from, BlobKernel *to)
{
    BlobArg *args = ARENA_NEW(arena, BlobArg, from->arg_count + 1);
    *to = *from;
    to->name = copy_text(arena, from->name);
    to->attributes = copy_text(arena, from->attributes);
    to->args = args;
    for (uint32_t i = 0; i < from->arg_count; i++) {
        args[i] = from->args[i];
        args[i].name = copy_text(arena, args[i].name);
        args[i].type = copy_text(arena, args[i].type);
        args[i].base_type = copy_text(arena, args[i].base_type);
    }
    return args;
}

static uint32_t file_index(void *context, const char *file)
{
    const FrontendKernel *kernel = context;
    return program_file_index(kernel->program, file);
}

static void import_failed(void *context, LLVMValueRef instruction, const char *message)
{
    FrontendKernel *kernel = context;
    fail_with(kernel, instruction ? place_of(kernel->arena, instruction) : (SourcePlace){0}, message);
}

static void build_forms(FrontendKernel *kernel, Pipeline *p)
{
    const FrontendProgram *program = kernel->program;
    LLVMValueRef functions[COUNT_OF(kernel->forms)] = {0};
    if (p->fault || !optimize_kernel(program, kernel->entry, p, functions)) {
        fail_with(kernel, p->fault_place, p->fault);
        return;
    }
    if (p->uses_double)
        diagnose(program->diagnostics, DIAGNOSTIC_WARNING, (SourcePlace){.file = program->input.name},
                 "'double' arithmetic runs in software, about a hundred times slower than 'float'");
    kernel->description->uses_printf =
        LLVMGetNamedFunction(LLVMGetGlobalParent(functions[FRONTEND_GENERAL]), PRINTF_BUFFER) != NULL;

    double since = 0;
    end_stage(program, NULL, &since);
    ImportHooks hooks = {kernel, file_index, import_failed, kernel->arena, program->finite_math};
    for (size_t form = 0; form < COUNT_OF(functions) && functions[form] && !kernel->description->failure;
         form++)
        kernel->forms[form] =
            import_kernel(&kernel->forms_arena, functions[form], kernel->description, &hooks);
    end_stage(program, "import", &since);
}

FrontendKernel *frontend_open_kernel(const FrontendProgram *program, uint32_t index, Arena *arena,
                                     BlobKernel *description)
{
    FrontendKernel *kernel = ARENA_NEW(arena, FrontendKernel, 1);
    const KernelEntry *entry = &program->kernels.items[index];
    *kernel =
        (FrontendKernel){.program = program, .entry = entry, .arena = arena, .description = description};

    Arena scratch = {0};
    Pipeline p = {.arena = &scratch,
                  .context = new_context(NULL),
                  .args = copy_description(arena, &entry->description, description),
                  .library_symbols = program->library_symbols,
                  .relaxed_math = program->relaxed_math,
                  .fault = entry->fault};
    LLVMContextSetDiscardValueNames(p.context, true);
    p.builder = LLVMCreateBuilderInContext(p.context);
    build_forms(kernel, &p);
    LLVMDisposeBuilder(p.builder);
    LLVMContextDispose(p.context);
    arena_free(&scratch);
    release_memory(entry->bitcode);
    if (!description->failure)
        return kernel;
    frontend_close_kernel(kernel);
    return NULL;
}

void frontend_close_kernel(FrontendKernel *kernel)
{
    if (kernel)
        arena_free(&kernel->forms_arena);
}

bool frontend_has_disjoint_twin(const FrontendKernel *kernel)
{
    return kernel->forms[FRONTEND_DISJOINT];
}

IrFunction *frontend_import(const FrontendKernel *kernel, FrontendForm form, Arena *arena)
{
    return ir_clone_function(arena, kernel->forms[kernel->forms[form] ? form : FRONTEND_GENERAL]);
}
