/* The scalar types that buffers and arguments are made of, and arrays of them in host memory. */
#ifndef VC4CC_CLI_ELEMENT_H
#define VC4CC_CLI_ELEMENT_H

#include "support/arena.h"

#include <stdbool.h>

typedef struct {
    const char *name; /* in OpenCL C */
    char kind;        /* as NumPy names it: 'i', 'u' or 'f' */
    uint32_t size;
} ElementType;

enum { ARRAY_MAX_RANK = 32, ARRAY_MAX_BYTES = 256 * 1024 * 1024 };

/* A run of numbers in a struct. */
typedef struct {
    const ElementType *type;
    size_t offset, count;
} Field;

/* What a struct is made of. Bytes in no field are padding. */
typedef struct {
    VEC(Field) fields;
    size_t size;
} Layout;

typedef struct {
    const ElementType *type;
    uint8_t *bytes;
    size_t count;
    uint32_t rank; /* 0 for a flat array */
    size_t shape[ARRAY_MAX_RANK];
    Layout record; /* if its size is not 0, the elements are the bytes of such structs */
} Array;

/* Holds every 64-bit integer on x86 and arm64. */
typedef long double Number;

/* NULL if there is none. */
const ElementType *element_type(char kind, uint32_t size);
/* Reads "float", "uchar4*" and the like; NULL for a struct or void. `width` gets 1 for a scalar. */
const ElementType *element_type_named(const char *name, uint32_t *width);

/* Zeroed. */
Array array_new(Arena *arena, const ElementType *type, size_t count);
size_t array_size(const Array *array);
/* A view of one field of the struct that starts at byte `start`. */
Array array_field(const Array *array, size_t start, const Field *field);
Number array_get(const Array *array, size_t index);
/* Rounds a float to nearest. False if the type cannot hold the number. */
bool array_set(Array *array, size_t index, Number number);

/* The shortest text that reads back as the same element. */
typedef struct {
    char text[32];
} ElementText;
ElementText array_text(const Array *array, size_t index);

#endif
