/* A ledger is a file named after this boot, holding words: the "hung" mark, then handles. Its process, and
 * any child that inherited its mappings, holds a lock on it; so a ledger that can be locked belongs to the
 * dead. */
#include "ledger.h"

#include "file.h"
#include "internal.h"
#include "setting.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"
enum { LEDGER_LIMIT = 4 * 1024 * 1024, BOOT_ID_LENGTH = 36 };

static const char *folder_path(void)
{
    const char *path = rt_setting("VC4RT_RUN_DIR");
    return path ? path : "/run/vc4rt";
}

static bool put_word(const Ledger *ledger, uint32_t position, uint32_t word)
{
    return pwrite(ledger->descriptor, &word, sizeof word, (off_t)position * 4) == sizeof word;
}

Vc4rtStatus ledger_open(Ledger *ledger)
{
    const char *folder = folder_path();
    struct stat status;
    if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || stat(folder, &status) != 0)
        return rt_fail(VC4RT_NO_DEVICE, "cannot make %s, which records GPU memory in use: %s", folder,
                       strerror(errno));
    if (status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH))
        return rt_fail(VC4RT_NO_DEVICE,
                       "other users can write %s, which records GPU memory in use; remove it", folder);

    /* A container's /run outlives a reboot, after which the same handles are someone else's. */
    char *boot = rt_read_file(BOOT_ID_PATH, LEDGER_LIMIT, NULL), *path;
    if (!boot)
        return rt_fail(VC4RT_NO_DEVICE, "cannot read " BOOT_ID_PATH ": %s", strerror(errno));
    int length = asprintf(&path, "%s/%.*s-XXXXXX", folder, BOOT_ID_LENGTH, boot);
    free(boot);
    if (length < 0)
        return rt_out_of_memory();
    int descriptor = mkostemp(path, O_CLOEXEC);
    *ledger = (Ledger){.path = path, .descriptor = descriptor};
    if (descriptor >= 0 && flock(descriptor, LOCK_EX) == 0 && put_word(ledger, 0, false))
        return VC4RT_OK;
    rt_fail(VC4RT_NO_DEVICE, "cannot record GPU memory in %s: %s", folder, strerror(errno));
    ledger_close(ledger);
    return VC4RT_NO_DEVICE;
}

static void reclaim_one(int folder, const char *name, const LedgerHeir *heir)
{
    int descriptor = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return;
    size_t size = 0;
    uint32_t *words = NULL;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0)
        words = (uint32_t *)rt_read_descriptor(descriptor, LEDGER_LIMIT, &size);
    /* The file goes first, so that no handle can be released twice. */
    if (words && heir->may_release(heir->context, size >= 4 && words[0]) && unlinkat(folder, name, 0) == 0)
        for (size_t i = 1; i < size / 4; i++)
            if (words[i])
                heir->release(heir->context, words[i]);
    free(words);
    close(descriptor);
}

void ledger_reclaim(const Ledger *ledger, const LedgerHeir *heir)
{
    DIR *folder = ledger->path ? opendir(folder_path()) : NULL;
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strncmp(entry->d_name, basename(ledger->path), BOOT_ID_LENGTH) == 0)
            reclaim_one(dirfd(folder), entry->d_name, heir);
    closedir(folder);
}

static uint32_t find_slot(const Ledger *ledger, uint32_t handle)
{
    uint32_t slot = 0;
    while (slot < ledger->slot_count && ledger->slots[slot] != handle)
        slot++;
    return slot;
}

bool ledger_add(Ledger *ledger, uint32_t handle)
{
    if (!ledger->path)
        return true;
    uint32_t slot = find_slot(ledger, 0);
    if (slot == ledger->slot_count) {
        uint32_t *slots = realloc(ledger->slots, (slot + 1) * sizeof *slots);
        if (!slots)
            return false;
        ledger->slots = slots;
        ledger->slot_count++;
    }
    ledger->slots[slot] = handle;
    return put_word(ledger, 1 + slot, handle);
}

void ledger_remove(Ledger *ledger, uint32_t handle)
{
    uint32_t slot = find_slot(ledger, handle);
    if (slot < ledger->slot_count) {
        ledger->slots[slot] = 0;
        put_word(ledger, 1 + slot, 0);
    }
}

void ledger_mark_hung(const Ledger *ledger, bool hung)
{
    if (ledger->path)
        put_word(ledger, 0, hung);
}

void ledger_close(Ledger *ledger)
{
    bool empty = true;
    for (uint32_t i = 0; i < ledger->slot_count; i++)
        empty &= ledger->slots[i] == 0;
    if (ledger->path && ledger->descriptor >= 0) {
        if (empty)
            unlink(ledger->path);
        close(ledger->descriptor);
    }
    free(ledger->path);
    free(ledger->slots);
    *ledger = (Ledger){0};
}
