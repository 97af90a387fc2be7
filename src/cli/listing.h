/* A variant's code and source lines as text, for `disasm` and `run --profile`. */
#ifndef VC4CC_CLI_LISTING_H
#define VC4CC_CLI_LISTING_H

#include "cli/options.h"
#include "runtime-lite/blob.h"

typedef struct {
    Arena *arena;
    const BlobProgram *program;
    const char *anchor; /* a source that is not in the working folder is sought beside this file */
    Strings *lines;     /* of each of the program's files, once read */
} Listing;

Listing listing_open(Arena *arena, const BlobProgram *program, const char *anchor);

/* "saxpy.cl:3" */
const char *listing_place(const Listing *listing, uint32_t file, uint32_t line);
/* Without its indentation; "" if the file cannot be read. */
const char *listing_source(const Listing *listing, uint32_t file, uint32_t line);

/* Prints the code in the assembler's syntax. `margin`, if not NULL, prints before each instruction. */
void listing_print_code(const Listing *listing, const BlobVariant *variant,
                        void (*margin)(const void *context, uint32_t instruction), const void *context);

#endif
