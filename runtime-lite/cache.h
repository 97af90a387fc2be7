/* Turns source or a module into a blob: from the cache, or else by running the compiler. */
#ifndef VC4RT_CACHE_H
#define VC4RT_CACHE_H

#include "build_options.h"
#include "cache_folder.h"

typedef struct {
    const char *path;     /* of the cache; NULL if there is none */
    const char *compiler; /* NULL if there is none */
    bool must_store;      /* a result that cannot be stored is a failure, not a warning */
} CacheSettings;

/* An entry, and the bytes that it points into. */
typedef struct {
    Slice contents;
    bool is_mapped; /* or else on the heap */
    CacheEntry entry;
} CacheFile;

/* Leaves it empty, and takes one that is. */
void cache_file_free(CacheFile *file);

/* Reads an entry or a request and checks it, but not the blob inside. A file that does not exist leaves
 * the result empty, as a failure does. Returns NULL, or what is wrong. */
const char *cache_load(const CacheFolder *folder, const char *name, CacheFile *file);

/* The name under which an entry is kept once one with other headers has taken its place. */
CacheName cache_retired_name(RtHash128 key, Slice headers);

void cache_forget_request(const CacheFolder *folder, RtHash128 key);

/* With no compiler, a miss saves a request. Everything that the user should read goes to `log`. */
Vc4rtStatus cache_build(const CacheSettings *settings, Slice input, const BuildOptions *options,
                        CacheFile *result, Text *log);

#endif
