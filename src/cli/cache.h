/* The actions of `vc4cc cache`. Each takes its own name in argv[0] and returns the exit status. */
#ifndef VC4CC_CLI_CACHE_H
#define VC4CC_CLI_CACHE_H

#include "cli/options.h"
#include "runtime-lite/cache.h"

int cache_record_command(Arena *arena, int argc, char **argv);
int cache_fill_command(Arena *arena, int argc, char **argv);
int cache_add_command(Arena *arena, int argc, char **argv);
int cache_list_command(Arena *arena, int argc, char **argv);
int cache_verify_command(Arena *arena, int argc, char **argv);
int cache_prune_command(Arena *arena, int argc, char **argv);

/* Opens the folder that the one word other than options names; with no such word, the one that the runtime
 * would use. Reports a failure and returns false. */
bool cache_open_named(Arena *arena, const Command *command, Words words, CacheFolder *folder);
bool cache_open_path(Arena *arena, const char *path, bool create, CacheFolder *folder);

/* The names of the folder's files that are a key followed by `suffix`, in order. */
Strings cache_files(Arena *arena, const CacheFolder *folder, const char *suffix);

/* Both return NULL, or why the file is of no use to this version. The caller frees the result either way. */
const char *cache_load_current(Arena *arena, const CacheFolder *folder, const char *name, CacheFile *file);
/* Maps a request's source or module. */
const char *cache_load_input(Arena *arena, const CacheFolder *folder, const CacheEntry *request,
                             Slice *input);

/* The running vc4cc, which is the compiler that the actions use. */
const char *cache_compiler_path(Arena *arena);

#endif
