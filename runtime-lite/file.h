/* Whole-file input and output. Failures leave their cause in errno. */
#ifndef VC4RT_FILE_H
#define VC4RT_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* Returns the contents and a closing NUL, which the caller frees; or NULL, with EFBIG past `limit` bytes.
 * `size` may be NULL. */
char *rt_read_file(const char *path, size_t limit, size_t *size);
char *rt_read_descriptor(int descriptor, size_t limit, size_t *size);

bool rt_write_all(int descriptor, const void *bytes, size_t size);

#endif
