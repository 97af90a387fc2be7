/* Lays a compiled program out as a blob (docs/blob-format.md). */
#ifndef VC4CC_CODEGEN_BLOB_WRITER_H
#define VC4CC_CODEGEN_BLOB_WRITER_H

#include "runtime-lite/blob.h"

/* Returns the bytes, which the caller frees, or NULL if they do not fit in memory or in BLOB_MAX_BYTES.
 * NULL strings other than `failure` are written as empty ones. */
uint8_t *blob_write(const BlobProgram *program, size_t *size);

#endif
