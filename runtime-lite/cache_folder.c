#include "cache_folder.h"

#include "file.h"
#include "setting.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

CacheName cache_name(RtHash128 key, const char *suffix)
{
    CacheName name;
    snprintf(name.text, sizeof name.text, "%s%s", hash_text(key).digits, suffix);
    return name;
}

char *cache_default_path(void)
{
    const char *caches = rt_setting("XDG_CACHE_HOME"), *home = rt_setting("HOME");
    Text path = {0};
    if (caches && caches[0] == '/')
        text_printf(&path, "%s/vc4rt", caches);
    else if (home)
        text_printf(&path, "%s/.cache/vc4rt", home);
    return path.bytes;
}

char *cache_path(void)
{
    const char *chosen = rt_setting("VC4RT_CACHE");
    return chosen ? strdup(chosen) : cache_default_path();
}

/* Asks the open file, so that what was checked is what gets used. */
static const char *distrust(int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status))
        return strerror(errno);
    if (status.st_uid != geteuid() && status.st_uid != 0)
        return "it belongs to another user, who could put code in it (use chown -R)";
    if (status.st_mode & (S_IWGRP | S_IWOTH))
        return "other users can write to it, and so put code in it (use chmod -R go-w)";
    return S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) ? NULL : "it is not a regular file";
}

static bool make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0755); /* a failure shows at the last one */
        *slash = '/';
    }
    return !mkdir(path, 0755) || errno == EEXIST;
}

const char *cache_folder_open(CacheFolder *folder, const char *path, bool create)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
    *folder = (CacheFolder){strdup(path), -1};
    if (!folder->path)
        return strerror(errno);
    int descriptor = open(path, flags);
    if (descriptor < 0 && errno == ENOENT && create && path[0] && make_folders(folder->path))
        descriptor = open(path, flags);
    if (descriptor < 0)
        return strerror(errno);
    const char *problem = distrust(descriptor);
    if (problem)
        close(descriptor);
    else
        folder->descriptor = descriptor;
    return problem;
}

void cache_folder_close(CacheFolder *folder)
{
    if (folder->descriptor >= 0)
        close(folder->descriptor);
    free(folder->path);
    *folder = (CacheFolder){NULL, -1};
}

/* A mapping is one byte longer than its file, since none may be empty. */
static const char *map(int descriptor, Slice *contents)
{
    off_t size = lseek(descriptor, 0, SEEK_END);
    if (size < 0 || size > CACHE_MAX_FILE_BYTES)
        return strerror(size < 0 ? errno : EFBIG);
    void *bytes = mmap(NULL, (size_t)size + 1, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return strerror(errno);
    *contents = (Slice){bytes, (size_t)size};
    return NULL;
}

const char *cache_folder_map(const CacheFolder *folder, const char *name, Slice *contents)
{
    *contents = (Slice){0};
    int descriptor = openat(folder->descriptor, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return errno == ENOENT ? NULL : strerror(errno);
    const char *problem = distrust(descriptor);
    if (!problem)
        problem = map(descriptor, contents);
    close(descriptor);
    return problem;
}

void cache_unmap(Slice contents)
{
    if (contents.bytes)
        munmap((void *)contents.bytes, contents.size + 1);
}

/* The writer holds a lock on its partial file, which the kernel lifts if the process dies. */
const char *cache_folder_write(const CacheFolder *folder, const char *name, Slice contents)
{
    RtHash128 random;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        return strerror(errno);
    CacheName partial = cache_name(random, CACHE_PARTIAL_SUFFIX);
    int descriptor = openat(folder->descriptor, partial.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (descriptor < 0)
        return strerror(errno);
    flock(descriptor, LOCK_EX);
    const char *problem = NULL;
    if (!rt_write_all(descriptor, contents.bytes, contents.size) || fdatasync(descriptor) ||
        renameat(folder->descriptor, partial.text, folder->descriptor, name)) {
        problem = strerror(errno);
        unlinkat(folder->descriptor, partial.text, 0);
    }
    close(descriptor);
    return problem;
}

bool cache_folder_is_abandoned(const CacheFolder *folder, const char *name)
{
    int descriptor = openat(folder->descriptor, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    bool abandoned = !flock(descriptor, LOCK_SH | LOCK_NB);
    close(descriptor);
    return abandoned;
}
