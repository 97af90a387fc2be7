#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char *give_up(char *bytes, int cause)
{
    free(bytes);
    errno = cause;
    return NULL;
}

char *rt_read_descriptor(int descriptor, size_t limit, size_t *size)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return NULL;
    if ((uint64_t)status.st_size > limit)
        return give_up(NULL, EFBIG);

    /* Pipes and /proc files claim to be empty, so the size is only a first guess. */
    size_t room = status.st_size > 0 ? (size_t)status.st_size + 1 : 4096, used = 0;
    char *bytes = malloc(room);
    while (bytes) {
        ssize_t count = read(descriptor, bytes + used, room - used);
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            return give_up(bytes, errno);
        if (count == 0) {
            bytes[used] = '\0';
            if (size)
                *size = used;
            return bytes;
        }
        used += (size_t)count;
        if (used > limit)
            return give_up(bytes, EFBIG);
        if (used == room) {
            room *= 2;
            char *larger = realloc(bytes, room);
            if (!larger)
                break;
            bytes = larger;
        }
    }
    return give_up(bytes, ENOMEM);
}

char *rt_read_file(const char *path, size_t limit, size_t *size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    char *bytes = rt_read_descriptor(descriptor, limit, size);
    int cause = errno;
    close(descriptor);
    errno = cause;
    return bytes;
}

bool rt_write_all(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, (const char *)bytes + done, size - done);
        if (count < 0 && errno != EINTR)
            return false;
        if (count > 0)
            done += (size_t)count;
    }
    return true;
}
