#include "support/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { CHUNK_BYTES = 64 * 1024 };

struct ArenaChunk {
    ArenaChunk *previous;
    max_align_t data[];
};

static char *add_chunk(Arena *arena, size_t bytes)
{
    ArenaChunk *chunk = calloc(1, sizeof *chunk + bytes);
    if (!chunk) {
        fputs("vc4cc: error: out of memory\n", stderr);
        exit(1);
    }
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    return (char *)chunk->data;
}

void *arena_alloc(Arena *arena, size_t bytes)
{
    bytes = ((bytes ? bytes : 1) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (bytes > CHUNK_BYTES / 4)
        return add_chunk(arena, bytes);
    if (bytes > arena->left) {
        arena->next = add_chunk(arena, CHUNK_BYTES);
        arena->left = CHUNK_BYTES;
    }
    arena->next += bytes;
    arena->left -= bytes;
    return arena->next - bytes;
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
