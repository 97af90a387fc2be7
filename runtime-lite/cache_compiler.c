#include "cache_compiler.h"

#include "blob_format.h"
#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_BAD_USAGE = 2, LOG_LIMIT = 16 * 1024 * 1024 };

/* All that passes to and from the compiler lies in files in memory, so no death can leave one behind. These
 * are their descriptors in the compiler. */
enum { FILE_INPUT, FILE_STDOUT, FILE_STDERR, FILE_BLOB, FILE_DEPFILE, FILE_COUNT };
#define BLOB_PATH "/proc/self/fd/3"
#define DEPFILE_PATH "/proc/self/fd/4"

/* And these are ours for the same files. */
typedef struct {
    int files[FILE_COUNT];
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

static bool workspace_open(Workspace *workspace, Slice input)
{
    bool complete = true;
    for (int i = 0; i < FILE_COUNT; i++) {
        int file = memfd_create("vc4rt", MFD_CLOEXEC);
        /* Above the compiler's numbers, so that handing one over cannot close another. */
        workspace->files[i] = file < 0 ? -1 : fcntl(file, F_DUPFD_CLOEXEC, FILE_COUNT);
        complete &= workspace->files[i] >= 0;
        if (file >= 0)
            close(file);
    }
    int file = workspace->files[FILE_INPUT];
    return complete && rt_write_all(file, input.bytes, input.size) && lseek(file, 0, SEEK_SET) == 0;
}

static char *workspace_read(const Workspace *workspace, int which, size_t limit, size_t *size)
{
    int file = workspace->files[which];
    return lseek(file, 0, SEEK_SET) == 0 ? rt_read_descriptor(file, limit, size) : NULL;
}

static void workspace_close(const Workspace *workspace)
{
    for (int i = 0; i < FILE_COUNT; i++)
        if (workspace->files[i] >= 0)
            close(workspace->files[i]);
}

/* Points into its arguments. */
static const char **command_line(const char *compiler, const BuildOptions *options)
{
    const char *fixed[] = {compiler, "--keep-going", "--stdin-name=program.cl",
                           "-MD",    "-MF",          DEPFILE_PATH,
                           "-",      "-o",           BLOB_PATH};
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

/* Returns 0 or an error number. The child blocks no signal, and can wait for children of its own. */
static int spawn(const char **argv, const Workspace *workspace, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < FILE_COUNT; i++)
        posix_spawn_file_actions_adddup2(&actions, workspace->files[i], i);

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

/* An application that reaps children itself leaves us no status, and that reads as success. */
static int wait_for(pid_t child)
{
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

static bool is_whole(const void *blob, size_t size)
{
    return size >= sizeof(BlobHeader) && ((const BlobHeader *)blob)->size == size;
}

/* Returns whether there were any. */
static bool copy_messages(const Workspace *workspace, Text *log)
{
    size_t before = log->size;
    for (int which = FILE_STDOUT; which <= FILE_STDERR; which++) {
        size_t size;
        char *messages = workspace_read(workspace, which, LOG_LIMIT, &size);
        if (messages)
            text_append(log, messages, size);
        free(messages);
    }
    return log->size > before;
}

static Vc4rtStatus collect(const char *compiler, const Workspace *workspace, int status,
                           CompilerOutput *output, Text *log)
{
    bool spoke = copy_messages(workspace, log);
    if (!status) {
        output->blob = workspace_read(workspace, FILE_BLOB, CACHE_MAX_FILE_BYTES, &output->blob_size);
        output->depfile = workspace_read(workspace, FILE_DEPFILE, CACHE_MAX_INPUT_BYTES, NULL);
        /* The compiler writes the blob last, so a whole one proves success where the status cannot. */
        if (output->blob && output->depfile && is_whole(output->blob, output->blob_size))
            return VC4RT_OK;
    }
    if (WIFSIGNALED(status))
        text_printf(log, "error: the compiler %s was ended by signal %d\n", compiler, WTERMSIG(status));
    else if (!spoke)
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
        const char **argv = command_line(compiler, options);
        pid_t child = 0;
        int error = argv ? spawn(argv, &workspace, &child) : ENOMEM;
        free(argv);
        if (error)
            text_printf(log, "error: cannot run the compiler %s: %s\n", compiler, strerror(error));
        else
            status = collect(compiler, &workspace, wait_for(child), output, log);
    } else {
        text_printf(log, "error: cannot make files for the compiler: %s\n", strerror(errno));
    }
    workspace_close(&workspace);
    return status;
}
