/* Opens a blob in place. Depends on nothing else in the runtime, so the compiler's tools link it too. */
#ifndef VC4RT_BLOB_READER_H
#define VC4RT_BLOB_READER_H

#include "blob.h"

/* Whether `bytes` starts as a blob of any version does. */
bool blob_has_magic(const void *bytes, size_t size);

/* Checks the whole blob and describes it. `bytes` is 8-byte aligned and must outlive the result, which the
 * caller frees with free(). Returns NULL and a static `*problem` if the blob is refused. */
BlobProgram *blob_read(const void *bytes, size_t size, const char **problem);

#endif
