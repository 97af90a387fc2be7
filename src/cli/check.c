/* vc4cc check: runs files of test cases. */
#include "cli/case_file.h"
#include "cli/commands.h"
#include "cli/junit.h"
#include "cli/listing.h"
#include "cli/other_platform.h"
#include "cli/values.h"
#include "frontend/frontend.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

enum { JUNIT, ONLY, REFERENCE, NO_OCLGRIND };

static const Option options[] = {
    {JUNIT, "--junit", OPTION_VALUE, "FILE", "also write the results as JUnit XML"},
    {ONLY, "--only", OPTION_VALUE, "TEXT", "run the cases that have TEXT in their name"},
    {REFERENCE, "--reference", OPTION_VALUE, "PLATFORM",
     "compare every case with an OpenCL platform, such as pocl"},
    {NO_OCLGRIND, "--no-oclgrind", OPTION_FLAG, NULL, "do not look for races and the like with Oclgrind"},
    {0},
};

static const Command command = {
    "vc4cc check",
    "[OPTION]... CASES.json...",
    "Runs each case, and fails it for a wrong result, a fault that the emulator or Oclgrind finds, or a\n"
    "cycle budget overrun. A key beside \"cases\" is the default for all of them:\n"
    "\n"
    "  {\"source\": \"scale.cl\", \"cases\": [\n"
    "    {\"name\": \"doubles\", \"global\": 3, \"args\": {\"x\": [1, 2, 3], \"by\": 2},\n"
    "     \"expect\": {\"x\": [2, 4, 6]}}]}\n"
    "\n"
    "Other keys: kernel, options, local, offset, seed, tolerance, max_cycles, reference, oclgrind.\n"
    "Values are written as for 'vc4cc run'.",
    options,
    build_options,
};

/* A kernel that faulted on the emulator may never end on Oclgrind. */
enum { OCLGRIND_SECONDS_AFTER_FAULT = 10 };

typedef struct {
    const char *key; /* the source's name and the options */
    Build build;
    Program program;
    const char *messages;
    bool built, is_opencl_c;
} Compiled;

typedef struct {
    Arena *arena;
    Words build_words;
    const char *junit, *only, *reference;
    bool no_oclgrind, oclgrind_missing;
    Vc4rtDevice *device;
    VEC(Compiled *) programs;
    Verdicts verdicts;
} Checker;

/* One case as it runs. */
typedef struct {
    Arena arena;
    const Case *spec;
    Launch launch;
    Array *results;
    Diagnostics *findings;
} Trial;

/* Paths among the file's options are as seen from the file. The command line's options come last, and win. */
static const char *configure(const Checker *checker, const Case *spec, Build *build)
{
    Words words = {0};
    const char *problem = options_parse(checker->arena, &(Command){.options = build_options},
                                        spec->options.items, spec->options.count, &words);
    VEC_EACH (word, words)
        if (word->option && !strcmp(word->option->name, "-I"))
            word->value = path_beside(checker->arena, spec->request.anchor, word->value);
    VEC_EACH (word, checker->build_words)
        VEC_PUSH(checker->arena, words, *word);
    build->input = spec->source;
    VEC_EACH (word, words)
        if (!problem)
            problem = build_take(checker->arena, build, word);
    return problem;
}

static bool is_opencl_c(const char *path)
{
    Arena arena = {0};
    Bytes text = {0};
    const char *dot = strrchr(path, '.');
    bool is_text =
        !file_read(&arena, path, FRONTEND_MAX_INPUT_BYTES, &text) && strlen(text.data) == text.size;
    arena_free(&arena);
    return is_text && !(dot && !strcmp(dot, ".ll"));
}

static const Compiled *compile_once(Checker *checker, const Case *spec)
{
    const char *key = arena_printf(checker->arena, "%s\n%s", spec->request.anchor, spec->source);
    VEC_EACH (option, spec->options)
        key = arena_printf(checker->arena, "%s\n%s", key, *option);
    VEC_EACH (known, checker->programs)
        if (!strcmp((*known)->key, key))
            return *known;

    Draft draft;
    draft_open(&draft);
    Compiled *compiled = ARENA_NEW(checker->arena, Compiled, 1);
    *compiled =
        (Compiled){.key = key, .build.messages = draft.stream, .is_opencl_c = is_opencl_c(spec->source)};
    const char *problem = configure(checker, spec, &compiled->build);
    if (problem)
        fprintf(draft.stream, "%s: error: \"options\": %s\n", spec->request.anchor, problem);
    compiled->built = !problem && load_program(checker->arena, &compiled->build, &compiled->program);
    compiled->messages = draft_close(&draft, checker->arena).data;
    VEC_PUSH(checker->arena, checker->programs, compiled);
    return compiled;
}

