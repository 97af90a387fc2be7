/* The options that say how to compile. */
#include "cli/program.h"
#include "codegen/codegen.h"
#include "compile.h"

#include <string.h>

enum {
    FOR_CLANG = 100,
    LEVEL,
    STANDARD,
    OPT_DISABLE,
    NO_WARNINGS,
    WARNINGS_ARE_ERRORS,
    KEEP_GOING,
    JOBS,
    STDIN_NAME,
    REGISTERS,
    BUDGET,
    SKIP_PASS,
    DUMP_AFTER,
    TIME_PASSES,
    SAVE_TEMPS,
    IGNORED,
};

enum { MOST_JOBS = 256, MOST_REGISTERS = 64, MOST_BUDGET = 1000000 };

const Option build_options[] = {
    {FOR_CLANG, "-D", OPTION_VALUE, "NAME[=VALUE]", "define a macro"},
    {FOR_CLANG, "-U", OPTION_VALUE, "NAME", "undefine one"},
    {FOR_CLANG, "-I", OPTION_VALUE, "DIR", "look for headers in DIR"},
    {LEVEL, "-O", OPTION_SUFFIX, "LEVEL", "-O0 skips what is optional; any other level is the default"},
    {NO_WARNINGS, "-w", OPTION_FLAG, NULL, "show no warnings"},
    {WARNINGS_ARE_ERRORS, "-Werror", OPTION_FLAG, NULL, "make warnings errors"},
    {FOR_CLANG, "-W", OPTION_SUFFIX, "WARNING", "one of Clang's warnings, such as -Wall"},
    {STANDARD, "-cl-std=", OPTION_SUFFIX, "VERSION", "CL1.0, CL1.1, CL1.2 (the default) or CL3.0"},
    {FOR_CLANG, "-cl-fast-relaxed-math", OPTION_FLAG, NULL,
     "trade accuracy for speed; OpenCL's other -cl-* work too"},
    {FOR_CLANG, "-cl-denorms-are-zero", OPTION_FLAG, NULL, NULL},
    {FOR_CLANG, "-cl-finite-math-only", OPTION_FLAG, NULL, NULL},
    {FOR_CLANG, "-cl-fp32-correctly-rounded-divide-sqrt", OPTION_FLAG, NULL, NULL},
    {FOR_CLANG, "-cl-kernel-arg-info", OPTION_FLAG, NULL, NULL},
    {FOR_CLANG, "-cl-mad-enable", OPTION_FLAG, NULL, NULL},
    {FOR_CLANG, "-cl-no-signed-zeros", OPTION_FLAG, NULL, NULL},
    {FOR_CLANG, "-cl-single-precision-constant", OPTION_FLAG, NULL, NULL},
    {FOR_CLANG, "-cl-unsafe-math-optimizations", OPTION_FLAG, NULL, NULL},
    {OPT_DISABLE, "-cl-opt-disable", OPTION_FLAG, NULL, NULL},
    {IGNORED, "-cl-strict-aliasing", OPTION_FLAG, NULL, NULL},
    {IGNORED, "-cl-uniform-work-group-size", OPTION_FLAG, NULL, NULL},
    /* Line tables are always kept, and the input's kind is told from its content. */
    {IGNORED, "-g", OPTION_FLAG, NULL, NULL},
    {IGNORED, "-x", OPTION_VALUE, "LANGUAGE", NULL},
    {IGNORED, "-spir-std=", OPTION_SUFFIX, "VERSION", NULL},
    {KEEP_GOING, "--keep-going", OPTION_FLAG, NULL,
     "leave out, with a warning, kernels that cannot be compiled"},
    {JOBS, "-j", OPTION_VALUE, "N", "compile N kernels at once; by default one for each core"},
    {STDIN_NAME, "--stdin-name", OPTION_VALUE, "NAME", "what to call the input when FILE is -"},
    {REGISTERS, "--registers", OPTION_VALUE, "N", "use at most N registers, to exercise spilling"},
    {BUDGET, "--budget", OPTION_VALUE, "N", "suspend after N units of work, to exercise resuming"},
    {SKIP_PASS, "--skip-pass", OPTION_VALUE, "PASS", "switch off an optional pass"},
    {DUMP_AFTER, "--dump-after", OPTION_VALUE, "PASS", "print the code after a pass, or after 'all'"},
    {TIME_PASSES, "--time-passes", OPTION_FLAG, NULL, "show where the time went"},
    {SAVE_TEMPS, "--save-temps", OPTION_SUFFIX, "[=PREFIX]", "keep what each stage made, as PREFIX.*"},
    {0},
};

