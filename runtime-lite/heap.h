/* Cuts blocks of GPU memory into spans, since each block costs a call, a page and perhaps a descriptor.
 * Every span has PLAN_READ_MARGIN of its block on either side. One thread at a time may use a heap. */
#ifndef VC4RT_HEAP_H
#define VC4RT_HEAP_H

#include "firmware.h"

typedef enum {
    HEAP_BUFFER, /* on a 128-byte boundary; large ones are staggered across RAM banks and cache sets */
    HEAP_PAGE,   /* on a 4 KB boundary */
} HeapPlacement;

typedef struct Span {
    uint8_t *host;
    uint32_t address, size;

    /* The rest is the heap's own. */
    Block *block;
    struct Span *before, *after;  /* neighbours in the block */
    struct Span *previous, *next; /* in a bin, while free */
    bool free, staggered;
} Span;

enum {
    HEAP_BINS = 32,
    /* Unused bytes that end every span. An overrun lands in them, where the emulator sees it, and not in the
     * next buffer. */
    HEAP_GUARD_BYTES = 128,
};

typedef struct {
    Firmware *firmware;
    Span *bins[HEAP_BINS]; /* free spans, by the logarithm of their size */
    Span *spare;           /* an empty block, kept so that a loop does not take and return one each time */
    uint32_t staggered_count, next_colour;
} Heap;

Vc4rtStatus heap_allocate(Heap *heap, uint64_t size, HeapPlacement placement, Span **span);
void heap_free(Heap *heap, Span *span); /* accepts NULL */

/* Gives back the spare block. */
void heap_trim(Heap *heap);

#endif
