/* Refuses source that macros or #includes expand too far, long before Clang would run out of memory on it.
 *
 * Clang has no such limit of its own. So when it is slow to finish, its preprocessor runs beside it, with a
 * bound on its output. Ordinary source is compiled before that, and pays nothing. */
#include "frontend/input.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MS = 300, GLANCE_MS = 10 };

/* Macros that expand to nothing write nothing, but Clang keeps a record of each use. */
enum { BASE_MEMORY = 256 << 20, MEMORY_PER_BYTE = 32 };

static bool ends_soon(const Process *process)
{
    struct pollfd end = {.fd = (int)syscall(SYS_pidfd_open, process->pid, 0), .events = POLLIN};
    if (end.fd < 0)
        return false;
    bool ended = poll(&end, 1, PATIENCE_MS) > 0;
    close(end.fd);
    return ended;
}

typedef enum { RUNNING, SUCCEEDED, FAILED } State;

static State state_of(const Process *process)
{
    siginfo_t end = {0};
    if (waitid(P_PID, (id_t)process->pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && end.si_pid == 0)
        return RUNNING;
    return end.si_code == CLD_EXITED && end.si_status == 0 ? SUCCEEDED : FAILED;
}

static bool has_written_too_much(const Process *process)
{
    struct stat output;
    return fstat(process->outputs[0], &output) == 0 && output.st_size > FRONTEND_MAX_EXPANDED_BYTES;
}

/* Where the preprocessor's output reaches the limit, by its markers: # LINE "FILE" */
static SourcePlace place_of_limit(const Input *input, const char *text)
{
    SourcePlace place = {.file = input->name};
    const char *name = NULL, *limit = text + FRONTEND_MAX_EXPANDED_BYTES;
    for (const char *end; (end = memchr(text, '\n', (size_t)(limit - text))); text = end + 1) {
        char *rest = NULL;
        unsigned long line = text[0] == '#' && text[1] == ' ' ? strtoul(text + 2, &rest, 10) : 0;
        bool is_marker = line && rest[0] == ' ' && rest[1] == '"';
        name = is_marker ? rest + 2 : name;
        place.line = is_marker ? (uint32_t)line : place.line + 1;
    }
    if (name)
        place.file = clang_unescape(input->arena, name, '"');
    return place;
}

static bool is_within_limit(const Input *input, SourcePlace *stop)
{
    Process process;
    if (!clang_start_preprocessor(input, &process))
        return true; /* the compiler's own limits remain */
    input_limit_memory(input, &process, BASE_MEMORY + (uint64_t)MEMORY_PER_BYTE * input->bytes.size);
    while (state_of(&process) == RUNNING && state_of(&input->process) != SUCCEEDED &&
           !has_written_too_much(&process))
        poll(NULL, 0, GLANCE_MS);
    kill(process.pid, SIGKILL);

    Arena arena = {0};
    ProcessResult result = process_finish(&process, &arena);
    bool is_too_long = result.out_bytes > FRONTEND_MAX_EXPANDED_BYTES;
    *stop = is_too_long ? place_of_limit(input, result.out) : (SourcePlace){.file = input->name};
    arena_free(&arena);
    return !is_too_long &&
           (result.status == 0 || result.status == 1 || state_of(&input->process) == SUCCEEDED);
}

bool check_expansion(Input *input)
{
    SourcePlace place;
    if (ends_soon(&input->process) || is_within_limit(input, &place))
        return true;
    kill(input->process.pid, SIGKILL);
    process_finish(&input->process, input->arena);
    diagnose(input->diagnostics, DIAGNOSTIC_ERROR, place,
             "macros and #includes expand too far: the limit is %d MiB of text, made in %d MiB of memory",
             FRONTEND_MAX_EXPANDED_BYTES >> 20, BASE_MEMORY >> 20);
    return false;
}
