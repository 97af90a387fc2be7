/* XXH3, which gives the same values on every host. It catches damage, not forgery. */
#ifndef VC4RT_HASH_H
#define VC4RT_HASH_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t low, high;
} RtHash128;

uint64_t rt_hash64(const void *bytes, size_t size);
RtHash128 rt_hash128(const void *bytes, size_t size);

#endif
