/* The format of the cache's files, and the key that names them. docs/caches.md gives the layout. */
#ifndef VC4RT_CACHE_ENTRY_H
#define VC4RT_CACHE_ENTRY_H

#include "hash.h"
#include "text.h"

enum { CACHE_MAX_INPUT_BYTES = 64 * 1024 * 1024, CACHE_MAX_FILE_BYTES = 256 * 1024 * 1024, HASH_DIGITS = 32 };

/* A compiled program; or, with no blob, a request to compile one. */
typedef struct {
    RtHash128 key;
    uint64_t compiler; /* tells builds of one version apart */
    Slice blob;
    Slice version;         /* one word: that of whatever wrote it */
    Slice options;         /* words */
    Slice include_folders; /* words; only in a request */
    Slice headers;         /* words, each a header's hash in hex digits and then its name */
    Slice log;
} CacheEntry;

typedef struct {
    char digits[HASH_DIGITS + 1];
} HashText;

HashText hash_text(RtHash128 hash);

/* What must be the same for two runtimes to share compiled programs. */
typedef struct {
    char text[48];
} CacheVersion;

CacheVersion cache_version(void);

/* The size of the input without a last line that is only there to defeat caches. */
size_t cache_meaningful_size(Slice input);
/* Returns false if memory runs out. */
bool cache_key(Slice input, Slice options, RtHash128 *key);

/* Appends to an empty text, with the current version in place of the entry's. */
void cache_entry_write(const CacheEntry *entry, Text *file);
/* Points the entry into `bytes`; its blob is as aligned as they are. Returns NULL, or what is wrong. */
const char *cache_entry_read(const void *bytes, size_t size, CacheEntry *entry);

#endif