static bool fails(const Trial *trial, const char *problem)
{
    if (problem)
        diagnose(trial->findings, DIAGNOSTIC_ERROR, (SourcePlace){.file = trial->spec->request.anchor}, "%s",
                 problem);
    return problem;
}

static const char *compare(Trial *trial, uint32_t argument, const Expectation *want)
{
    return compare_buffer(&trial->arena, &trial->launch.kernel->args[argument], &trial->results[argument],
                          want);
}

static const char *compare_with_expected(Trial *trial, const Setting *expected)
{
    uint32_t index = 0;
    const char *problem = launch_find_buffer(&trial->arena, &trial->launch, expected->name, &index);
    if (problem)
        return problem;
    Expectation want = {.values = trial->launch.arguments[index].data, .authority = "should be"};
    if (!strcmp(expected->text, "unchanged"))
        return compare(trial, index, &want);
    want.tolerance = trial->spec->tolerance;
    ValueContext context = value_context(&trial->spec->request, &trial->launch, index);
    if ((problem = value_parse(&trial->arena, expected->text, context, &want.values)))
        return arena_printf(&trial->arena, "expected '%s': %s", expected->name, problem);
    return compare(trial, index, &want);
}

static void compare_with_platform(Trial *trial, const Compiled *compiled, const char *platform)
{
    Array *theirs = NULL;
    if (fails(trial, compiled->is_opencl_c ? NULL : "only OpenCL C can be run on a reference platform") ||
        fails(trial, run_on_platform(&trial->arena, platform, &compiled->build, &trial->launch, &theirs)))
        return;
    const char *authority = arena_printf(&trial->arena, "%s gives", platform);
    for (uint32_t i = 0; i < trial->launch.kernel->arg_count; i++)
        if (trial->launch.arguments[i].kind == ARGUMENT_BUFFER)
            fails(trial, compare(trial, i, &(Expectation){theirs[i], trial->spec->tolerance, authority}));
}

static void judge_results(const Checker *checker, Trial *trial, const Compiled *compiled,
                          const Vc4rtStats *stats)
{
    const Case *spec = trial->spec;
    VEC_EACH (expected, spec->expected)
        fails(trial, compare_with_expected(trial, expected));
    if (spec->max_cycles && stats->cycles > spec->max_cycles)
        fails(trial,
              arena_printf(&trial->arena, "%" PRIu64 " modelled cycles are over the budget of %" PRIu64,
                           stats->cycles, spec->max_cycles));
    /* The others must work in the groups that the runtime chose. */
    for (uint32_t i = 0; i < trial->launch.range.dimensions; i++)
        trial->launch.range.local[i] = stats->local[i];
    if (checker->reference || spec->reference)
        compare_with_platform(trial, compiled, checker->reference ? checker->reference : spec->reference);
}

