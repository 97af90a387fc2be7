/* What the blob's reader and writer share. docs/blob-format.md gives the whole layout. */
#ifndef VC4RT_BLOB_FORMAT_H
#define VC4RT_BLOB_FORMAT_H

#include "blob.h"
#include "hash.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "blobs and GPU memory are used in place, which needs a little-endian host"
#endif

#define BLOB_MAGIC "\x7fVC4BLOB"

typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t rule_words; /* in a VariantRules */
    uint64_t checksum;   /* of everything after it */
    uint32_t size;
    uint32_t file_count, kernel_count;
    uint32_t arg_total, variant_total, remark_total; /* so that the reader allocates once */
} BlobHeader;

_Static_assert(sizeof(BlobHeader) == 48 && sizeof(BlobLine) == 12, "the layout is the same on every host");

/* Each record's numbers, in the order stored. */
/* clang-format off */
#define BLOB_KERNEL_WORDS(X)                                                              \
    X(arg_count) X(variant_count) X(constant_bytes) X(relocation_count) X(argument_words) \
    X(required_group[0]) X(required_group[1]) X(required_group[2]) X(local_bytes) X(uses_printf)
/* clang-format on */
#define BLOB_ARG_WORDS(X) X(kind) X(flags) X(size) X(word) X(alignment)
#define BLOB_VARIANT_WORDS(X) X(code_count) X(input_count) X(line_count) X(remark_count)
#define BLOB_REMARK_WORDS(X) X(file) X(line)

static inline uint64_t blob_checksum(const void *bytes, size_t size)
{
    size_t start = offsetof(BlobHeader, size);
    return rt_hash64((const char *)bytes + start, size - start);
}

#endif
