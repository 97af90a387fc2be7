#include "support/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* AddressSanitizer sees a chunk as one block, unless it is told which of its bytes have been handed out. */
#if defined(__has_feature) && !defined(__SANITIZE_ADDRESS__)
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1
#endif
#endif
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define FORBID(start, bytes) __asan_poison_memory_region(start, bytes)
enum { GAP_BYTES = 16 };
#else
#define FORBID(start, bytes) ((void)0)
enum { GAP_BYTES = 0 };
#endif

enum { CHUNK_BYTES = 64 * 1024 };

struct ArenaChunk {
    ArenaChunk *previous;
    max_align_t data[];
};

void need_memory(bool there_was_enough)
{
    if (!there_was_enough) {
        fputs("vc4cc: error: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
}

static char *add_chunk(Arena *arena, size_t bytes)
{
    ArenaChunk *chunk = calloc(1, sizeof *chunk + bytes);
    need_memory(chunk);
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    return (char *)chunk->data;
}

void *arena_alloc(Arena *arena, size_t bytes)
{
    if (bytes > CHUNK_BYTES / 4)
        return add_chunk(arena, bytes);
    size_t taken = ((bytes ? bytes : 1) + GAP_BYTES + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (taken > arena->left) {
        arena->next = add_chunk(arena, CHUNK_BYTES);
        arena->left = CHUNK_BYTES;
    }
    char *start = arena->next;
    arena->next += taken;
    arena->left -= taken;
    FORBID(start + bytes, taken - bytes);
    return start;
}

void *arena_copy(Arena *arena, const void *data, size_t bytes)
{
    void *copy = arena_alloc(arena, bytes);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = arena_alloc(arena, bytes);
    va_start(args, format);
    vsnprintf(text, bytes, format, args);
    va_end(args);
    return text;
}

void arena_free(Arena *arena)
{
    while (arena->chunks) {
        ArenaChunk *chunk = arena->chunks;
        arena->chunks = chunk->previous;
        free(chunk);
    }
    *arena = (Arena){0};
}

void *vec_with_room(Arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_bytes)
{
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;
    void *grown = arena_alloc(arena, *capacity * item_bytes);
    return count ? memcpy(grown, items, count * item_bytes) : grown;
}
