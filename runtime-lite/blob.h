/* A compiled program as the blob writer takes it and the blob reader gives it back. */
#ifndef VC4RT_BLOB_H
#define VC4RT_BLOB_H

#include "variant.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Raise it whenever the layout or the meaning of a blob changes, the planner's contract included. */
enum { BLOB_VERSION = 1 };

enum {
    BLOB_MAX_GROUP_SIZE = 256,
    BLOB_MAX_LOCAL_BYTES = 32 * 1024,
    BLOB_MAX_PRIVATE_BYTES = 64 * 1024,
    BLOB_MAX_ARGUMENT_BYTES = 4096,
    BLOB_MAX_BYTES = 256 * 1024 * 1024,
};

typedef enum {
    BLOB_ARG_VALUE, /* a scalar, vector or struct */
    BLOB_ARG_GLOBAL,
    BLOB_ARG_CONSTANT,
    BLOB_ARG_LOCAL,
    BLOB_ARG_UNUSED_OBJECT, /* an image or sampler that the kernel never touches */
} BlobArgKind;

enum {
    BLOB_ARG_CONST = 1, /* qualifiers as declared */
    BLOB_ARG_RESTRICT = 2,
    BLOB_ARG_VOLATILE = 4,
    BLOB_ARG_WRITTEN = 8, /* the kernel may store through it */
};

/* A launch's arguments lie in one block of words. A value takes its bytes, padded to a word; a pointer
 * takes one word. */
typedef struct {
    const char *name, *type; /* as declared: "float4*", "struct params" */
    const char *base_type;   /* with typedefs resolved */
    uint32_t kind, flags;
    uint32_t size;      /* of a value, in bytes */
    uint32_t word;      /* its first word in the block */
    uint32_t alignment; /* of what a pointer points to; 0 if the module does not say */
} BlobArg;

/* Holds from `instruction` up to the next entry's. Line 0 marks shared routines, which belong to their
 * caller's line; its `file` means nothing. */
typedef struct {
    uint32_t instruction, file, line;
} BlobLine;

/* Something that limits the kernel's speed, such as a spill or a scattered store. */
typedef struct {
    const char *text;
    uint32_t file, line;
} BlobRemark;

typedef struct {
    VariantRules rules;
    const uint64_t *code;   /* position-independent; starts at its first word */
    const uint32_t *inputs; /* what the uniform stream holds; only the planner interprets them */
    const BlobLine *lines;
    const BlobRemark *remarks;
    uint32_t code_count, input_count, line_count, remark_count;
} BlobVariant;

typedef struct {
    const char *name;
    const char *attributes; /* for CL_KERNEL_ATTRIBUTES */
    const char *failure;    /* why it has no variants (--keep-going), or NULL */
    const BlobArg *args;
    const BlobVariant *variants;
    const uint8_t *constants;    /* tables and strings, loaded at a multiple of 128 */
    const uint32_t *relocations; /* byte offsets of words in `constants` to which its address is added */
    uint32_t arg_count, variant_count, constant_bytes, relocation_count;
    uint32_t argument_words;
    uint32_t required_group[3]; /* reqd_work_group_size, or zeros */
    uint32_t local_bytes;       /* static __local arrays */
    uint32_t uses_printf;
} BlobKernel;

typedef struct {
    const BlobKernel *kernels;
    const char *const *files; /* names for line tables, free of the build directory */
    uint32_t kernel_count, file_count;
} BlobProgram;

/* How many bytes of the argument block an argument fills. */
static inline uint32_t blob_arg_bytes(const BlobArg *arg)
{
    if (arg->kind == BLOB_ARG_VALUE)
        return arg->size;
    return arg->kind == BLOB_ARG_UNUSED_OBJECT ? 0 : 4;
}

#endif
