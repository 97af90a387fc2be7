/* The one copy of xxHash's code, compiled in so that the runtime needs only the C library. */
#include "hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t rt_hash64(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}

RtHash128 rt_hash128(const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (RtHash128){hash.low64, hash.high64};
}
