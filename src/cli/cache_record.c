/* `vc4cc cache record`: runs a program with our platform as its only one and this compiler behind it. */
#include "cli/cache.h"
#include "cli/commands.h"
#include "cli/files.h"

#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_SIGNAL_BASE = 128 };

static const Command command = {
    .name = "vc4cc cache record",
    .synopsis = "DIR -- PROGRAM [ARGUMENT...]",
    .description = "Runs an OpenCL program and compiles into DIR all that it builds. The exit status is the\n"
                   "program's. Kernels run on the emulator where there is no usable GPU.",
};

static bool has_usable_device(void)
{
    Vc4rtDevice *device;
    if (vc4rt_device_open(VC4RT_DEVICE_DEFAULT, &device) != VC4RT_OK)
        return false;
    vc4rt_device_release(device);
    return true;
}

static const char *set_environment(Arena *arena, const char *path)
{
    char library[PATH_MAX], folder[PATH_MAX];
    if (!realpath(path_of_companion(arena, "libvc4rt.so"), library))
        return "cannot find libvc4rt.so beside vc4cc";
    if (!realpath(path, folder) || access(folder, W_OK))
        return arena_printf(arena, "cannot write to the cache '%s': %s", path, strerror(errno));

    setenv("OCL_ICD_VENDORS", library, 1);   /* for ocl-icd, which takes a library here too */
    setenv("OCL_ICD_FILENAMES", library, 1); /* for Khronos's loader */
    setenv("VC4RT_CACHE", folder, 1);
    setenv("VC4RT_COMPILER", cache_compiler_path(arena), 1);
    setenv("VC4RT_RECORDING", "1", 1);
    if (!getenv("VC4RT_DEVICE") && !has_usable_device())
        setenv("VC4RT_DEVICE", "emulator", 1);

    /* A hit in a program's own cache of binaries would hide a build from us. */
    setenv("PYOPENCL_NO_CACHE", "1", 1);
    unsetenv("VIENNACL_CACHE_PATH");
    return NULL;
}

static int record(Arena *arena, const CacheFolder *folder, const char *const *program)
{
    const char *problem = set_environment(arena, folder->path);
    if (problem)
        return report_problem(problem);
    uint32_t before = cache_files(arena, folder, CACHE_ENTRY_SUFFIX).count;
    pid_t child;
    int error = posix_spawnp(&child, program[0], NULL, NULL, (char *const *)program, environ), status = 0;
    if (error)
        return report_problem(arena_printf(arena, "cannot run '%s': %s", program[0], strerror(error)));
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;

    uint32_t after = cache_files(arena, folder, CACHE_ENTRY_SUFFIX).count;
    fprintf(stderr, "vc4cc: %s holds %u program%s, %u of them new\n", folder->path, after,
            after == 1 ? "" : "s", after > before ? after - before : 0);
    if (status)
        fprintf(stderr, "vc4cc: warning: %s failed, so it may not have built all that it needs\n",
                program[0]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNAL_BASE + WTERMSIG(status);
}

int cache_record_command(Arena *arena, int argc, char **argv)
{
    Words words = options_of_command(arena, &command, argc, argv);
    if (argc < 4 || strcmp(argv[2], "--") != 0)
        usage_error(&command, "give a folder, then --, then the program");
    CacheFolder folder;
    if (!cache_open_path(arena, words.items[0].value, true, &folder))
        return STATUS_BAD_INPUT;
    int status = record(arena, &folder, (const char *const *)argv + 3);
    cache_folder_close(&folder);
    return status;
}
