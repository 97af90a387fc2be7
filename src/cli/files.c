#include "cli/files.h"

#include "runtime-lite/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *file_read(Arena *arena, const char *path, size_t limit, Bytes *bytes)
{
    size_t size = 0;
    char *data = rt_read_file(path, limit, &size);
    if (!data && errno == EFBIG)
        return arena_printf(arena, "'%s' is larger than the limit of %zu MiB", path, limit >> 20);
    if (!data)
        return arena_printf(arena, "cannot read '%s': %s", path, strerror(errno));
    *bytes = (Bytes){arena_copy(arena, data, size + 1), size};
    free(data);
    return NULL;
}

static const char *write_failure(Arena *arena, const char *path, int error)
{
    return error ? arena_printf(arena, "cannot write '%s': %s", path, strerror(error)) : NULL;
}

/* Returns 0 or an errno value. */
static int write_and_close(int descriptor, Bytes bytes)
{
    if (descriptor < 0)
        return errno;
    int error = rt_write_all(descriptor, bytes.data, bytes.size) ? 0 : errno;
    return close(descriptor) && !error ? errno : error;
}

static int write_then_rename(Arena *arena, const char *path, Bytes bytes)
{
    char *temporary = arena_printf(arena, "%s", path_beside(arena, path, ".vc4cc-XXXXXX"));
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    mode_t mask = umask(0);
    umask(mask);
    fchmod(descriptor, 0666 & ~mask);
    int error = write_and_close(descriptor, bytes);
    if (!error && rename(temporary, path))
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}

const char *file_replace(Arena *arena, const char *path, Bytes bytes)
{
    if (!strcmp(path, "-")) {
        fflush(stdout);
        return write_failure(arena, "standard output", write_and_close(dup(STDOUT_FILENO), bytes));
    }
    /* A device, a pipe or a file without a name (/dev/fd/3) can only be written in place. */
    struct stat status;
    if (!stat(path, &status) && (!S_ISREG(status.st_mode) || !status.st_nlink))
        return write_failure(arena, path, write_and_close(open(path, O_WRONLY | O_TRUNC | O_CLOEXEC), bytes));

    char target[PATH_MAX];
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int error = write_then_rename(arena, realpath(path, target) ? target : path, bytes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return write_failure(arena, path, error);
}

const char *path_beside(Arena *arena, const char *anchor, const char *path)
{
    const char *slash = strrchr(anchor, '/');
    return slash && path[0] != '/' ? arena_printf(arena, "%.*s/%s", (int)(slash - anchor), anchor, path)
                                   : path;
}

const char *path_stem(Arena *arena, const char *path)
{
    const char *dot = strrchr(basename(path), '.');
    return dot ? arena_printf(arena, "%.*s", (int)(dot - path), path) : path;
}

const char *path_of_companion(Arena *arena, const char *name)
{
    char program[PATH_MAX];
    return realpath("/proc/self/exe", program) ? path_beside(arena, program, name) : name;
}

void draft_open(Draft *draft)
{
    draft->stream = open_memstream(&draft->data, &draft->size);
    need_memory(draft->stream);
}

Bytes draft_close(Draft *draft, Arena *arena)
{
    need_memory(!ferror(draft->stream) && !fclose(draft->stream));
    Bytes bytes = {arena_copy(arena, draft->data, draft->size + 1), draft->size};
    free(draft->data);
    return bytes;
}
