#include "cache_entry.h"

#include "blob_format.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAGIC "VC4CACH1"

enum { PART_COUNT = 6 };

/* The parts follow in order, with no padding. */
typedef struct {
    char magic[8];
    uint64_t checksum; /* of everything after it */
    RtHash128 key;
    uint64_t compiler;
    uint32_t sizes[PART_COUNT];
} Header;

_Static_assert(sizeof(Header) == 64, "the layout is the same on every host");

#define PARTS(entry)                                                                                        \
    {                                                                                                       \
        &(entry)->blob, &(entry)->version, &(entry)->options, &(entry)->include_folders, &(entry)->headers, \
            &(entry)->log                                                                                   \
    }

HashText hash_text(RtHash128 hash)
{
    HashText text;
    snprintf(text.digits, sizeof text.digits, "%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
    return text;
}

CacheVersion cache_version(void)
{
    CacheVersion version;
    snprintf(version.text, sizeof version.text, "%s (blob format %d)", VC4CC_VERSION, BLOB_VERSION);
    return version;
}

/* When its own cache misses, pyopencl appends a constant with 32 random digits in its name. */
size_t cache_meaningful_size(Slice input)
{
    static const char before[] = "\n\n__constant int pyopencl_defeat_cache_", after[] = " = 0;";
    const size_t before_size = sizeof before - 1, digits = 32, after_size = sizeof after - 1;
    const size_t size = before_size + digits + after_size;
    if (input.size < size)
        return input.size;
    const char *start = input.bytes + input.size - size;
    bool found = !memcmp(start, before, before_size) &&
                 !memcmp(start + size - after_size, after, after_size) &&
                 strspn(start + before_size, "0123456789abcdef") == digits;
    return found ? input.size - size : input.size;
}

bool cache_key(Slice input, Slice options, RtHash128 *key)
{
    RtHash128 input_hash = rt_hash128(input.bytes, input.size);
    Text keyed = {0};
    text_append_word(&keyed, cache_version().text);
    text_append(&keyed, &input_hash, sizeof input_hash);
    text_append(&keyed, options.bytes, options.size);
    *key = rt_hash128(keyed.bytes, keyed.size);
    bool complete = !keyed.failed;
    text_free(&keyed);
    return complete;
}

static uint64_t checksum(const char *bytes, size_t size)
{
    return rt_hash64(bytes + offsetof(Header, key), size - offsetof(Header, key));
}

void cache_entry_write(const CacheEntry *entry, Text *file)
{
    CacheVersion version = cache_version();
    CacheEntry current = *entry;
    current.version = (Slice){version.text, strlen(version.text) + 1};
    const Slice *parts[] = PARTS(&current);

    Header header = {.magic = MAGIC, .key = entry->key, .compiler = entry->compiler};
    text_append(file, &header, sizeof header);
    for (int i = 0; i < PART_COUNT; i++) {
        header.sizes[i] = (uint32_t)parts[i]->size;
        text_append(file, parts[i]->bytes, parts[i]->size);
    }
    if (file->failed)
        return;
    memcpy(file->bytes, &header, sizeof header);
    header.checksum = checksum(file->bytes, file->size);
    memcpy(file->bytes, &header, sizeof header);
}

static bool is_word_list(Slice list)
{
    return !list.size || list.bytes[list.size - 1] == '\0';
}

static bool is_well_formed(const CacheEntry *entry)
{
    if (!entry->version.size || !is_word_list(entry->version) || !is_word_list(entry->options) ||
        !is_word_list(entry->include_folders) || !is_word_list(entry->headers))
        return false;
    TEXT_EACH_WORD (header, entry->headers) {
        if (strlen(header) <= HASH_DIGITS)
            return false;
    }
    return true;
}

const char *cache_entry_read(const void *bytes, size_t size, CacheEntry *entry)
{
    Header header;
    if (size < sizeof header)
        return "it is cut short";
    memcpy(&header, bytes, sizeof header);
    if (memcmp(header.magic, MAGIC, sizeof header.magic) != 0)
        return "it is not in the cache's format";

    *entry = (CacheEntry){.key = header.key, .compiler = header.compiler};
    Slice *parts[] = PARTS(entry);
    size_t offset = sizeof header;
    for (int i = 0; i < PART_COUNT; i++) {
        if (header.sizes[i] > size - offset)
            return "it is cut short";
        *parts[i] = (Slice){(const char *)bytes + offset, header.sizes[i]};
        offset += header.sizes[i];
    }
    if (header.checksum != checksum(bytes, size))
        return "its checksum is wrong";
    return offset == size && is_well_formed(entry) ? NULL : "it is malformed";
}
