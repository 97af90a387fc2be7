#include "heap.h"

#include "internal.h"
#include "plan.h"

#include <stdlib.h>

enum {
    COMMON_BLOCK_BYTES = 4 << 20,
    LARGEST_SPAN = 1 << 30,
    QUICK_TRIES = 8, /* in each bin, so that many useless gaps do not slow every allocation */

    /* RAM has 8 banks of 4 KB pages, and a TMU's cache repeats every 4 KB. Kernels mostly walk their buffers
     * in step, so each large buffer starts at one of 7 colours: offsets that lie more than a page apart, and
     * in different eighths of the cache. */
    STAGGER_FROM_BYTES = 2048,
    STAGGER_PERIOD = 8 * FIRMWARE_PAGE,
    COLOUR_STEP = FIRMWARE_PAGE + 512,

    /* The gaps would waste much of memory if thousands of middling buffers each had one. */
    FREELY_STAGGERED = 256,
    ALWAYS_STAGGER_FROM_BYTES = 4 * STAGGER_PERIOD,
};

/* Successive buffers get distant colours. */
static const uint8_t colours[] = {0, 4, 2, 6, 1, 5, 3};

/* A span of `size` bytes whose address leaves `offset` over when divided by `period`. */
typedef struct {
    uint32_t size, period, offset;
} Wish;

static uint32_t round_up(uint32_t size, uint32_t unit)
{
    return (size + unit - 1) & ~(unit - 1);
}

static int bin_of(uint32_t size)
{
    return 31 - __builtin_clz(size);
}

static void put_in_bin(Heap *heap, Span *span)
{
    Span **bin = &heap->bins[bin_of(span->size)];
    span->free = true;
    span->previous = NULL;
    span->next = *bin;
    if (*bin)
        (*bin)->previous = span;
    *bin = span;
}

static void take_from_bin(Heap *heap, Span *span)
{
    span->free = false;
    *(span->previous ? &span->previous->next : &heap->bins[bin_of(span->size)]) = span->next;
    if (span->next)
        span->next->previous = span->previous;
    if (heap->spare == span)
        heap->spare = NULL;
}

static uint32_t gap_before(const Span *span, Wish wish)
{
    return (wish.offset - span->address) & (wish.period - 1);
}

static Span *find(const Heap *heap, Wish wish, uint32_t tries)
{
    for (int bin = bin_of(wish.size); bin < HEAP_BINS; bin++) {
        uint32_t left = tries;
        for (Span *span = heap->bins[bin]; span && left--; span = span->next)
            if (gap_before(span, wish) + wish.size <= span->size)
                return span;
    }
    return NULL;
}

static uint32_t block_bytes_for(Wish wish)
{
    return round_up(wish.size + wish.period - RT_BUFFER_ALIGNMENT, FIRMWARE_PAGE) + 2 * PLAN_READ_MARGIN;
}

/* Returns the block's one free span, or NULL with the error set. */
static Span *add_block(Heap *heap, uint32_t size)
{
    Span *span = malloc(sizeof *span);
    Block *block = malloc(sizeof *block);
    if (!span || !block ? rt_out_of_memory() : block_allocate(heap->firmware, size, block)) {
        free(span);
        free(block);
        return NULL;
    }
    *span = (Span){.host = block->host + PLAN_READ_MARGIN,
                   .address = block->address + PLAN_READ_MARGIN,
                   .size = size - 2 * PLAN_READ_MARGIN,
                   .block = block};
    put_in_bin(heap, span);
    return span;
}

static void drop_block(Heap *heap, Span *span)
{
    block_free(heap->firmware, span->block);
    free(span->block);
    free(span);
}

/* Moves all but the first `size` bytes into `rest`. */
static void split(Span *span, uint32_t size, Span *rest)
{
    *rest = (Span){.host = span->host + size,
                   .address = span->address + size,
                   .size = span->size - size,
                   .block = span->block,
                   .before = span,
                   .after = span->after};
    if (rest->after)
        rest->after->before = rest;
    span->after = rest;
    span->size = size;
}