/* Returns the modelled cycles. */
static uint64_t try_case(Checker *checker, Trial *trial, const Compiled *compiled)
{
    const Program *program = &compiled->program;
    if (fails(trial,
              launch_prepare(&trial->arena, program->description, &trial->spec->request, &trial->launch)))
        return 0;
    Vc4rtStats stats = {0};
    const char *fault =
        launch_run(&trial->arena, &trial->launch, checker->device, program->blob, &trial->results, &stats);
    Listing listing = listing_open(&trial->arena, program->description, compiled->build.input);
    if (fault)
        listing_report_fault(&listing, fault, trial->findings);
    else
        judge_results(checker, trial, compiled, &stats);

    if (checker->no_oclgrind || checker->oclgrind_missing || !trial->spec->use_oclgrind)
        return stats.cycles;
    if (compiled->is_opencl_c)
        checker->oclgrind_missing =
            !run_on_oclgrind(&trial->arena, &compiled->build, &trial->launch,
                             fault ? OCLGRIND_SECONDS_AFTER_FAULT : 0, trial->findings);
    else
        diagnose(trial->findings, DIAGNOSTIC_NOTE, (SourcePlace){.file = trial->spec->source},
                 "not run on Oclgrind, which needs OpenCL C");
    return stats.cycles;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static Verdict check_case(Checker *checker, const Case *spec)
{
    Verdict verdict = {.file = spec->request.anchor, .name = spec->name, .seconds = -now()};
    const Compiled *compiled = compile_once(checker, spec);
    Draft draft;
    draft_open(&draft);
    fputs(compiled->messages, draft.stream);
    Trial trial = {.spec = spec, .findings = diagnostics_new(draft.stream, (DiagnosticOptions){0})};
    if (compiled->built)
        verdict.cycles = try_case(checker, &trial, compiled);
    verdict.failed = !compiled->built || diagnostics_error_count(trial.findings);
    diagnostics_free(trial.findings);
    arena_free(&trial.arena);
    verdict.messages = draft_close(&draft, checker->arena).data;
    verdict.seconds += now();
    return verdict;
}

static int check_all(Checker *checker, Cases cases)
{
    uint32_t failed = 0;
    VEC_EACH (spec, cases) {
        Verdict verdict = check_case(checker, spec);
        printf("%-5s%s", verdict.failed ? "FAIL" : "ok", verdict.name);
        if (verdict.cycles)
            printf(" (%" PRIu64 " modelled cycles)", verdict.cycles);
        if (verdict.failed)
            printf(" at %s", spec->place);
        printf("\n%s", verdict.messages);
        fflush(stdout);
        failed += verdict.failed;
        VEC_PUSH(checker->arena, checker->verdicts, verdict);
    }
    if (checker->oclgrind_missing)
        puts("Oclgrind is not installed, so data races, divergent barriers and reads of unwritten local "
             "memory\n"
             "were not looked for. Debian's package is oclgrind.");
    if (vc4rt_device_info(checker->device)->kind == VC4RT_DEVICE_GPU)
        puts("The cases ran on the GPU, so cycle budgets and the emulator's checks did not apply.");
    printf("%u passed, %u failed\n", cases.count - failed, failed);
    if (checker->junit && report_problem(file_replace(checker->arena, checker->junit,
                                                      junit_report(checker->arena, checker->verdicts))))
        return STATUS_BAD_INPUT;
    return failed ? STATUS_BAD_INPUT : STATUS_OK;
}

static const char *read_cases(const Checker *checker, Strings files, Cases *chosen)
{
    Cases all = {0};
    VEC_EACH (path, files) {
        Bytes text;
        const char *problem = file_read(checker->arena, *path, CASE_FILE_MAX_BYTES, &text);
        if (problem || (problem = case_file_parse(checker->arena, *path, text, &all)))
            return problem;
    }
    VEC_EACH (spec, all)
        if (strstr(spec->name, checker->only))
            VEC_PUSH(checker->arena, *chosen, *spec);
    return chosen->count ? NULL : arena_printf(checker->arena, "no case has '%s' in its name", checker->only);
}

int check_command(int argc, char **argv)
{
    Arena arena = {0};
    Checker checker = {.arena = &arena, .only = ""};
    Strings files = {0};
    Words words = build_command_line(&arena, &command, argc, argv);
    VEC_EACH (word, words)
        switch (word->option ? word->option->id : -1) {
        case -1: VEC_PUSH(&arena, files, word->value); break;
        case JUNIT: checker.junit = word->value; break;
        case ONLY: checker.only = word->value; break;
        case REFERENCE: checker.reference = word->value; break;
        case NO_OCLGRIND: checker.no_oclgrind = true; break;
        default:
            usage_check(&command, build_take(&arena, &(Build){0}, word));
            VEC_PUSH(&arena, checker.build_words, *word);
        }
    usage_check(&command, files.count ? NULL : "no file of cases");
    /* In `--junit *.json`, the first file of cases would be lost. */
    if (checker.junit && !strcmp(checker.junit + strlen(path_stem(&arena, checker.junit)), ".json"))
        usage_error(&command, "--junit takes the XML file to write, not '%s'", checker.junit);

    Cases cases = {0};
    const char *problem = read_cases(&checker, files, &cases);
    if (!problem && vc4rt_device_open(VC4RT_DEVICE_DEFAULT, &checker.device))
        problem = vc4rt_error();
    int status = problem ? report_problem(problem) : check_all(&checker, cases);
    if (checker.device)
        vc4rt_device_release(checker.device);
    VEC_EACH (compiled, checker.programs)
        free_program(&(*compiled)->program);
    arena_free(&arena);
    return status;
}
