#include "transfer.h"

#include <stdint.h>
#include <string.h>

/* The widest access that the host can make in one instruction. */
#if defined(__arm__) && !defined(__ARM_NEON)
typedef uint64_t Chunk __attribute__((may_alias));
#else
typedef uint32_t Chunk __attribute__((vector_size(16), may_alias));
#endif

enum { STAGING_BYTES = 4096 };

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t bytes_before_a_chunk(const void *gpu, size_t size)
{
    return smaller(-(uintptr_t)gpu % sizeof(Chunk), size);
}

void transfer_in(void *gpu, const void *host, size_t size)
{
    volatile uint8_t *to = gpu;
    const uint8_t *from = host;
    size_t at = 0;
    for (size_t head = bytes_before_a_chunk(gpu, size); at < head; at++)
        to[at] = from[at];
    for (; size - at >= sizeof(Chunk); at += sizeof(Chunk)) {
        Chunk chunk;
        memcpy(&chunk, from + at, sizeof chunk);
        *(volatile Chunk *)(to + at) = chunk;
    }
    for (; at < size; at++)
        to[at] = from[at];
}

void transfer_out(void *host, const void *gpu, size_t size)
{
    uint8_t *to = host;
    const volatile uint8_t *from = gpu;
    size_t at = 0;
    for (size_t head = bytes_before_a_chunk(gpu, size); at < head; at++)
        to[at] = from[at];
    for (; size - at >= sizeof(Chunk); at += sizeof(Chunk)) {
        Chunk chunk = *(const volatile Chunk *)(from + at);
        memcpy(to + at, &chunk, sizeof chunk);
    }
    for (; at < size; at++)
        to[at] = from[at];
}

void transfer_within(void *to, const void *from, size_t size)
{
    uint8_t staging[STAGING_BYTES];
    for (size_t at = 0; at < size; at += sizeof staging) {
        size_t count = smaller(size - at, sizeof staging);
        transfer_out(staging, (const uint8_t *)from + at, count);
        transfer_in((uint8_t *)to + at, staging, count);
    }
}

void transfer_pattern(void *gpu, size_t size, const void *pattern, size_t pattern_size)
{
    uint8_t staging[STAGING_BYTES];
    if (pattern_size <= sizeof staging / 2) {
        memcpy(staging, pattern, pattern_size);
        for (; pattern_size <= sizeof staging / 2 && pattern_size < size; pattern_size *= 2)
            memcpy(staging + pattern_size, staging, pattern_size);
        pattern = staging;
    }
    for (size_t at = 0; at < size; at += pattern_size)
        transfer_in((uint8_t *)gpu + at, pattern, smaller(size - at, pattern_size));
}