static void join_with_next(Span *span)
{
    Span *next = span->after;
    span->size += next->size;
    span->after = next->after;
    if (span->after)
        span->after->before = span;
    free(next);
}

static Span *carve(Heap *heap, Span *span, Wish wish)
{
    uint32_t gap = gap_before(span, wish);
    bool has_tail = gap + wish.size < span->size;
    Span *middle = gap ? malloc(sizeof *middle) : span;
    Span *tail = has_tail ? malloc(sizeof *tail) : NULL;
    if (!middle || (has_tail && !tail)) {
        free(gap ? middle : NULL);
        free(tail);
        return NULL;
    }
    take_from_bin(heap, span);
    if (gap) {
        split(span, gap, middle);
        put_in_bin(heap, span);
    }
    if (has_tail) {
        split(middle, wish.size, tail);
        put_in_bin(heap, tail);
    }
    return middle;
}

/* Settles for less as memory runs out: an exact block, then any gap, staggered or not. */
static Span *find_or_add(Heap *heap, Wish *wish)
{
    Span *span = find(heap, *wish, QUICK_TRIES);
    if (span)
        return span;
    heap_trim(heap);
    /* Sharing a block with a few large buffers would strand much of it. */
    if (wish->size <= COMMON_BLOCK_BYTES / 8 && (span = add_block(heap, COMMON_BLOCK_BYTES)))
        return span;
    if ((span = add_block(heap, block_bytes_for(*wish))))
        return span;
    if (wish->period == STAGGER_PERIOD)
        *wish = (Wish){wish->size, RT_BUFFER_ALIGNMENT, 0};
    return find(heap, *wish, UINT32_MAX);
}

Vc4rtStatus heap_allocate(Heap *heap, uint64_t size, HeapPlacement placement, Span **span)
{
    if (size > LARGEST_SPAN)
        return rt_fail(VC4RT_NO_DEVICE_MEMORY,
                       "out of GPU memory: %llu bytes is more than the GPU can address",
                       (unsigned long long)size);
    Wish wish = {round_up((uint32_t)size + HEAP_GUARD_BYTES, RT_BUFFER_ALIGNMENT), RT_BUFFER_ALIGNMENT, 0};
    if (placement == HEAP_PAGE) {
        wish.period = FIRMWARE_PAGE;
    } else if (size >=
               (heap->staggered_count < FREELY_STAGGERED ? STAGGER_FROM_BYTES : ALWAYS_STAGGER_FROM_BYTES)) {
        wish.period = STAGGER_PERIOD;
        wish.offset = colours[heap->next_colour] * (uint32_t)COLOUR_STEP;
    }

    Span *room = find_or_add(heap, &wish);
    if (!room)
        return VC4RT_NO_DEVICE_MEMORY;
    *span = carve(heap, room, wish);
    if (!*span)
        return rt_out_of_memory();
    (*span)->staggered = wish.period == STAGGER_PERIOD;
    if ((*span)->staggered) {
        heap->staggered_count++;
        heap->next_colour = (heap->next_colour + 1) % (uint32_t)sizeof colours;
    }
    return VC4RT_OK;
}

void heap_free(Heap *heap, Span *span)
{
    if (!span)
        return;
    /* Starting the colours afresh makes a job's speed independent of the jobs before it. */
    if (span->staggered && --heap->staggered_count == 0)
        heap->next_colour = 0;
    if (span->after && span->after->free) {
        take_from_bin(heap, span->after);
        join_with_next(span);
    }
    if (span->before && span->before->free) {
        span = span->before;
        take_from_bin(heap, span);
        join_with_next(span);
    }
    bool block_is_empty = !span->before && !span->after;
    if (block_is_empty && (heap->spare || span->block->size > COMMON_BLOCK_BYTES)) {
        drop_block(heap, span);
        return;
    }
    put_in_bin(heap, span);
    if (block_is_empty)
        heap->spare = span;
}

void heap_trim(Heap *heap)
{
    Span *spare = heap->spare;
    if (spare) {
        take_from_bin(heap, spare);
        drop_block(heap, spare);
    }
}
