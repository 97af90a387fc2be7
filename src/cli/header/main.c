/* vc4cc header: a C header through which a host program launches a file's kernels. */
#include "cli/commands.h"
#include "cli/header/launchers.h"
#include "cli/output.h"
#include "cli/program.h"
#include "support/process.h"

#include <ctype.h>
#include <string.h>

enum { NAME };

static const Option options[] = {
    OUTPUT_OPTIONS,
    {NAME, "--name", OPTION_VALUE, "NAME", "what the header's names start with; by default FILE's own"},
    {0},
};

static const Command command = {
    "vc4cc header",
    "[OPTION]... FILE.cl [-o OUT.h]",
    "Writes a header, valid as C and as C++, with the layout of each struct and a function\n"
    "NAME_launch_KERNEL for each kernel. A call whose arguments no longer match the kernel's\n"
    "does not compile.",
    options,
    build_options,
};

static const char *default_prefix(Arena *arena, const char *input)
{
    const char *stem = path_stem(arena, basename(input));
    char *name = arena_printf(arena, "%s%s", isdigit((unsigned char)*stem) ? "_" : "", stem);
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    return name;
}

static bool has_errors(CXTranslationUnit unit)
{
    bool found = false;
    for (unsigned i = 0; i < clang_getNumDiagnostics(unit); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
        found |= clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error;
        clang_disposeDiagnostic(diagnostic);
    }
    return found;
}

/* libclang looks for OpenCL's built-in header beside its own file, where Debian does not put it. */
static const char *built_in_header_option(Arena *arena)
{
    Process process;
    const char *argv[] = {frontend_clang_command()[0], "-print-resource-dir", NULL};
    const char *folder = process_start(&process, argv, "", 0) ? "" : process_finish(&process, arena).out;
    return arena_printf(arena, "-isystem%.*s/include", (int)strcspn(folder, "\n"), folder);
}

/* The front end has already accepted the file, so an error here means that it is not source. */
static const char *describe(Arena *arena, const Build *build, const FrontendProgram *program, Strings kernels,
                            const char *prefix, Bytes *text)
{
    Strings arguments = {0};
    for (const char *const *word = frontend_clang_command(); *word; word++)
        VEC_PUSH(arena, arguments, *word);
    for (const char *const *word = frontend_source_options(program); *word; word++)
        VEC_PUSH(arena, arguments, *word);
    VEC_PUSH(arena, arguments, built_in_header_option(arena));
    VEC_EACH (word, build->clang_arguments)
        VEC_PUSH(arena, arguments, *word);
    CXIndex index = clang_createIndex(0, 0);
    CXTranslationUnit unit = NULL;
    const char *path = arena_printf(arena, "%s%s", strchr("-@", build->input[0]) ? "./" : "", build->input);
    bool parsed = !clang_parseTranslationUnit2FullArgv(index, path, arguments.items, (int)arguments.count,
                                                       NULL, 0, CXTranslationUnit_None, &unit) &&
                  !has_errors(unit);
    if (parsed)
        *text = header_text(arena, unit, kernels, prefix);
    clang_disposeTranslationUnit(unit);
    clang_disposeIndex(index);
    return parsed ? NULL
                  : arena_printf(arena, "a header needs a file of OpenCL C, which '%s' is not", build->input);
}

static const char *write_header(Arena *arena, const Build *build, const FrontendProgram *program,
                                const char *prefix, const OutputFile *output)
{
    Strings kernels = {0}, inputs = {0};
    for (uint32_t i = 0; i < frontend_kernel_count(program); i++)
        VEC_PUSH(arena, kernels, frontend_kernel_name(program, i));
    inputs.items = (const char **)frontend_dependencies(program, &inputs.count);
    Bytes text = {0};
    const char *problem = describe(arena, build, program, kernels, prefix, &text);
    return problem ? problem : output_write(arena, output, text, inputs);
}

int main(int argc, char **argv)
{
    Arena arena = {0};
    Build build = {0};
    OutputFile output = {.path = "-"};
    const char *prefix = NULL;
    Words words = build_command_line(&arena, &command, argc, argv);
    VEC_EACH (word, words)
        if (word->option && word->option->id == NAME)
            usage_check(&command, option_identifier(&arena, word, &prefix));
        else if (!output_take(&arena, &output, word))
            usage_check(&command, build_take(&arena, &build, word));
    usage_check(&command, build.input ? NULL : "no input file");

    Diagnostics *diagnostics = build_diagnostics(&build);
    FrontendOptions frontend = build_frontend_options(&arena, &build);
    FrontendProgram *program = frontend_load(&frontend, diagnostics);
    int status = STATUS_BAD_INPUT;
    if (program) {
        status = report_problem(write_header(&arena, &build, program,
                                             prefix ? prefix : default_prefix(&arena, build.input), &output));
        frontend_free(program);
    }
    diagnostics_free(diagnostics);
    arena_free(&arena);
    return status;
}
