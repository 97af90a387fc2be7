/* One kernel's way from the linked program to our IR. docs/inputs.md walks through it. */
#include "frontend/import/import.h"
#include "frontend/passes/flow.h"
#include "frontend/passes/passes.h"
#include "frontend/program.h"

#include <llvm-c/Analysis.h>
#include <string.h>

struct FrontendKernel {
    const FrontendProgram *program;
    const KernelEntry *entry;
    Arena *arena;
    BlobKernel *description;
    LLVMContextRef context;
    LLVMValueRef forms[2]; /* by FrontendForm, each in a module of its own */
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

    const char *slash = strrchr(place.file, '/');
    const char *file = slash ? slash + 1 : place.file;
    kernel->description->failure = place.line
                                       ? arena_printf(kernel->arena, "%s:%u: %s", file, place.line, reason)
                                       : arena_printf(kernel->arena, "%s", reason);
}

void frontend_fail(FrontendKernel *kernel, SourcePlace place, const char *format, ...)
{
    char *reason;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&reason, format, arguments) < 0)
        reason = NULL;
    va_end(arguments);
    fail_with(kernel, place, reason ? reason : format);
    free(reason);
}

SourcePlace frontend_kernel_place(const FrontendKernel *kernel)
{
    return kernel->entry->place;
}

static bool lacks_a_function_of(LLVMModuleRef module, SymbolList symbols)
{
    EACH_FUNCTION (function, module)
        if (LLVMIsDeclaration(function) && LLVMGetFirstUse(function))
            for (uint32_t i = 0; i < symbols.count; i++)
                if (strcmp(symbols.symbols[i], name_of(function)) == 0)
                    return true;
    return false;
}

/* Replaces what the QPU lacks by the library's code. The program has the helpers that its instructions
 * needed when it was linked, and is much quicker to open than the library, which has any others. */
static bool expand_arithmetic(const FrontendKernel *kernel, Pipeline *p, bool *changed)
{
    const FrontendProgram *program = kernel->program;
    Bytes sources[] = {kernel->entry->bitcode, library_bitcode()};
    expand_intrinsics(p);
    *changed = lower_arithmetic(p);
    if (!*changed)
        return true;
    for (size_t i = 0; i < COUNT_OF(sources) && lacks_a_function_of(p->module, program->library_symbols); i++)
        if (!link_needed(p->module, open_bitcode(kernel->context, sources[i])))
            return refuse(p, NULL, "it cannot be linked with the built-in functions");
    neutralize(p->module, p->relaxed_math);
    return inline_calls(p);
}

static void tidy(Pipeline *p)
{
    run_passes(p->module, is_huge(p) ? PASSES_SCALARIZE_QUICKLY : PASSES_SCALARIZE);
}

static bool simplify(const FrontendKernel *kernel, Pipeline *p)
{
    copy_struct_arguments(p, true);
    if (!check_calls(p) || !inline_calls(p))
        return false;
    tidy(p);
    merge_copied_barriers(p);
    if (!kernel->program->options.unoptimized)
        unroll_loops(p);
    if (!check_size(p, count_instructions(p->function)))
        return false;

    bool copied = lower_memory_intrinsics(p), expanded;
    if (!expand_arithmetic(kernel, p, &expanded))
        return false;
    if (copied || expanded)
        tidy(p);
    return true;
}

static void make_reducible(Pipeline *p)
{
    Flow flow = flow_of(p->arena, p->function);
    flow_find_loops(&flow);
    if (flow.irreducible)
        run_passes(p->module, "function(fix-irreducible)");
}

/* LLVM's passes may bring back what was lowered, so this runs none that could. */
static bool finish(const FrontendKernel *kernel, Pipeline *p)
{
    lower_memory_intrinsics(p);
    bool expanded;
    if (!expand_arithmetic(kernel, p, &expanded))
        return false;
    run_passes(p->module, PASSES_FINISH);
    expand_intrinsics(p); /* those that were on vectors */
    make_reducible(p);
    copy_struct_arguments(p, false);
    if (kernel->program->options.validate)
        LLVMVerifyModule(p->module, LLVMAbortProcessAction, NULL);
    return check_kernel(p);
}

