/* Runs the stages in order, each kernel on whichever thread is free. */
#include "compile.h"

#include "codegen/blob_writer.h"
#include "ir/text.h"
#include "variants.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

/* Nesting in a kernel becomes recursion here and in LLVM. Untouched stack costs nothing. */
enum { STACK_BYTES = 256 << 20 };

typedef struct {
    const char *stage;
    double seconds;
} StageTime;

typedef struct {
    const CompileOptions *options;
    FrontendProgram *program;
    BlobKernel *kernels;
    Arena *arenas; /* one for each kernel */
    atomic_uint next_kernel;
    pthread_mutex_t times_lock;
    Arena times_arena;
    VEC(StageTime) times;
} Build;

/* One thread's view of the build. */
typedef struct {
    Build *build;
    double stage_began;
} Worker;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void add_time(void *context, const char *stage, double seconds)
{
    Build *build = context;
    pthread_mutex_lock(&build->times_lock);
    uint32_t at = 0;
    while (at < build->times.count && strcmp(build->times.items[at].stage, stage) != 0)
        at++;
    if (at == build->times.count)
        VEC_PUSH(&build->times_arena, build->times,
                 (StageTime){arena_printf(&build->times_arena, "%s", stage), 0});
    build->times.items[at].seconds += seconds;
    pthread_mutex_unlock(&build->times_lock);
}

static void print_times(const Build *build)
{
    VEC_EACH (time, build->times)
        fprintf(stderr, "%10.2f ms  %s\n", time->seconds * 1e3, time->stage);
}

/* Returns whether the stage's result should be shown. */
static bool end_stage(Worker *worker, const char *stage)
{
    const CompileOptions *options = worker->build->options;
    if (options->time_passes) {
        double ended = now();
        add_time(worker->build, stage, ended - worker->stage_began);
        worker->stage_began = ended;
    }
    return options->dump_after &&
           (!strcmp(options->dump_after, stage) || !strcmp(options->dump_after, "all"));
}

static void after_pass(void *context, const char *pass, const IrFunction *fn, const Lowering *lowering)
{
    static const char *const mappings[MAP_COUNT] = {"rows",      "flat",   "team rows",
                                                    "team flat", "packed", "across"};
    const VariantRules *rules = &lowering->rules;
    if (!end_stage(context, pass))
        return;
    printf("; after %s", pass);
    if (rules->vectors)
        printf(": %s, %u-D, %u vectors", mappings[rules->mapping], rules->dimensions, rules->vectors);
    printf("%s\n", rules->disjoint ? ", disjoint buffers" : "");
    ir_print(stdout, fn);
}

static void after_phase(void *context, const char *phase, const MachineFunction *code)
{
    if (end_stage(context, phase)) {
        printf("; after %s\n", phase);
        codegen_print(stdout, code);
    }
}

static bool is_skipped(void *context, const char *pass)
{
    const CompileOptions *options = ((Worker *)context)->build->options;
    for (uint32_t i = 0; i < options->skipped_pass_count; i++)
        if (!strcmp(options->skipped_passes[i], pass))
            return true;
    return false;
}

static void *compile_kernels(void *context)
{
    Build *build = context;
    const CompileOptions *options = build->options;
    Worker worker = {.build = build};
    PipelineHooks hooks = {options->validate, is_skipped, after_pass, &worker};
    CodegenOptions codegen_options = {.registers = options->registers,
                                      .validate = options->validate,
                                      .skip = is_skipped,
                                      .after = after_phase,
                                      .context = &worker};
    uint32_t count = frontend_kernel_count(build->program);
    for (uint32_t index; (index = atomic_fetch_add(&build->next_kernel, 1)) < count;) {
        if (options->progress)
            options->progress(frontend_kernel_name(build->program, index), index, count);
        FrontendKernel *kernel =
            frontend_open_kernel(build->program, index, &build->arenas[index], &build->kernels[index]);
        if (!kernel)
            continue;
        worker.stage_began = now();
        compile_variants(&(Toolchain){&build->arenas[index], &hooks, &codegen_options}, kernel,
                         &build->kernels[index]);
        for (uint32_t i = 0; options->budget && i < build->kernels[index].variant_count; i++)
            ((BlobVariant *)build->kernels[index].variants)[i].rules.budget = options->budget;
        frontend_close_kernel(kernel);
    }
    return NULL;
}

