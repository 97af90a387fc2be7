/* NumPy's .npy files, format versions 1 to 3. */
#ifndef VC4CC_CLI_NPY_H
#define VC4CC_CLI_NPY_H

#include "cli/element.h"

bool npy_is_named(const char *path);
bool npy_has_magic(const void *bytes, size_t size);

/* Gives a little-endian array in row-major order. Records come as their bytes and their layout, complex
 * numbers as pairs of floats. Returns NULL, or what is wrong. */
const char *npy_read(Arena *arena, const void *bytes, size_t size, Array *array);

const void *npy_write(Arena *arena, const Array *array, size_t *size);

#endif