Words build_command_line(Arena *arena, const Command *command, int argc, char **argv)
{
    Words words = options_of_command(arena, command, argc, argv);
    const char *flags = getenv("VC4CC_FLAGS");
    char *rest = arena_printf(arena, "%s", flags ? flags : "");
    Strings extra = {0};
    for (const char *word; (word = strtok_r(NULL, " \t\n", &rest));)
        VEC_PUSH(arena, extra, word);
    const char *problem =
        options_parse(arena, &(Command){.options = build_options}, extra.items, extra.count, &words);
    if (problem)
        usage_error(command, "VC4CC_FLAGS: %s", problem);
    return words;
}

static const char *check_choice(Arena *arena, const Word *word, const char *choices)
{
    if (strstr(arena_printf(arena, " %s ", choices), arena_printf(arena, " %s ", word->value)))
        return NULL;
    return arena_printf(arena, "%s takes one of %s, not '%s'", word->option->name, choices, word->value);
}

static const char *check_pass(Arena *arena, const char *name, bool must_be_optional)
{
    Strings names = {0};
    bool exists = false;
    for (uint32_t i = 0; compile_pass_name(i); i++) {
        VEC_PUSH(arena, names, compile_pass_name(i));
        exists |= !strcmp(name, compile_pass_name(i));
        if (!strcmp(name, compile_pass_name(i)) && (!must_be_optional || compile_pass_is_optional(i)))
            return NULL;
    }
    return exists
               ? arena_printf(arena, "the pass '%s' is not optional", name)
               : arena_printf(arena, "--list-passes shows no pass '%s'%s", name, suggest(arena, name, names));
}

static void pass_to_clang(Arena *arena, Build *build, const Word *word)
{
    VEC_PUSH(arena, build->clang_arguments, arena_printf(arena, "%s%s", word->option->name, word->value));
}

static const char *take_input(Arena *arena, Build *build, const char *path)
{
    if (build->input)
        return arena_printf(arena, "two input files, '%s' and '%s'; a blob is made from one", build->input,
                            path);
    build->input = path;
    return NULL;
}

const char *build_take(Arena *arena, Build *build, const Word *word)
{
    if (!word->option)
        return take_input(arena, build, word->value);
    int id = word->option->id;
    /* -Wl, -Wa, and -Wp, are not warnings: they would hand Clang's tools options of any kind. */
    if (!strcmp(word->option->name, "-W") && strchr(word->value, ','))
        return arena_printf(arena, "unknown option '-W%s'", word->value);
    if (id == FOR_CLANG || id == STANDARD || id == NO_WARNINGS || id == WARNINGS_ARE_ERRORS)
        pass_to_clang(arena, build, word);
    switch (id) {
    case LEVEL:
        build->unoptimized = !strcmp(word->value, "0");
        return *word->value ? check_choice(arena, word, "0 1 2 3 s z") : NULL;
    case STANDARD: return check_choice(arena, word, "CL1.0 CL1.1 CL1.2 CL3.0");
    case OPT_DISABLE: build->unoptimized = true; return NULL;
    case NO_WARNINGS: build->no_warnings = true; return NULL;
    case WARNINGS_ARE_ERRORS: build->warnings_are_errors = true; return NULL;
    case KEEP_GOING: build->keep_going = true; return NULL;
    case JOBS: return option_number(arena, word, 1, MOST_JOBS, &build->jobs);
    case STDIN_NAME: build->stdin_name = word->value; return NULL;
    case BUDGET: return option_number(arena, word, 1, MOST_BUDGET, &build->budget);
    case REGISTERS:
        return option_number(arena, word, CODEGEN_FEWEST_REGISTERS, MOST_REGISTERS, &build->registers);
    case SKIP_PASS:
        VEC_PUSH(arena, build->skipped_passes, word->value);
        return check_pass(arena, word->value, true);
    case DUMP_AFTER:
        build->dump_after = word->value;
        return strcmp(word->value, "all") ? check_pass(arena, word->value, false) : NULL;
    case TIME_PASSES: build->time_passes = true; return NULL;
    case SAVE_TEMPS: build->save_temps = word->value; return NULL;
    default: return NULL;
    }
}
