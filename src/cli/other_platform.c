#include "cli/other_platform.h"

#include "cli/values.h"
#include "frontend/frontend.h"
#include "runtime-lite/file.h"
#include "support/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* One run of vc4cc-opencl, and the open files that it inherits. */
typedef struct {
    Arena *arena;
    const Build *build;
    const Launch *launch;
    const char *options; /* for clBuildProgram, after the user's */
    VEC(int) shared;
    int error; /* an errno value if it could not be started */
    ProcessResult process;
    Array *results;
} Errand;

/* Moves a descriptor above those that process_start replaces in the child. Passes -1 on. */
static int share(Errand *errand, int descriptor)
{
    enum { FIRST_UNTOUCHED = 10 };
    if (descriptor < 0)
        return -1;
    int moved = fcntl(descriptor, F_DUPFD, FIRST_UNTOUCHED);
    close(descriptor);
    VEC_PUSH(errand->arena, errand->shared, moved);
    return moved;
}

static void close_shared(const Errand *errand)
{
    VEC_EACH (descriptor, errand->shared)
        close(*descriptor);
}

static void print_macro_option(FILE *out, const char *option)
{
    const char *defined = after_prefix(option, "-D"), *undefined = after_prefix(option, "-U");
    if (defined) {
        int length = (int)strcspn(defined, "=");
        fprintf(out, "#define %.*s %s\n", length, defined, defined[length] ? defined + length + 1 : "1");
    }
    if (undefined)
        fprintf(out, "#undef %s\n", undefined);
}

/* OpenCL takes its options as one string and has no rule for quoting, so macros go into the source. They
 * start with our device's own, so that the other platform compiles the same side of each #if. */
static Bytes source_with_macros(Arena *arena, const Build *build, Bytes source)
{
    Draft draft;
    draft_open(&draft);
    fputs("#undef cl_khr_fp16\n#undef cl_khr_fp64\n", draft.stream);
    for (const char *const *word = frontend_clang_command(); *word; word++)
        print_macro_option(draft.stream, *word);
    VEC_EACH (argument, build->clang_arguments)
        print_macro_option(draft.stream, *argument);
    const char *unmarked = after_prefix(source.data, "\xef\xbb\xbf");
    fprintf(draft.stream, "#line 1\n%s", unmarked ? unmarked : source.data);
    return draft_close(&draft, arena);
}

/* For the same reason, a folder is named by a descriptor. */
static const char *include_option(Errand *errand, const char *folder)
{
    int descriptor = share(errand, open(folder, O_RDONLY | O_DIRECTORY));
    return descriptor < 0 ? "" : arena_printf(errand->arena, " -I /proc/self/fd/%d", descriptor);
}

