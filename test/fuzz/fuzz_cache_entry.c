/* The cache's files, with the checksum put right so that the rest of the reader is reached. */
#include "fuzz.h"
#include "runtime-lite/cache_entry.h"

enum { CHECKSUM_AT = 8, SUMMED_FROM = 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = exact_copy(data, size, 0);
    if (size >= SUMMED_FROM) {
        uint64_t checksum = rt_hash64(bytes + SUMMED_FROM, size - SUMMED_FROM);
        memcpy(bytes + CHECKSUM_AT, &checksum, sizeof checksum);
    }
    CacheEntry entry, again;
    if (!cache_entry_read(bytes, size, &entry)) {
        Text written = {0};
        cache_entry_write(&entry, &written);
        const char *problem = cache_entry_read(written.bytes, written.size, &again);
        assert(!problem && again.blob.size == entry.blob.size && again.headers.size == entry.headers.size);
        text_free(&written);
    }
    free(bytes);
    return 0;
}
