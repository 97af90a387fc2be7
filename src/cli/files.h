/* Whole files, read and written. Each function that can fail returns NULL, or a message naming the file. */
#ifndef VC4CC_CLI_FILES_H
#define VC4CC_CLI_FILES_H

#include "support/arena.h"

#include <stdio.h>

/* The bytes are 8-byte aligned, and followed by a NUL. */
const char *file_read(Arena *arena, const char *path, size_t limit, Bytes *bytes);

/* The file changes whole or not at all, and an interruption leaves nothing beside it. "-" is standard
 * output. */
const char *file_replace(Arena *arena, const char *path, Bytes bytes);

/* `path` as seen from the folder that holds `anchor`. */
const char *path_beside(Arena *arena, const char *anchor, const char *path);
/* Less its ending, if it has one. */
const char *path_stem(Arena *arena, const char *path);
/* A file that is installed beside the running program. */
const char *path_of_companion(Arena *arena, const char *name);

/* Text collected by stdio, to be written in one piece. */
typedef struct {
    FILE *stream;
    char *data;
    size_t size;
} Draft;

void draft_open(Draft *draft);
Bytes draft_close(Draft *draft, Arena *arena);

#endif
