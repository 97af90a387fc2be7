#include "cli/other_platform.h"

#include "cli/values.h"
#include "frontend/frontend.h"
#include "support/process.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *quoted(Arena *arena, const char *flag, const char *value)
{
    return arena_printf(arena, strchr(value, ' ') ? "%s \"%s\"" : "%s %s", flag, value);
}

/* OpenCL takes its options as one string and has no rule for quoting, so macros go into the source. */
static Bytes source_with_macros(Arena *arena, const Build *build, Bytes source)
{
    Draft draft;
    draft_open(&draft);
    VEC_EACH (argument, build->clang_arguments) {
        const char *macro = *argument + 2;
        int length = (int)strcspn(macro, "=");
        if (after_prefix(*argument, "-D"))
            fprintf(draft.stream, "#define %.*s %s\n", length, macro,
                    macro[length] ? macro + length + 1 : "1");
        if (after_prefix(*argument, "-U"))
            fprintf(draft.stream, "#undef %s\n", macro);
    }
    const char *unmarked = after_prefix(source.data, "\xef\xbb\xbf");
    fprintf(draft.stream, "#line 1\n%s", unmarked ? unmarked : source.data);
    return draft_close(&draft, arena);
}

/* Literals are floats here, as on any device without doubles. */
static const char *options_of(Arena *arena, const Build *build)
{
    const char *options =
        quoted(arena, "-w -cl-single-precision-constant -I", path_beside(arena, build->input, "."));
    VEC_EACH (argument, build->clang_arguments) {
        if (after_prefix(*argument, "-I"))
            options = arena_printf(arena, "%s %s", options, quoted(arena, "-I", *argument + 2));
        if (after_prefix(*argument, "-cl-"))
            options = arena_printf(arena, "%s %s", options, *argument);
    }
    return options;
}

static const char *extents_text(Arena *arena, const size_t *extents, uint32_t count)
{
    const char *text = "";
    for (uint32_t i = 0; i < count; i++)
        text = arena_printf(arena, "%s,%zu", text, extents[i]);
    return text + 1;
}

static bool has_data(const Argument *argument)
{
    return argument->kind == ARGUMENT_BUFFER || argument->kind == ARGUMENT_VALUE;
}

