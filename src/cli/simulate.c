/* `vc4cc simulate`: becomes a program that has a simulated Pi behind its device files. */
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/options.h"
#include "emulator/simulate/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { OPTION_LOG = SETTING_COUNT, OPTION_LOCK_FILE };

static const Option options[] = {
    {SETTING_BOARD, "--board", OPTION_VALUE, "NAME", "pi1, pi2 (the default), pi3, pi4 or pi5"},
    {SETTING_GPU_MEBIBYTES, "--gpu-mem", OPTION_VALUE, "MIB", "the firmware's memory; 128 by default"},
    {SETTING_CMA_MEBIBYTES, "--cma", OPTION_VALUE, "MIB", "the pool behind /dev/vcsm-cma; 256 by default"},
    {SETTING_STRICT, "--strict", OPTION_FLAG, NULL, "make the checker's warnings errors"},
    {OPTION_LOG, "--log", OPTION_VALUE, "FILE", "append a line for each firmware call and allocation"},
    {OPTION_LOCK_FILE, "--lock-file", OPTION_VALUE, "FILE",
     "an empty file on which processes' locks on /dev/vcio meet"},
    {SETTING_KMS, "--kms", OPTION_FLAG, NULL, "Linux's graphics driver owns the GPU"},
    {SETTING_MISSING, "--missing", OPTION_VALUE, "DEVICE", "vcio, vcsm-cma or mem does not exist"},
    {SETTING_DENIED, "--denied", OPTION_VALUE, "DEVICE", "vcio, vcsm-cma or mem may not be opened"},
    {SETTING_FAILING_LAUNCH, "--fail-launch", OPTION_VALUE, "N", "launch number N, from 1, does not run"},
    {SETTING_FAILURE, "--failure", OPTION_VALUE, "HOW",
     "kernel-timeout (the default), firmware-timeout or early"},
    {SETTING_RESET_FAILS, "--reset-fails", OPTION_FLAG, NULL,
     "after that timeout the GPU stays hung for good"},
    {0},
};

static const Command command = {
    .name = "vc4cc simulate",
    .synopsis = "[OPTION...] -- PROGRAM [ARGUMENT...]",
    .description =
        "Runs a dynamically linked program with a simulated Pi behind /dev/vcio, /dev/vcsm-cma, /dev/mem\n"
        "and the files that identify the board. The exit status is the program's.",
    .options = options,
};

static uint32_t choice(Arena *arena, const Word *word, const char *const *names, uint32_t count)
{
    const char *all = "";
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(word->value, names[i]) == 0)
            return i;
        all = arena_printf(arena, "%s%s%s", all, i ? ", " : "", names[i]);
    }
    usage_error(&command, "%s takes one of %s, not '%s'", word->option->name, all, word->value);
}

/* The program may change its directory. A lock file gets written over, so it must hold nothing else. */
static const char *pass_file(Arena *arena, const char *variable, const char *path, off_t most_bytes)
{
    char absolute[PATH_MAX];
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0 || !realpath(path, absolute))
        return arena_printf(arena, "cannot write to '%s': %s", path, strerror(errno));
    bool too_large = most_bytes && lseek(descriptor, 0, SEEK_END) > most_bytes;
    close(descriptor);
    setenv(variable, absolute, 1);
    return too_large ? arena_printf(arena, "'%s' is not empty", path) : NULL;
}

