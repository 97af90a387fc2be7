/* A variant's code and source lines as text, for `disasm` and `run --profile`. */
#ifndef VC4CC_CLI_LISTING_H
#define VC4CC_CLI_LISTING_H

#include "cli/options.h"
#include "runtime-lite/blob.h"
#include "support/diagnostic.h"

typedef struct {
    Arena *arena;
    const BlobProgram *program;
    const char *anchor; /* the input, beside which sources are sought first */
    Strings *lines;     /* of each of the program's files, once read */
} Listing;

Listing listing_open(Arena *arena, const BlobProgram *program, const char *anchor);

/* How a variant lays out work-items, and which launches it suits. */
const char *variant_text(Arena *arena, const VariantRules *rules);

/* "saxpy.cl:3" */
const char *listing_place(const Listing *listing, uint32_t file, uint32_t line);
/* Without its indentation; "" if the file cannot be read. */
const char *listing_source(const Listing *listing, uint32_t file, uint32_t line);

/* Reports a failed launch. The emulator's messages start with a place, whose source line is shown. */
void listing_report_fault(const Listing *listing, const char *fault, Diagnostics *diagnostics);

/* Prints the code in the assembler's syntax. `margin`, if not NULL, prints before each instruction. */
void listing_print_code(const Listing *listing, const BlobVariant *variant,
                        void (*margin)(const void *context, uint32_t instruction), const void *context);

#endif
