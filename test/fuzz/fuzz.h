/* What libFuzzer calls, and what its targets share. A broken promise aborts. */
#ifndef VC4CC_TEST_FUZZ_H
#define VC4CC_TEST_FUZZ_H

#include "support/arena.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A copy in a block of its own, so that ASan sees a read past the end. `spare` zero bytes follow it. */
static inline char *exact_copy(const uint8_t *data, size_t size, size_t spare)
{
    char *copy = calloc(size + spare + (size + spare == 0), 1);
    assert(copy);
    return memcpy(copy, data, size);
}

#endif
