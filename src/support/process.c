#include "support/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int unnamed_file(void)
{
    return memfd_create("vc4cc", MFD_CLOEXEC);
}

static int open_outputs(Process *process)
{
    int error = 0;
    for (int i = 0; i < PROCESS_OUTPUTS; i++) {
        process->outputs[i] = unnamed_file();
        error = process->outputs[i] < 0 ? errno : error;
    }
    return error;
}

static int close_on_error(const Process *process, int error)
{
    for (int i = 0; error && i < PROCESS_OUTPUTS; i++)
        if (process->outputs[i] >= 0)
            close(process->outputs[i]);
    return error;
}

static int fill(int file, const char *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t written = pwrite(file, data + done, bytes - done, (off_t)done);
        if (written < 0)
            return errno;
        done += (size_t)written;
    }
    return 0;
}

static int spawn(Process *process, const char *const argv[], int input)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (input >= 0)
        posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    for (int i = 0; i < PROCESS_OUTPUTS; i++)
        posix_spawn_file_actions_adddup2(&actions, process->outputs[i], STDOUT_FILENO + i);
    int error = posix_spawnp(&process->pid, argv[0], &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

int process_start(Process *process, const char *const argv[], const void *input, size_t input_bytes)
{
    int error = open_outputs(process), file = -1;
    if (!error && input) {
        file = unnamed_file();
        error = file < 0 ? errno : fill(file, input, input_bytes);
    }
    if (!error)
        error = spawn(process, argv, file);
    if (file >= 0)
        close(file);
    return close_on_error(process, error);
}

int process_start_copy(Process *process, int (*work)(void *), void *data)
{
    int error = open_outputs(process);
    if (error)
        return close_on_error(process, error);

    fflush(NULL);
    process->pid = fork();
    if (process->pid == 0) {
        for (int i = 0; i < PROCESS_OUTPUTS; i++)
            dup2(process->outputs[i], STDOUT_FILENO + i);
        int status = work(data);
        fflush(NULL);
        _exit(status);
    }
    return close_on_error(process, process->pid < 0 ? errno : 0);
}

void process_limit(const Process *process, unsigned seconds, uint64_t bytes)
{
    /* Each call fails, harmlessly, if the limit is lower already. */
    prlimit(process->pid, RLIMIT_CORE, &(struct rlimit){0, 0}, NULL);
    prlimit(process->pid, RLIMIT_CPU, &(struct rlimit){seconds, seconds}, NULL);
    if (bytes)
        prlimit(process->pid, RLIMIT_DATA, &(struct rlimit){(rlim_t)bytes, (rlim_t)bytes}, NULL);
}

static const char *drain(int file, Arena *arena, size_t *bytes)
{
    struct stat status;
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    char *text = arena_alloc(arena, size + 1);
    for (*bytes = 0; *bytes < size;) {
        ssize_t got = pread(file, text + *bytes, size - *bytes, (off_t)*bytes);
        if (got <= 0)
            break;
        *bytes += (size_t)got;
    }
    close(file);
    return text;
}

ProcessResult process_finish(Process *process, Arena *arena)
{
    int status = 0;
    while (waitpid(process->pid, &status, 0) < 0 && errno == EINTR)
        continue;

    ProcessResult result = {.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
                            .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0};
    result.out = drain(process->outputs[0], arena, &result.out_bytes);
    result.err = drain(process->outputs[1], arena, &result.err_bytes);
    result.side = drain(process->outputs[2], arena, &result.side_bytes);
    return result;
}

bool process_ends_within(const Process *process, int milliseconds)
{
    struct pollfd end = {.fd = (int)syscall(SYS_pidfd_open, process->pid, 0), .events = POLLIN};
    if (end.fd < 0)
        return false;
    bool ended = poll(&end, 1, milliseconds) > 0;
    close(end.fd);
    return ended;
}

ProcessState process_state(const Process *process)
{
    siginfo_t end = {0};
    if (waitid(P_PID, (id_t)process->pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && end.si_pid == 0)
        return PROCESS_RUNNING;
    return end.si_code == CLD_EXITED && end.si_status == 0 ? PROCESS_SUCCEEDED : PROCESS_FAILED;
}

size_t process_output_bytes(const Process *process)
{
    struct stat output;
    return fstat(process->outputs[0], &output) == 0 ? (size_t)output.st_size : 0;
}
