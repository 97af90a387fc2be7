/* Refuses source that macros or #includes expand too far, long before Clang would run out of memory on it.
 *
 * Clang has no such limit of its own. So when it is slow to finish, its preprocessor runs beside it, with a
 * bound on its output. Ordinary source is compiled before that, and pays nothing. */
#include "frontend/input.h"

#include <poll.h>
#include <signal.h>
#include <string.h>

enum { PATIENCE_MS = 300, GLANCE_MS = 10 };

/* Macros that expand to nothing write nothing, but Clang keeps a record of each use. */
enum { BASE_MEMORY = 256 << 20, MEMORY_PER_BYTE = 32 };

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
    while (process_state(&process) == PROCESS_RUNNING &&
           process_state(&input->process) != PROCESS_SUCCEEDED &&
           process_output_bytes(&process) <= FRONTEND_MAX_EXPANDED_BYTES)
        poll(NULL, 0, GLANCE_MS);
    kill(process.pid, SIGKILL);

    Arena arena = {0};
    ProcessResult result = process_finish(&process, &arena);
    bool is_too_long = result.out_bytes > FRONTEND_MAX_EXPANDED_BYTES;
    *stop = is_too_long ? place_of_limit(input, result.out) : (SourcePlace){.file = input->name};
    arena_free(&arena);
    return !is_too_long &&
           (result.status == 0 || result.status == 1 || process_state(&input->process) == PROCESS_SUCCEEDED);
}

bool check_expansion(Input *input)
{
    SourcePlace place;
    if (process_ends_within(&input->process, PATIENCE_MS) || is_within_limit(input, &place))
        return true;
    kill(input->process.pid, SIGKILL);
    process_finish(&input->process, input->arena);
    diagnose(input->diagnostics, DIAGNOSTIC_ERROR, place,
             "macros and #includes expand too far: the limit is %d MiB of text, made in %d MiB of memory",
             FRONTEND_MAX_EXPANDED_BYTES >> 20, BASE_MEMORY >> 20);
    return false;
}