/* Literals are floats here, as on any device without doubles. */
static const char *options_of(Errand *errand)
{
    Arena *arena = errand->arena;
    const char *options = arena_printf(arena, "-w -cl-single-precision-constant%s",
                                       include_option(errand, path_beside(arena, errand->build->input, ".")));
    VEC_EACH (argument, errand->build->clang_arguments) {
        if (after_prefix(*argument, "-I"))
            options = arena_printf(arena, "%s%s", options, include_option(errand, *argument + 2));
        if (after_prefix(*argument, "-cl-"))
            options = arena_printf(arena, "%s %s", options, *argument);
    }
    return arena_printf(arena, "%s%s", options, errand->options);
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
static bool describe_launch(Errand *errand, int data, Strings *argv)
{
    Arena *arena = errand->arena;
    const Vc4rtRange *range = &errand->launch->range;
    const char *words[] = {
        options_of(errand),
        errand->launch->kernel->name,
        extents_text(arena, range->global, range->dimensions),
        extents_text(arena, range->local, range->dimensions),
        extents_text(arena, range->offset, range->dimensions),
        arena_printf(arena, "%d", data),
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        VEC_PUSH(arena, *argv, words[i]);
    for (uint32_t i = 0; i < errand->launch->kernel->arg_count; i++) {
        const Argument *argument = &errand->launch->arguments[i];
        size_t number = argument->data.type ? array_size(&argument->data) : argument->owner;
        VEC_PUSH(arena, *argv, arena_printf(arena, "%d:%zu", (int)argument->kind, number));
        if (has_data(argument) && !rt_write_all(data, argument->data.bytes, number))
            return false;
    }
    VEC_PUSH(arena, *argv, NULL);
    return true;
}

static bool read_results(Errand *errand, int data)
{
    const Launch *launch = errand->launch;
    errand->results = ARENA_NEW(errand->arena, Array, launch->kernel->arg_count + 1);
    lseek(data, 0, SEEK_SET);
    for (uint32_t i = 0; i < launch->kernel->arg_count; i++)
        if (has_data(&launch->arguments[i])) {
            Array *result = &errand->results[i];
            *result = launch->arguments[i].data;
            result->bytes = arena_alloc(errand->arena, array_size(result));
            if (read(data, result->bytes, array_size(result)) != (ssize_t)array_size(result))
                return false;
        }
    return true;
}

/* `argv` holds the words of a wrapping program, if there is one. Returns 0 or an errno value. */
static int run_companion(Errand *errand, Strings argv, const char *platform, unsigned seconds)
{
    Arena *arena = errand->arena;
    Bytes source;
    if (file_read(arena, errand->build->input, FRONTEND_MAX_INPUT_BYTES, &source))
        return EIO;
    source = source_with_macros(arena, errand->build, source);
    VEC_PUSH(arena, argv, path_of_companion(arena, "vc4cc-opencl"));
    VEC_PUSH(arena, argv, platform);
    VEC_PUSH(arena, argv, arena_printf(arena, "%u", seconds));
    int data = share(errand, memfd_create("vc4cc", 0));
    if (data < 0 || !describe_launch(errand, data, &argv))
        return ENOMEM;

    Process process;
    int error = process_start(&process, argv.items, source.data, source.size);
    if (error)
        return error;
    errand->process = process_finish(&process, arena);
    return read_results(errand, data) ? 0 : EIO;
}

static const char *failure_of(const Errand *errand, const char *platform)
{
    const ProcessResult *process = &errand->process;
    if (errand->error)
        return arena_printf(errand->arena, "on %s: %s", platform, strerror(errand->error));
    if (process->signal)
        return arena_printf(errand->arena, "on %s: %s%s", platform, process->err, strsignal(process->signal));
    int length = (int)process->err_bytes - (process->err_bytes > 0);
    return process->status ? arena_printf(errand->arena, "on %s: %.*s", platform, length, process->err)
                           : NULL;
}

const char *run_on_platform(Arena *arena, const char *platform, const Build *build, const Launch *launch,
                            Array **results)
{
    Errand errand = {.arena = arena, .build = build, .launch = launch, .options = ""};
    errand.error = run_companion(&errand, (Strings){0}, platform, 0);
    close_shared(&errand);
    *results = errand.results;
    return failure_of(&errand, platform);
}

/* From "4 (column 8) of input.cl:". A header is named through its folder's descriptor. */
static SourcePlace read_place(const Errand *errand, const char *text)
{
    char *rest = NULL, header[PATH_MAX];
    SourcePlace place = {.file = errand->build->input, .line = (uint32_t)strtoul(text, &rest, 10)};
    const char *column = after_prefix(rest, " (column "), *file = strstr(rest, " of /");
    place.column = column ? (uint32_t)strtoul(column, NULL, 10) : 0;
    if (file && realpath(arena_printf(errand->arena, "%.*s", (int)strlen(file + 4) - 1, file + 4), header))
        place.file = arena_printf(errand->arena, "%s", header);
    return place;
}

/* A finding is a headline, then indented lines, among them one or two places. Without its address, the same
 * fault in every work-item is one message. */
static const char *report_finding(const Errand *errand, const char *headline, char **rest,
                                  Diagnostics *findings)
{
    SourcePlace places[2] = {{.file = errand->build->input}};
    size_t count = 0;
    bool copies_private_struct = false;
    const char *line = NULL;
    while ((line = strtok_r(NULL, "\n", rest)) && (*line == '\t' || *line == ' ')) {
        const char *place = after_prefix(line, "\tAt line ");
        copies_private_struct |= strstr(line, "@llvm.memcpy.p1i8.p0i8") != NULL;
        if (place && count < COUNT_OF(places))
            places[count++] = read_place(errand, place);
    }
    /* A struct's padding is never set, and C lets it be copied. */
    if (copies_private_struct && after_prefix(headline, "Uninitialized value written"))
        return line;
    const char *address = strstr(headline, " address 0x"), *other = "";
    if (count == 2 && places[0].line != places[1].line)
        other = arena_printf(errand->arena, ", with line %u", places[1].line);
    diagnose(findings, DIAGNOSTIC_ERROR, places[0], "%.*s%s [Oclgrind]",
             (int)(address ? (size_t)(address - headline) : strlen(headline)), headline, other);
    return line;
}

static const char oclgrind_options[] =
    /* The optimizer deletes reads of unwritten memory, and makes calls that Oclgrind cannot follow. */
    " -cl-opt-disable"
    /* Or else a float3 is stored with a fourth lane that is never set. */
    " -fpreserve-vec3-type"
    /* It ignores -cl-single-precision-constant. Its precompiled header has doubles, hence --disable-pch. */
    " -cl-ext=-cl_khr_fp64"
    /* Its header needs these under -cl-std=CL3.0. */
    " -cl-ext=+__opencl_c_images,+__opencl_c_3d_image_writes -U__SPIR__";

/* Leaves Oclgrind's log in `errand->process.side`. */
static void ask_oclgrind(Errand *errand, unsigned seconds, bool tracks_unwritten)
{
    const char *wrapper[] = {"oclgrind", "--data-races", "--disable-pch",  "--max-errors",
                             "1000",     "--log",        PROCESS_SIDE_FILE};
    Strings argv = {0};
    for (size_t i = 0; i < COUNT_OF(wrapper); i++)
        VEC_PUSH(errand->arena, argv, wrapper[i]);
    if (tracks_unwritten)
        VEC_PUSH(errand->arena, argv, "--uninitialized");
    errand->error = run_companion(errand, argv, "Oclgrind", seconds);
}

/* Returns true if the log ends with the tracker of unwritten memory giving up, as it does at fract(x,
 * &whole). */
static bool report_findings(const Errand *errand, Diagnostics *findings)
{
    char *rest = arena_printf(errand->arena, "%s", errand->error ? "" : errand->process.side);
    for (const char *line = strtok_r(NULL, "\n", &rest); line && !after_prefix(line, "Oclgrind: ");) {
        if (after_prefix(line, "OCLGRIND FATAL ERROR") && strstr(line, "Uninitialized.cpp"))
            return true;
        line = report_finding(errand, line, &rest, findings);
    }
    return false;
}

bool run_on_oclgrind(Arena *arena, const Build *build, const Launch *launch, unsigned seconds,
                     Diagnostics *findings)
{
    Errand errand = {.arena = arena, .build = build, .launch = launch, .options = oclgrind_options};
    SourcePlace source = {.file = build->input};
    ask_oclgrind(&errand, seconds, true);
    if (report_findings(&errand, findings)) {
        diagnose(findings, DIAGNOSTIC_WARNING, source,
                 "Oclgrind cannot follow unwritten memory through this kernel, so reads of it may be missed");
        ask_oclgrind(&errand, seconds, false);
        report_findings(&errand, findings);
    }
    const char *failure = errand.process.signal == SIGALRM ? NULL : failure_of(&errand, "Oclgrind");
    if (failure && errand.error != ENOENT)
        diagnose(findings, DIAGNOSTIC_ERROR, source, "%s", failure);
    close_shared(&errand);
    return errand.error != ENOENT;
}
