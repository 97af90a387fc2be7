/* Memory that is freed all at once, and growable arrays inside it. */
#ifndef VC4CC_SUPPORT_ARENA_H
#define VC4CC_SUPPORT_ARENA_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define UNREACHABLE(why) (fprintf(stderr, "%s:%d: internal error: %s\n", __FILE__, __LINE__, why), abort())
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct ArenaChunk ArenaChunk;

/* Starts as {0}. Not thread-safe. */
typedef struct {
    ArenaChunk *chunks;
    char *next;
    size_t left;
} Arena;

typedef struct {
    const char *data;
    size_t size;
} Bytes;

/* Ends the process with a message if there was not. */
void need_memory(bool there_was_enough);

/* Zeroed memory; never NULL. */
void *arena_alloc(Arena *arena, size_t bytes) __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *data, size_t bytes) __attribute__((returns_nonnull));
char *arena_printf(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
void arena_free(Arena *arena);

#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (size_t)(count)))

#define VEC(type)                 \
    struct {                      \
        type *items;              \
        uint32_t count, capacity; \
    }

void *vec_with_room(Arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_bytes)
    __attribute__((returns_nonnull));

/* The value must not itself read or change `vec`. */
#define VEC_PUSH(arena, vec, ...)                                                                         \
    ((vec).items = vec_with_room(arena, (vec).items, (vec).count, &(vec).capacity, sizeof(*(vec).items)), \
     (vec).items[(vec).count++] = (__VA_ARGS__))

/* `item` points at each element in turn; the loop must not push to `vec`. */
#define VEC_EACH(item, vec) \
    for (__typeof__((vec).items + 0) item = (vec).items; item && item != (vec).items + (vec).count; item++)

#endif
