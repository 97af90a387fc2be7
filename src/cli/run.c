/* vc4cc run: one launch, with its arguments on the command line. */
#include "cli/commands.h"
#include "cli/launch.h"
#include "cli/npy.h"
#include "cli/output.h"
#include "cli/profile.h"
#include "cli/program.h"
#include "runtime-lite/internal.h"

#include <inttypes.h>
#include <string.h>

enum { KERNEL, GLOBAL, LOCAL, OFFSET, SEED, PRINT, SAVE, PROFILE, PROFILE_CODE };

static const Option options[] = {
    {KERNEL, "--kernel", OPTION_VALUE, "NAME", "which kernel, if FILE has several"},
    {GLOBAL, "--global", OPTION_VALUE, "X[,Y[,Z]]", "the number of work-items"},
    {LOCAL, "--local", OPTION_VALUE, "X[,Y[,Z]]", "the work-group size; by default the runtime chooses"},
    {OFFSET, "--offset", OPTION_VALUE, "X[,Y[,Z]]", "the first global id"},
    {SEED, "--seed", OPTION_VALUE, "N", "for random data; 1 by default"},
    {PRINT, "--print", OPTION_VALUE, "NAME", "print all of a buffer"},
    {SAVE, "--save", OPTION_VALUE, "NAME=FILE", "save a buffer: as NumPy's if FILE ends in .npy, else raw"},
    {PROFILE, "--profile", OPTION_FLAG, NULL, "show modelled time by cause, by limit and by source line"},
    {PROFILE_CODE, "--profile-code", OPTION_FLAG, NULL, "the same, and by instruction"},
    {0},
};

static const Command command = {
    "vc4cc run",
    "FILE --global SIZE [OPTION]... NAME=VALUE...",
    "Launches a kernel from source or from a blob, and shows the start of each buffer that changed.\n"
    "Every argument needs a value. N counts elements of the argument's type, and may be a shape: 8x8.\n"
    "\n"
    "  2.5  1,2,3,4               a scalar, a vector, or a buffer's contents\n"
    "  data.npy  @data.raw        a NumPy file, converted to the argument's type; or raw bytes\n"
    "  zeros:N  fill:N:VALUE      a constant buffer\n"
    "  range:N[:START[:STEP]]     0, 1, 2, ...\n"
    "  random:N[:LOW:HIGH]        uniform below HIGH; by default -1 to 1, or any integer\n"
    "  local:N  null  same:NAME   a __local array, a null pointer, another argument's buffer\n"
    "  'int:3 float2:1,2'         the members of a struct, or the contents behind a void pointer",
    options,
    build_options,
};

typedef struct {
    const char *name;
    const char *path; /* NULL to print */
    uint32_t argument;
} Output;

typedef struct {
    Build build;
    LaunchRequest request;
    VEC(Output) outputs;
    bool profile, profile_code;
} Run;

static Setting split_setting(Arena *arena, const char *word, const char *form)
{
    const char *equals = strchr(word, '=');
    if (!equals || equals == word || !equals[1])
        usage_error(&command, "'%s' is not of the form %s", word, form);
    return (Setting){arena_printf(arena, "%.*s", (int)(equals - word), word), equals + 1};
}

static const char *take_word(Arena *arena, Run *run, const Word *word)
{
    if (!word->option && run->build.input) {
        VEC_PUSH(arena, run->request.arguments, split_setting(arena, word->value, "NAME=VALUE"));
        return NULL;
    }
    switch (word->option ? word->option->id : -1) {
    case KERNEL: run->request.kernel = word->value; return NULL;
    case GLOBAL: run->request.global = word->value; return NULL;
    case LOCAL: run->request.local = word->value; return NULL;
    case OFFSET: run->request.offset = word->value; return NULL;
    case SEED: return option_number(arena, word, 0, UINT32_MAX, &run->request.seed);
    case PRINT: VEC_PUSH(arena, run->outputs, (Output){.name = word->value}); return NULL;
    case SAVE: {
        Setting setting = split_setting(arena, word->value, "NAME=FILE");
        VEC_PUSH(arena, run->outputs, (Output){.name = setting.name, .path = setting.text});
        return NULL;
    }
    case PROFILE_CODE: run->profile = run->profile_code = true; return NULL;
    case PROFILE: run->profile = true; return NULL;
    default: return build_take(arena, &run->build, word);
    }
}

static void print_array(const char *name, const Array *array, size_t most)
{
    size_t row = array->rank > 1 && most >= array->count ? array->shape[array->rank - 1] : 0;
    printf("%s =", name);
    for (size_t i = 0; i < array->count && i < most; i++)
        printf("%s %s", row && i % row == 0 ? "\n " : "", array_text(array, i).text);
    if (array->count > most)
        printf(" ... (%zu in all)", array->count);
    putchar('\n');
}