/* Appends what src/cli/opencl/main.c reads after its first two words, and fills `data`. */
static void describe_launch(Arena *arena, const Build *build, const Launch *launch, FILE *data, Strings *argv)
{
    const Vc4rtRange *range = &launch->range;
    const char *words[] = {
        options_of(arena, build),
        launch->kernel->name,
        extents_text(arena, range->global, range->dimensions),
        extents_text(arena, range->local, range->dimensions),
        extents_text(arena, range->offset, range->dimensions),
        arena_printf(arena, "%d", fileno(data)),
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        VEC_PUSH(arena, *argv, words[i]);
    for (uint32_t i = 0; i < launch->kernel->arg_count; i++) {
        const Argument *argument = &launch->arguments[i];
        size_t number = argument->data.type ? array_size(&argument->data) : argument->owner;
        VEC_PUSH(arena, *argv, arena_printf(arena, "%d:%zu", (int)argument->kind, number));
        if (has_data(argument))
            fwrite(argument->data.bytes, 1, number, data);
    }
    VEC_PUSH(arena, *argv, NULL);
}

static Array *read_results(Arena *arena, const Launch *launch, FILE *data)
{
    Array *results = ARENA_NEW(arena, Array, launch->kernel->arg_count + 1);
    rewind(data);
    for (uint32_t i = 0; i < launch->kernel->arg_count; i++)
        if (has_data(&launch->arguments[i])) {
            results[i] = array_new(arena, launch->arguments[i].data.type, launch->arguments[i].data.count);
            results[i].count = fread(results[i].bytes, results[i].type->size, results[i].count, data);
        }
    return results;
}

typedef struct {
    int error; /* an errno value if it could not be started */
    ProcessResult process;
    Array *results;
} Outcome;

/* `argv` holds the words of a wrapping program, if there is one. */
static Outcome run_companion(Arena *arena, Strings argv, const char *platform, unsigned seconds,
                             const Build *build, const Launch *launch)
{
    Bytes source;
    if (file_read(arena, build->input, FRONTEND_MAX_INPUT_BYTES, &source))
        return (Outcome){.error = EIO};
    source = source_with_macros(arena, build, source);
    FILE *data = fdopen(memfd_create("vc4cc", 0), "w+b");
    if (!data)
        return (Outcome){.error = errno};
    VEC_PUSH(arena, argv, path_of_companion(arena, "vc4cc-opencl"));
    VEC_PUSH(arena, argv, platform);
    VEC_PUSH(arena, argv, arena_printf(arena, "%u", seconds));
    describe_launch(arena, build, launch, data, &argv);

    Process process;
    Outcome outcome = {0};
    outcome.error =
        fflush(data) || ferror(data) ? ENOMEM : process_start(&process, argv.items, source.data, source.size);
    if (!outcome.error) {
        outcome.process = process_finish(&process, arena);
        outcome.results = read_results(arena, launch, data);
    }
    fclose(data);
    return outcome;
}

static const char *failure_of(Arena *arena, const char *platform, const Outcome *outcome)
{
    const ProcessResult *process = &outcome->process;
    if (outcome->error || process->signal)
        return arena_printf(arena, "on %s: %s", platform,
                            outcome->error ? strerror(outcome->error) : strsignal(process->signal));
    int length = (int)process->err_bytes - (process->err_bytes > 0);
    return process->status ? arena_printf(arena, "on %s: %.*s", platform, length, process->err) : NULL;
}

const char *run_on_platform(Arena *arena, const char *platform, const Build *build, const Launch *launch,
                            Array **results)
{
    Outcome outcome = run_companion(arena, (Strings){0}, platform, 0, build, launch);
    *results = outcome.results;
    return failure_of(arena, platform, &outcome);
}

/* "At line 4 (column 8) of input.cl:" */
static SourcePlace read_place(Arena *arena, const Build *build, const char *text)
{
    char *rest = NULL;
    SourcePlace place = {.line = (uint32_t)strtoul(text, &rest, 10)};
    const char *column = after_prefix(rest, " (column "), *file = strstr(rest, " of ");
    place.column = column ? (uint32_t)strtoul(column, NULL, 10) : 0;
    file = file ? arena_printf(arena, "%.*s", (int)strlen(file + 4) - 1, file + 4) : NULL;
    place.file = file && strcmp(file, "input.cl") != 0 ? file : build->input;
    return place;
}

/* A finding is a headline, then indented lines, among them one or two places. Without its address, the same
 * fault in every work-item is one message. */
static const char *report_finding(Arena *arena, const Build *build, const char *headline, char **rest,
                                  Diagnostics *findings)
{
    SourcePlace places[2] = {{.file = build->input}};
    size_t count = 0;
    const char *line = NULL;
    while ((line = strtok_r(NULL, "\n", rest)) && (*line == '\t' || *line == ' ')) {
        const char *place = after_prefix(line, "\tAt line ");
        if (place && count < COUNT_OF(places))
            places[count++] = read_place(arena, build, place);
    }
    const char *address = strstr(headline, " address 0x"), *other = "";
    if (count == 2 && places[0].line != places[1].line)
        other = arena_printf(arena, ", with line %u", places[1].line);
    diagnose(findings, DIAGNOSTIC_ERROR, places[0], "%.*s%s [Oclgrind]",
             (int)(address ? (size_t)(address - headline) : strlen(headline)), headline, other);
    return line;
}

bool run_on_oclgrind(Arena *arena, const Build *build, const Launch *launch, unsigned seconds,
                     Diagnostics *findings)
{
    const char *wrapper[] = {"oclgrind", "--data-races", "--uninitialized", "--max-errors", "1000"};
    Strings argv = {0};
    for (size_t i = 0; i < COUNT_OF(wrapper); i++)
        VEC_PUSH(arena, argv, wrapper[i]);
    Outcome outcome = run_companion(arena, argv, "Oclgrind", seconds, build, launch);
    if (outcome.error == ENOENT)
        return false;
    const char *failure = outcome.process.signal == SIGALRM ? NULL : failure_of(arena, "Oclgrind", &outcome);
    if (failure) {
        diagnose(findings, DIAGNOSTIC_ERROR, (SourcePlace){.file = build->input}, "%s", failure);
        return true;
    }
    char *rest = arena_printf(arena, "%s", outcome.process.err);
    for (const char *line = strtok_r(NULL, "\n", &rest); line && !after_prefix(line, "Oclgrind: ");)
        line = report_finding(arena, build, line, &rest, findings);
    return true;
}
