#include "cache_compiler.h"

#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_BAD_USAGE = 2, LOG_LIMIT = 16 * 1024 * 1024 };

/* The input and the messages pass through files in memory. The outputs need names, since vc4cc renames. */
typedef struct {
    int input, messages;
    char folder[PATH_MAX - 16], blob[PATH_MAX], depfile[PATH_MAX];
} Workspace;

/* The linker's build id, a hash of the whole program, lies in an ELF file's first page. */
uint64_t compiler_identity(const char *compiler)
{
    char page[4096];
    int descriptor = open(compiler, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    ssize_t size = read(descriptor, page, sizeof page);
    close(descriptor);
    return size > 0 ? rt_hash64(page, (size_t)size) : 0;
}

static const char *temporary_root(void)
{
    const char *root = secure_getenv("TMPDIR");
    return root && root[0] ? root : "/tmp";
}

static bool workspace_open(Workspace *workspace, Slice input)
{
    *workspace =
        (Workspace){memfd_create("input", MFD_CLOEXEC), memfd_create("messages", MFD_CLOEXEC), "", "", ""};
    if (workspace->input < 0 || workspace->messages < 0 ||
        !rt_write_all(workspace->input, input.bytes, input.size) || lseek(workspace->input, 0, SEEK_SET))
        return false;
    snprintf(workspace->folder, sizeof workspace->folder, "%s/vc4rt-XXXXXX", temporary_root());
    if (!mkdtemp(workspace->folder))
        return false;
    snprintf(workspace->blob, sizeof workspace->blob, "%s/program.bin", workspace->folder);
    snprintf(workspace->depfile, sizeof workspace->depfile, "%s/program.d", workspace->folder);
    return true;
}

static void workspace_close(const Workspace *workspace)
{
    if (workspace->input >= 0)
        close(workspace->input);
    if (workspace->messages >= 0)
        close(workspace->messages);
    if (workspace->blob[0]) {
        unlink(workspace->blob);
        unlink(workspace->depfile);
        rmdir(workspace->folder);
    }
}

/* Points into its arguments. */
static const char **command_line(const char *compiler, const BuildOptions *options,
                                 const Workspace *workspace)
{
    const char *fixed[] = {compiler, "--keep-going", "--stdin-name=program.cl",
                           "-MD",    "-MF",          workspace->depfile,
                           "-",      "-o",           workspace->blob};
    size_t count = sizeof fixed / sizeof *fixed;
    const char **argv =
        calloc(count + options->words.size + 2 * options->include_folders.size + 1, sizeof *argv);
    if (!argv)
        return NULL;
    memcpy(argv, fixed, sizeof fixed);
    TEXT_EACH_WORD (word, options->words) {
        argv[count++] = word;
    }
    TEXT_EACH_WORD (folder, options->include_folders) {
        argv[count++] = "-I";
        argv[count++] = folder;
    }
    return argv;
}

/* Returns 0 or an error number. The child gets none of the application's blocked or ignored signals. */
static int spawn(const char **argv, const Workspace *workspace, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, workspace->input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, workspace->messages, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, workspace->messages, STDERR_FILENO);

    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGCHLD);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    int error = posix_spawnp(child, argv[0], &actions, &attributes, (char *const *)argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* An application that reaps children itself leaves us no status. The blob is the proof of success anyway: it
 * appears whole or not at all. */
static int wait_for(pid_t child)
{
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

static Vc4rtStatus collect(const char *compiler, const Workspace *workspace, int status,
                           CompilerOutput *output, Text *log)
{
    size_t size = 0;
    char *messages = lseek(workspace->messages, 0, SEEK_SET)
                         ? NULL
                         : rt_read_descriptor(workspace->messages, LOG_LIMIT, &size);
    if (messages)
        text_append(log, messages, size);
    free(messages);

    if (!status) {
        output->blob = rt_read_file(workspace->blob, CACHE_MAX_FILE_BYTES, &output->blob_size);
        output->depfile = rt_read_file(workspace->depfile, CACHE_MAX_INPUT_BYTES, NULL);
        if (output->blob && output->depfile)
            return VC4RT_OK;
    }
    if (WIFSIGNALED(status))
        text_printf(log, "error: the compiler %s was ended by signal %d\n", compiler, WTERMSIG(status));
    else if (!size)
        text_printf(log, "error: the compiler %s gave neither a result nor a message\n", compiler);
    return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_BAD_USAGE ? VC4RT_BAD_OPTIONS
                                                                      : VC4RT_BUILD_FAILED;
}

Vc4rtStatus compiler_run(const char *compiler, Slice input, const BuildOptions *options,
                         CompilerOutput *output, Text *log)
{
    *output = (CompilerOutput){0};
    Vc4rtStatus status = VC4RT_BUILD_FAILED;
    Workspace workspace;
    if (workspace_open(&workspace, input)) {
        const char **argv = command_line(compiler, options, &workspace);
        pid_t child = 0;
        int error = argv ? spawn(argv, &workspace, &child) : ENOMEM;
        free(argv);
        if (error)
            text_printf(log, "error: cannot run the compiler %s: %s\n", compiler, strerror(error));
        else
            status = collect(compiler, &workspace, wait_for(child), output, log);
    } else {
        text_printf(log, "error: cannot make temporary files in %s: %s\n", temporary_root(), strerror(errno));
    }
    workspace_close(&workspace);
    return status;
}