static void move_memory_accesses(Pipeline *p, FrontendForm form, const char *passes)
{
    declare_aliasing(p, form);
    run_passes(p->module, passes);
    if (merge_stores(p))
        run_passes(p->module, PASSES_SWEEP);
}

static bool optimize(FrontendKernel *kernel, Pipeline *p)
{
    const FrontendProgram *program = kernel->program;
    const char *name = kernel->description->name;
    double since = 0;
    end_stage(program, NULL, &since);
    p->module = extract_kernels(kernel->context, kernel->entry, 1);
    p->function = LLVMGetNamedFunction(p->module, kernel->entry->symbol);
    if (!simplify(kernel, p))
        return false;
    end_stage(program, "llvm-inline-unroll", &since);

    LLVMModuleRef twin = NULL;
    if (!program->options.unoptimized && !is_huge(p)) {
        move_memory_accesses(p, FRONTEND_GENERAL, PASSES_OPTIMIZE);
        twin = may_load_after_other_store(p) ? LLVMCloneModule(p->module) : NULL;
    }
    if (!finish(kernel, p))
        return false;
    mark_written_arguments(p);
    kernel->description->uses_printf = LLVMGetNamedFunction(p->module, "__vc4_printf_buffer") != NULL;
    kernel->forms[FRONTEND_GENERAL] = p->function;
    end_stage(program, "llvm-optimize", &since);
    save_module(program, p->module, arena_printf(p->arena, "kernel.%s", name));
    if (!twin)
        return true;

    p->module = twin;
    p->function = LLVMGetNamedFunction(twin, kernel->entry->symbol);
    move_memory_accesses(p, FRONTEND_DISJOINT, PASSES_REOPTIMIZE);
    if (!finish(kernel, p))
        return false;
    kernel->forms[FRONTEND_DISJOINT] = p->function;
    end_stage(program, "llvm-disjoint-twin", &since);
    save_module(program, p->module, arena_printf(p->arena, "disjoint.%s", name));
    return true;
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

FrontendKernel *frontend_open_kernel(const FrontendProgram *program, uint32_t index, Arena *arena,
                                     BlobKernel *description)
{
    FrontendKernel *kernel = ARENA_NEW(arena, FrontendKernel, 1);
    const KernelEntry *entry = &program->kernels.items[index];
    *kernel =
        (FrontendKernel){.program = program, .entry = entry, .arena = arena, .description = description};
    kernel->context = new_context(NULL);
    LLVMContextSetDiscardValueNames(kernel->context, true);

    Arena scratch = {0};
    Pipeline p = {.arena = &scratch,
                  .builder = LLVMCreateBuilderInContext(kernel->context),
                  .args = copy_description(arena, &entry->description, description),
                  .library_symbols = program->library_symbols,
                  .relaxed_math = program->relaxed_math,
                  .fault = entry->fault};
    bool optimized = !p.fault && optimize(kernel, &p);
    if (!optimized)
        fail_with(kernel, p.fault_place, p.fault);
    else if (p.uses_double)
        diagnose(program->diagnostics, DIAGNOSTIC_WARNING, (SourcePlace){.file = program->input.name},
                 "'double' arithmetic runs in software, about a hundred times slower than 'float'");
    LLVMDisposeBuilder(p.builder);
    arena_free(&scratch);
    if (optimized)
        return kernel;
    frontend_close_kernel(kernel);
    return NULL;
}

void frontend_close_kernel(FrontendKernel *kernel)
{
    if (kernel)
        LLVMContextDispose(kernel->context);
}

bool frontend_has_disjoint_twin(const FrontendKernel *kernel)
{
    return kernel->forms[FRONTEND_DISJOINT];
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

IrFunction *frontend_import(FrontendKernel *kernel, FrontendForm form, Arena *arena)
{
    ImportHooks hooks = {kernel, file_index, import_failed, kernel->arena, kernel->program->finite_math};
    LLVMValueRef function = kernel->forms[kernel->forms[form] ? form : FRONTEND_GENERAL];
    return import_kernel(arena, function, kernel->description, &hooks);
}