static const char *deliver(Arena *arena, const Run *run, const Launch *launch, const Array *results)
{
    enum { GLIMPSE = 8 };
    for (uint32_t i = 0; i < launch->kernel->arg_count && !run->outputs.count && !run->profile; i++)
        if (results[i].count &&
            memcmp(results[i].bytes, launch->arguments[i].data.bytes, array_size(&results[i])) != 0)
            print_array(launch->kernel->args[i].name, &results[i], GLIMPSE);
    VEC_EACH (output, run->outputs) {
        const Array *result = &results[output->argument];
        if (!output->path) {
            print_array(output->name, result, SIZE_MAX);
            continue;
        }
        Bytes bytes = {(const char *)result->bytes, array_size(result)};
        if (npy_is_named(output->path))
            bytes.data = npy_write(arena, result, &bytes.size);
        const char *problem = file_replace(arena, output->path, bytes);
        if (problem)
            return problem;
    }
    return NULL;
}

/* Goes to standard error unless it heads a profile, so that standard output is the results alone. */
static void report_time(const Run *run, const Launch *launch, const Vc4rtDeviceInfo *device,
                        const Vc4rtStats *stats)
{
    FILE *out = run->profile ? stdout : stderr;
    fflush(stdout);
    fprintf(out, "%s: %.3f ms", launch->kernel->name, (double)stats->nanoseconds / 1e6);
    if (device->kind == VC4RT_DEVICE_EMULATOR)
        fprintf(out, " modelled at %u MHz (%" PRIu64 " cycles, %" PRIu64 " instructions)",
                device->clock_hz / 1000000, stats->cycles, stats->instructions);
    fputc('\n', out);
}

static int run_on(Arena *arena, const Run *run, const Program *program, const Launch *launch,
                  Vc4rtDevice *device)
{
    if (run->profile)
        rt_device_enable_profile(device);
    Array *results = NULL;
    Vc4rtStats stats;
    Listing listing = listing_open(arena, program->description, run->build.input);
    const char *fault = launch_run(arena, launch, device, program->blob, &results, &stats);
    if (fault) {
        Diagnostics *diagnostics = build_diagnostics(&run->build);
        listing_report_fault(&listing, fault, diagnostics);
        diagnostics_free(diagnostics);
    }
    if (fault || report_problem(deliver(arena, run, launch, results)))
        return STATUS_BAD_INPUT;
    report_time(run, launch, vc4rt_device_info(device), &stats);

    const BlobVariant *variant = &launch->kernel->variants[stats.variant];
    if (run->profile) {
        printf("Variant %u: %s\nGroups of %ux%ux%u; GPU launches: %u\n", stats.variant + 1,
               variant_text(arena, &variant->rules), stats.local[0], stats.local[1], stats.local[2],
               stats.launches);
        profile_print(&listing, variant, rt_device_emulator_stats(device));
    }
    if (run->profile_code)
        profile_print_code(&listing, variant, rt_device_emulator_stats(device));
    return STATUS_OK;
}

static int run_program(Arena *arena, const Run *run, const Program *program)
{
    Launch launch;
    const char *problem = launch_prepare(arena, program->description, &run->request, &launch);
    VEC_EACH (output, run->outputs) {
        if (!problem)
            problem = launch_find_buffer(arena, &launch, output->name, &output->argument);
        if (!problem && output->path)
            problem = check_not_input(arena, output->path, program->dependencies);
    }
    Vc4rtDevice *device = NULL;
    if (!problem && vc4rt_device_open(run->profile ? VC4RT_DEVICE_EMULATOR : VC4RT_DEVICE_DEFAULT, &device))
        problem = vc4rt_error();
    if (problem)
        return report_problem(problem);
    int status = run_on(arena, run, program, &launch, device);
    vc4rt_device_release(device);
    return status;
}

int run_command(int argc, char **argv)
{
    Arena arena = {0};
    Run run = {.request = {.anchor = "", .seed = 1}};
    Words words = build_command_line(&arena, &command, argc, argv);
    VEC_EACH (word, words)
        usage_check(&command, take_word(&arena, &run, word));
    usage_check(&command, !run.build.input      ? "no input file"
                          : !run.request.global ? "--global is needed"
                                                : NULL);

    Program program;
    int status =
        load_program(&arena, &run.build, &program) ? run_program(&arena, &run, &program) : STATUS_BAD_INPUT;
    free_program(&program);
    arena_free(&arena);
    return status;
}
