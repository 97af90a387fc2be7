/* Turns the records that a kernel's printf calls leave into text. */
#ifndef VC4RT_PRINT_H
#define VC4RT_PRINT_H

#include <stdint.h>
#include <stdio.h>

/* The kernel's constants, where its formats and strings are, and their address on the GPU. */
typedef struct {
    const char *bytes;
    uint32_t address, size;
} PrintStrings;

/* A record is its size in bytes, its format's address, then its arguments: a word for each scalar or vector
 * element, and two for a long. Nothing in them is trusted. A size of 0 ends them. */
void print_records(FILE *output, const uint32_t *words, size_t word_count, const PrintStrings *strings);

#endif
