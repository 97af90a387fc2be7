/* The order of the passes that take one kernel from the linked program to the form that the importer reads.
 * docs/inputs.md walks through it. */
#include "frontend/flow.h"
#include "frontend/program.h"

#include <llvm-c/Analysis.h>
#include <string.h>

typedef struct {
    const FrontendProgram *program;
    const KernelEntry *entry;
} Job;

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
static bool expand_arithmetic(const Job *job, Pipeline *p, bool *changed)
{
    const FrontendProgram *program = job->program;
    Bytes sources[] = {job->entry->bitcode, library_bitcode()};
    expand_intrinsics(p);
    *changed = lower_arithmetic(p);
    if (!*changed)
        return true;
    for (size_t i = 0; i < COUNT_OF(sources) && lacks_a_function_of(p->module, program->library_symbols); i++)
        if (!link_needed(p->module, open_bitcode(p->context, sources[i])))
            return refuse(p, NULL, "it cannot be linked with the built-in functions");
    neutralize(p->module, p->relaxed_math);
    return inline_calls(p);
}

static void tidy(Pipeline *p)
{
    run_passes(p->module, is_huge(p) ? PASSES_SCALARIZE_QUICKLY : PASSES_SCALARIZE);
}

static bool simplify(const Job *job, Pipeline *p)
{
    copy_struct_arguments(p, true);
    if (!check_calls(p) || !inline_calls(p))
        return false;
    tidy(p);
    merge_copied_barriers(p);
    if (!job->program->options.unoptimized)
        unroll_loops(p);
    if (!check_size(p, count_instructions(p->function)))
        return false;

    bool copied = lower_memory_intrinsics(p), expanded;
    if (!expand_arithmetic(job, p, &expanded))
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
static bool finish(const Job *job, Pipeline *p)
{
    lower_memory_intrinsics(p);
    bool expanded;
    if (!expand_arithmetic(job, p, &expanded))
        return false;
    run_passes(p->module, PASSES_FINISH);
    expand_intrinsics(p); /* those that were on vectors */
    make_reducible(p);
    copy_struct_arguments(p, false);
    if (job->program->options.validate)
        LLVMVerifyModule(p->module, LLVMAbortProcessAction, NULL);
    return check_kernel(p);
}

static void move_memory_accesses(Pipeline *p, FrontendForm form, const char *passes)
{
    declare_aliasing(p, form);
    run_passes(p->module, passes);
}

static void take_up(const Job *job, Pipeline *p, LLVMModuleRef module)
{
    p->module = module;
    p->function = LLVMGetNamedFunction(module, job->entry->symbol);
}

bool optimize_kernel(const FrontendProgram *program, const KernelEntry *entry, Pipeline *p,
                     LLVMValueRef forms[2])
{
    const Job *job = &(Job){program, entry};
    double since = 0;
    end_stage(program, NULL, &since);
    take_up(job, p, extract_kernels(p->context, entry, 1));
    if (!simplify(job, p))
        return false;
    end_stage(program, "llvm-inline-unroll", &since);

    LLVMModuleRef twin = NULL;
    if (!program->options.unoptimized && !is_huge(p)) {
        move_memory_accesses(p, FRONTEND_GENERAL, PASSES_OPTIMIZE);
        twin = may_load_after_other_store(p) ? LLVMCloneModule(p->module) : NULL;
    }
    if (!finish(job, p))
        return false;
    mark_written_arguments(p);
    forms[FRONTEND_GENERAL] = p->function;
    end_stage(program, "llvm-optimize", &since);
    save_module(program, p->module, arena_printf(p->arena, "kernel.%s", entry->description.name));
    if (!twin)
        return true;

    take_up(job, p, twin);
    move_memory_accesses(p, FRONTEND_DISJOINT, PASSES_REOPTIMIZE);
    if (!finish(job, p))
        return false;
    forms[FRONTEND_DISJOINT] = p->function;
    end_stage(program, "llvm-disjoint-twin", &since);
    save_module(program, p->module, arena_printf(p->arena, "disjoint.%s", entry->description.name));
    return true;
}
