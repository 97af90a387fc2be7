/* The cache's directory. Its entries are code with the run of all RAM, so nothing is read from a directory or
 * a file that another user could have written. */
#ifndef VC4RT_CACHE_FOLDER_H
#define VC4RT_CACHE_FOLDER_H

#include "cache_entry.h"

#define CACHE_ENTRY_SUFFIX ".entry"
#define CACHE_REQUEST_SUFFIX ".request"
#define CACHE_INPUT_SUFFIX ".input" /* a request's source or module, as the program gave it */
#define CACHE_PARTIAL_SUFFIX ".partial"

typedef struct {
    char *path;
    int descriptor; /* -1 if it could not be opened */
} CacheFolder;

typedef struct {
    char text[HASH_DIGITS + 16];
} CacheName;

CacheName cache_name(RtHash128 key, const char *suffix);

/* The user's own cache, and the one in force: VC4RT_CACHE, or else that. To be freed; NULL if the
 * environment names no home. */
char *cache_default_path(void);
char *cache_path(void);

/* Each of these returns NULL, or why it failed. */

/* The folder must be closed even after a failure. */
const char *cache_folder_open(CacheFolder *folder, const char *path, bool create);
void cache_folder_close(CacheFolder *folder);

/* Maps the file, since reading a large one costs more than all else that a hit does. A file that does not
 * exist leaves `contents->bytes` NULL, and is no failure. */
const char *cache_folder_map(const CacheFolder *folder, const char *name, Slice *contents);
/* Readers see the old file or the whole new one. */
const char *cache_folder_write(const CacheFolder *folder, const char *name, Slice contents);

/* Also takes an empty slice. */
void cache_unmap(Slice contents);

/* Whether a partial file's writer has died. */
bool cache_folder_is_abandoned(const CacheFolder *folder, const char *name);

#endif
