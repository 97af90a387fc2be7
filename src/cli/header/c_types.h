/* The host's spelling of OpenCL C types: fixed-width scalars, and vectors and structs of the same layout. */
#ifndef VC4CC_CLI_HEADER_C_TYPES_H
#define VC4CC_CLI_HEADER_C_TYPES_H

#include "cli/options.h"

#include <clang-c/Index.h>
#include <stdio.h>

typedef struct {
    CXType type;
    const char *name;
} DefinedType;

typedef struct {
    Arena *arena;
    const char *prefix;
    FILE *out; /* takes a type's definition when it is first needed */
    VEC(DefinedType) defined;
} CTypes;

/* Takes over libclang's string. */
const char *arena_string(Arena *arena, CXString string);

/* One identifier for the type: "float", "uchar4", or the name of a struct's definition. */
const char *c_type_word(CTypes *types, CXType type);

/* Repeats a typedef, if it gives a struct or union another name. */
void c_typedef(CTypes *types, CXCursor declaration);

/* Keeps types from being named PREFIX_word. */
void c_reserve(CTypes *types, const char *word);

/* "int32_t name[4]" */
const char *c_declaration(CTypes *types, CXType type, const char *name);

#endif
