/* The notation in which `run` and `check` are given data: 2.5, 1,2,3, zeros:64, random:8x8, @file. */
#ifndef VC4CC_CLI_VALUES_H
#define VC4CC_CLI_VALUES_H

#include "cli/element.h"
#include "cli/files.h"

typedef struct {
    const char *type;   /* the parameter's: "float4*" */
    const char *anchor; /* files are sought beside this one */
    uint64_t seed;
} ValueContext;

/* Each returns NULL, or what is wrong. */
const char *value_parse(Arena *arena, const char *text, ValueContext context, Array *array);
const char *value_from_npy(Arena *arena, Bytes file, const char *type, Array *array);

/* Reads up to `most` extents: "64", "8x8" or "8,8". Returns how many, or 0 if the text is anything else. */
uint32_t extents_parse(const char *text, size_t *extents, uint32_t most);

/* What follows `prefix`, or NULL if the text does not start with it. */
const char *after_prefix(const char *text, const char *prefix);

#endif