static void run_workers(Build *build, Arena *arena)
{
    uint32_t kernels = frontend_kernel_count(build->program), started = 0;
    uint32_t jobs = build->options->dump_after ? 1 : build->options->jobs;
    pthread_t *threads = ARENA_NEW(arena, pthread_t, kernels);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    while (started < jobs && started < kernels &&
           !pthread_create(&threads[started], &attributes, compile_kernels, build))
        started++;
    if (!started)
        compile_kernels(build);
    while (started)
        pthread_join(threads[--started], NULL);
    pthread_attr_destroy(&attributes);
}

static bool write_result(const Build *build, Arena *arena, Diagnostics *diagnostics, CompileResult *result)
{
    BlobProgram program = {.kernels = build->kernels, .kernel_count = frontend_kernel_count(build->program)};
    program.files = frontend_files(build->program, &program.file_count);
    uint8_t *blob = blob_write(&program, &result->blob_size);
    if (!blob) {
        diagnose(diagnostics, DIAGNOSTIC_ERROR, (SourcePlace){.file = build->options->frontend.input},
                 "the compiled program is too large for a blob");
        return false;
    }
    result->blob = arena_copy(arena, blob, result->blob_size);
    free(blob);
    const char *const *paths = frontend_dependencies(build->program, &result->dependency_count);
    const char **copies = ARENA_NEW(arena, const char *, result->dependency_count);
    for (uint32_t i = 0; i < result->dependency_count; i++)
        copies[i] = arena_printf(arena, "%s", paths[i]);
    result->dependencies = copies;
    return true;
}

bool compile(Arena *arena, const CompileOptions *options, Diagnostics *diagnostics, CompileResult *result)
{
    Build build = {.options = options, .times_lock = PTHREAD_MUTEX_INITIALIZER};
    FrontendOptions frontend = options->frontend;
    frontend.validate = options->validate;
    frontend.report_time = options->time_passes ? add_time : NULL;
    frontend.report_context = &build;
    bool succeeded = false;
    build.program = frontend_load(&frontend, diagnostics);
    if (build.program) {
        uint32_t count = frontend_kernel_count(build.program);
        build.kernels = ARENA_NEW(arena, BlobKernel, count);
        build.arenas = ARENA_NEW(arena, Arena, count);
        run_workers(&build, arena);
        succeeded = !diagnostics_error_count(diagnostics) && write_result(&build, arena, diagnostics, result);
        diagnostics_flush(diagnostics);
        for (uint32_t i = 0; i < count; i++)
            arena_free(&build.arenas[i]);
        frontend_free(build.program);
    }
    print_times(&build);
    arena_free(&build.times_arena);
    return succeeded;
}

/* The choices among variants come first, then the passes, then the back end's phases. */
static const char *pass_at(uint32_t index, bool *is_optional)
{
    static const char *const choices[] = {SPECIALIZE_STEP, INTERLEAVE_STEP, ON_CHIP_STEP, WHOLE_GROUPS_STEP};
    *is_optional = true;
    if (index < COUNT_OF(choices))
        return choices[index];
    index -= (uint32_t)COUNT_OF(choices);
    uint32_t rows = 0;
    while (pipeline_row(rows))
        rows++;
    const char *name = index < rows ? pipeline_row(index)->name : codegen_phase_name(index - rows);
    *is_optional =
        name && (index < rows ? pipeline_row(index)->is_optional : codegen_phase_is_optional(index - rows));
    return name;
}

const char *compile_pass_name(uint32_t index)
{
    bool is_optional;
    return pass_at(index, &is_optional);
}

bool compile_pass_is_optional(uint32_t index)
{
    bool is_optional;
    pass_at(index, &is_optional);
    return is_optional;
}
