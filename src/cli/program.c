#include "cli/program.h"

#include "compile.h"
#include "runtime-lite/blob_reader.h"

#include <malloc.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char erase_line[] = "\r\033[K";

static void show_progress(const char *kernel, uint32_t index, uint32_t count)
{
    /* The cursor is left at the start, so a diagnostic that comes meanwhile begins its own line. */
    if (count > 1)
        fprintf(stderr, "%s[%u/%u] %.60s\r", erase_line, index + 1, count, kernel);
}

static uint32_t core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) ? 1 : (uint32_t)CPU_COUNT(&cores);
}

/* Each variant's arena is freed whole. Left alone, malloc would hand it back to the system, and the next
 * variant would fault every page in again. */
static void keep_freed_memory(void)
{
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    mallopt(M_TOP_PAD, 4 << 20);
}

/* By default the input's name, less its folder and its ending. */
static const char *temps_prefix(Arena *arena, const Build *build)
{
    if (!build->save_temps || *build->save_temps)
        return build->save_temps;
    return strcmp(build->input, "-") ? path_stem(arena, basename(build->input)) : "stdin";
}

FrontendOptions build_frontend_options(Arena *arena, const Build *build)
{
    return (FrontendOptions){
        .input = build->input,
        .stdin_name = build->stdin_name,
        .clang_arguments = build->clang_arguments.items,
        .clang_argument_count = build->clang_arguments.count,
        .unoptimized = build->unoptimized,
        .keep_going = build->keep_going,
        .save_temps = temps_prefix(arena, build),
    };
}

Diagnostics *build_diagnostics(const Build *build)
{
    return diagnostics_new(build->messages ? build->messages : stderr,
                           (DiagnosticOptions){build->no_warnings, build->warnings_are_errors});
}

bool compile_program(Arena *arena, const Build *build, Program *program)
{
    keep_freed_memory();
    const char *validate = getenv("VC4CC_VALIDATE");
    bool on_terminal = !build->messages && !build->dump_after && isatty(STDERR_FILENO);
    CompileOptions options = {
        .frontend = build_frontend_options(arena, build),
        .dump_after = build->dump_after,
        .skipped_passes = build->skipped_passes.items,
        .skipped_pass_count = build->skipped_passes.count,
        .jobs = build->jobs ? build->jobs : core_count(),
        .registers = build->registers,
        .budget = build->budget,
        .validate = validate && *validate && strcmp(validate, "0") != 0,
        .time_passes = build->time_passes,
        .progress = on_terminal ? show_progress : NULL,
    };
    Diagnostics *diagnostics = build_diagnostics(build);
    CompileResult result = {0};
    bool compiled = compile(arena, &options, diagnostics, &result);
    if (on_terminal)
        fputs(erase_line, stderr);
    diagnostics_free(diagnostics);

    *program = (Program){.blob = {result.blob, result.blob_size}};
    for (uint32_t i = 0; i < result.dependency_count; i++)
        VEC_PUSH(arena, program->dependencies, result.dependencies[i]);
    return compiled;
}

/* Only a regular file is looked into: a pipe can be read once. */
static bool holds_blob(const char *path)
{
    struct stat status;
    FILE *file = !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    char start[64];
    size_t size = fread(start, 1, sizeof start, file);
    fclose(file);
    return blob_has_magic(start, size);
}

bool load_program(Arena *arena, const Build *build, Program *program)
{
    *program = (Program){0};
    const char *problem = NULL;
    if (holds_blob(build->input)) {
        problem = file_read(arena, build->input, BLOB_MAX_BYTES, &program->blob);
        VEC_PUSH(arena, program->dependencies, build->input);
    } else if (!compile_program(arena, build, program)) {
        return false;
    }
    if (!problem)
        program->description = blob_read(program->blob.data, program->blob.size, &problem);
    if (!program->description) {
        Diagnostics *diagnostics = build_diagnostics(build);
        diagnose(diagnostics, DIAGNOSTIC_ERROR, (SourcePlace){.file = build->input}, "%s", problem);
        diagnostics_free(diagnostics);
    }
    return program->description;
}

void free_program(Program *program)
{
    free(program->description);
}