static const char *apply_option(Arena *arena, const Word *word, uint32_t *settings)
{
#define AS_NAME(name, ...) name,
    static const char *const boards[] = {SIMULATED_BOARDS(AS_NAME)};
    static const char *const devices[] = {SIMULATED_DEVICE_NAMES}, *const failures[] = {LAUNCH_FAILURE_NAMES};
    int id = word->option->id;
    switch (id) {
    case OPTION_LOG: return pass_file(arena, SIMULATE_LOG_VARIABLE, word->value, 0);
    case OPTION_LOCK_FILE: return pass_file(arena, SIMULATE_LOCK_VARIABLE, word->value, SIMULATE_LABEL_BYTES);
    case SETTING_BOARD: settings[id] = choice(arena, word, boards, COUNT_OF(boards)); break;
    case SETTING_FAILURE: settings[id] = choice(arena, word, failures, COUNT_OF(failures)); break;
    case SETTING_MISSING:
    case SETTING_DENIED: settings[id] |= 1U << choice(arena, word, devices, COUNT_OF(devices)); break;
    case SETTING_GPU_MEBIBYTES:
    case SETTING_CMA_MEBIBYTES:
        usage_check(&command, option_number(arena, word, id == SETTING_GPU_MEBIBYTES, SIMULATED_MEBIBYTES,
                                            &settings[id]));
        break;
    case SETTING_FAILING_LAUNCH:
        usage_check(&command, option_number(arena, word, 1, UINT32_MAX, &settings[id]));
        break;
    default: settings[id] = 1; break;
    }
    return NULL;
}

static void add_to_list(Arena *arena, const char *variable, const char *entry)
{
    const char *old = getenv(variable);
    setenv(variable, old && *old ? arena_printf(arena, "%s:%s", old, entry) : entry, 1);
}

static const char *preload(Arena *arena)
{
    char path[PATH_MAX];
    if (!realpath(path_of_companion(arena, SIMULATE_LIBRARY), path))
        return "cannot find " SIMULATE_LIBRARY " beside vc4cc";
    if (strpbrk(path, ":;"))
        return arena_printf(arena, "cannot preload '%s', since its path holds a colon or a semicolon", path);
    /* The loader splits LD_PRELOAD at spaces, but not its search path. */
    bool has_space = strchr(path, ' ');
    add_to_list(arena, "LD_PRELOAD", has_space ? SIMULATE_LIBRARY : path);
    *strrchr(path, '/') = '\0';
    if (has_space)
        add_to_list(arena, "LD_LIBRARY_PATH", path);
#ifdef __SANITIZE_ADDRESS__
    add_to_list(arena, "ASAN_OPTIONS", "verify_asan_link_order=0");
#endif
    return NULL;
}

static const char *become_program(Arena *arena, int argc, char **argv)
{
    Words words = options_of_command(arena, &command, argc, argv);
    uint32_t settings[SETTING_COUNT] = DEFAULT_SETTINGS;
    Strings program = {0};
    VEC_EACH (word, words) {
        const char *problem = word->option ? apply_option(arena, word, settings) : NULL;
        if (problem)
            return problem;
        if (!word->option)
            VEC_PUSH(arena, program, word->value);
    }
    if (!program.count)
        usage_error(&command, "give a program to run");
    if (settings[SETTING_GPU_MEBIBYTES] + settings[SETTING_CMA_MEBIBYTES] > SIMULATED_MEBIBYTES)
        usage_error(&command, "--gpu-mem and --cma may add up to at most %d", SIMULATED_MEBIBYTES);
    const char *text = "", *problem = preload(arena);
    if (problem)
        return problem;
    for (int i = 0; i < SETTING_COUNT; i++)
        text = arena_printf(arena, "%s%u ", text, settings[i]);
    setenv(SIMULATE_SETTINGS_VARIABLE, text, 1);

    /* Keeps even a static program, which ignores the preload, from the real /dev/mem. Only root has the right
     * to lose. */
    prctl(PR_CAPBSET_DROP, CAP_SYS_RAWIO, 0, 0, 0);
    VEC_PUSH(arena, program, NULL);
    execvp(program.items[0], (char *const *)program.items);
    return arena_printf(arena, "cannot run '%s': %s", program.items[0], strerror(errno));
}

int simulate_command(int argc, char **argv)
{
    Arena arena = {0};
    int status = report_problem(become_program(&arena, argc, argv));
    arena_free(&arena);
    return status;
}
