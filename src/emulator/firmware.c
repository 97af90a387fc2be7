/* The mailbox's property interface, and the memory that it hands out. */
#include "emulator/firmware.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { FLAG_ZERO = 0x10, FLAG_UNINITIALISED = 0x20, KERNEL_TIMEOUT_MS = 1000 };

const Allocation *pool_allocate(EmulatorPi *pi, Pool *pool, uint32_t bytes, uint32_t alignment,
                                uint32_t alias)
{
    uint64_t size = ((uint64_t)bytes + RAM_PAGE_BYTES - 1) / RAM_PAGE_BYTES * RAM_PAGE_BYTES,
             start = pool->start;
    uint64_t step = alignment > RAM_PAGE_BYTES ? alignment : RAM_PAGE_BYTES;
    if (!size || (step & (step - 1)))
        return NULL;
    for (uint32_t i = 0; i <= pool->count; i++) {
        uint32_t end =
            i < pool->count ? pool->allocations[i].address & PHYSICAL_MASK : pool->start + pool->bytes;
        start = (start + step - 1) / step * step;
        if (start + size > end) {
            start = i < pool->count ? end + pool->allocations[i].bytes : end;
            continue;
        }
        Allocation *all = realloc(pool->allocations, (pool->count + 1) * sizeof *all);
        if (!all)
            return NULL;
        pool->allocations = all;
        memmove(all + i + 1, all + i, (pool->count++ - i) * sizeof *all);
        all[i] = (Allocation){++pi->last_handle, (uint32_t)start | alias << ALIAS_SHIFT, (uint32_t)size};
        ram_set_owned(&pi->gpu.ram, all[i].address, all[i].bytes, true);
        return &all[i];
    }
    return NULL;
}

const Allocation *pool_find(const Pool *pool, uint32_t handle)
{
    for (uint32_t i = 0; i < pool->count; i++)
        if (pool->allocations[i].handle == handle)
            return &pool->allocations[i];
    return NULL;
}

bool pool_release(EmulatorPi *pi, Pool *pool, uint32_t handle)
{
    const Allocation *found = pool_find(pool, handle);
    if (!found)
        return false;
    size_t index = (size_t)(found - pool->allocations);
    ram_set_owned(&pi->gpu.ram, found->address, found->bytes, false);
    memmove(pool->allocations + index, found + 1, (--pool->count - index) * sizeof *found);
    return true;
}

static uint32_t allocate(EmulatorPi *pi, uint32_t bytes, uint32_t alignment, uint32_t flags)
{
    static const uint32_t aliases[] = {0, 3, 2, 1}; /* by the two caching flags */
    const Allocation *block = pool_allocate(pi, &pi->pool, bytes, alignment, aliases[flags >> 2 & 3]);
    if (!block)
        return 0;
    if (!(flags & FLAG_UNINITIALISED))
        memset(ram_bytes(&pi->gpu.ram, block->address), flags & FLAG_ZERO ? 0 : 0xff, block->bytes);
    return block->handle;
}

static const char *refusal(const EmulatorPi *pi, uint32_t count, uint32_t list)
{
    if (!pi->enabled)
        return "the QPUs are switched off";
    if (count < 1 || count > QPU_COUNT)
        return "it must have 1 to 12 programs";
    if (list % 4 || !ram_owns(&pi->gpu.ram, list) ||
        !ram_owns(&pi->gpu.ram, list + count * (uint32_t)sizeof(UserProgram) - 1))
        return "its control list is not in allocated memory";
    return NULL;
}

/* Linux gives up on the firmware after a second, whatever timeout the message holds. */
static uint32_t execute(EmulatorPi *pi, Tag *tag)
{
    Gpu *gpu = &pi->gpu;
    const uint32_t *values = tag->values;
    const char *why = refusal(pi, values[0], values[1]);
    if (why) {
        snprintf(gpu->report.text, sizeof gpu->report.text, "the firmware refuses the launch: %s", why);
        return MAILBOX_FAILED;
    }
    Clock timeout = values[3] < KERNEL_TIMEOUT_MS ? values[3] : KERNEL_TIMEOUT_MS;
    LaunchRequest request = {.count = values[0],
                             .clears_caches = !values[2],
                             .ends_at_interrupt = true,
                             .deadline = timeout * CLOCKS_PER_MILLISECOND};
    memcpy(request.programs, ram_bytes(&gpu->ram, values[1]), request.count * sizeof(UserProgram));
    LaunchResult result = gpu_launch(gpu, &request);
    if (result == LAUNCH_TOO_LONG && values[3] > KERNEL_TIMEOUT_MS)
        tag->error = ETIMEDOUT;
    return result == LAUNCH_DONE ? 0 : MAILBOX_FAILED;
}

static int reply(Tag *tag, int words, uint32_t first, uint32_t second)
{
    if (tag->room > 0)
        tag->values[0] = first;
    if (tag->room > 1 && words > 1)
        tag->values[1] = second;
    return words;
}

int firmware_answer(EmulatorPi *pi, Tag *tag)
{
    const uint32_t *values = tag->values;
    uint32_t first = tag->room ? values[0] : 0;
    const Allocation *block = pool_find(&pi->pool, first);
    switch (tag->id) {
    case TAG_FIRMWARE_REVISION: return reply(tag, 1, 0x60000000, 0);
    case TAG_BOARD_REVISION: return reply(tag, 1, pi->board_revision, 0);
    case TAG_GPU_MEMORY: return reply(tag, 2, pi->pool.start, pi->pool.bytes);
    case TAG_CLOCK:
    case TAG_HIGHEST_CLOCK: return reply(tag, 2, first, CLOCKS_PER_MILLISECOND * 1000);
    case TAG_TEMPERATURE: return reply(tag, 2, first, 45000);
    case TAG_THROTTLED: return reply(tag, 1, 0, 0);
    case TAG_ALLOCATE:
        return tag->room < 3 ? -1 : reply(tag, 1, allocate(pi, first, values[1], values[2]), 0);
    case TAG_LOCK: return reply(tag, 1, block ? block->address : 0, 0);
    case TAG_UNLOCK: return reply(tag, 1, !block, 0);
    case TAG_RELEASE: return reply(tag, 1, !pool_release(pi, &pi->pool, first), 0);
    case TAG_EXECUTE: return tag->room < 4 ? -1 : reply(tag, 1, execute(pi, tag), 0);
    case TAG_ENABLE: pi->enabled = first; return reply(tag, 1, 0, 0);
    default: return -1;
    }
}

int firmware_message(EmulatorPi *pi, uint32_t *message, TagHandler *answer)
{
    uint32_t words = message[0] / 4;
    if (words < 3 || message[1])
        return EINVAL;
    for (uint32_t at = 2; at < words && message[at];) {
        if (words - at < 3 || message[at + 1] > 4 * (words - at - 3))
            return EINVAL;
        Tag tag = {message[at], (message[at + 1] + 3) / 4, &message[at + 3], 0};
        int length = answer(pi, &tag);
        if (tag.error)
            return tag.error;
        if (length >= 0)
            message[at + 2] = MAILBOX_REPLY | 4 * (uint32_t)length;
        at += 3 + tag.room;
    }
    message[1] = MAILBOX_REPLY;
    return 0;
}
