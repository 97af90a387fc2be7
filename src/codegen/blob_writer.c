/* Walks the program twice: once to measure the blob, and once to fill it. */
#include "codegen/blob_writer.h"

#include "runtime-lite/blob_format.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint8_t *bytes; /* zeroed, so padding needs no writing; NULL while measuring */
    uint64_t at;
    BlobHeader header;
} Writer;

static void put(Writer *writer, const void *data, uint64_t size, uint64_t alignment)
{
    writer->at = (writer->at + alignment - 1) & ~(alignment - 1);
    if (writer->bytes && size)
        memcpy(writer->bytes + writer->at, data, (size_t)size);
    writer->at += size;
}

static void put_word(Writer *writer, uint32_t word)
{
    put(writer, &word, 4, 4);
}

static void put_string(Writer *writer, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    put_word(writer, (uint32_t)length);
    put(writer, text ? text : "", length + 1, 1);
}

#define PUT(field) put_word(writer, record->field);

static void put_remark(Writer *writer, const BlobRemark *record)
{
    writer->header.remark_total++;
    BLOB_REMARK_WORDS(PUT)
    put_string(writer, record->text);
}

static void put_variant(Writer *writer, const BlobVariant *record)
{
    writer->header.variant_total++;
    BLOB_VARIANT_WORDS(PUT)
    put(writer, &record->rules, sizeof record->rules, 4);
    put(writer, record->code, record->code_count * 8ull, 8);
    put(writer, record->inputs, record->input_count * 4ull, 4);
    put(writer, record->lines, record->line_count * sizeof(BlobLine), 4);
    for (uint32_t i = 0; i < record->remark_count; i++)
        put_remark(writer, &record->remarks[i]);
}

static void put_arg(Writer *writer, const BlobArg *record)
{
    writer->header.arg_total++;
    BLOB_ARG_WORDS(PUT)
    put_string(writer, record->name);
    put_string(writer, record->type);
    put_string(writer, record->base_type);
}

static void put_kernel(Writer *writer, const BlobKernel *record)
{
    BLOB_KERNEL_WORDS(PUT)
    put_string(writer, record->name);
    put_string(writer, record->attributes);
    if (record->variant_count == 0)
        put_string(writer, record->failure);
    put(writer, record->constants, record->constant_bytes, 4);
    put(writer, record->relocations, record->relocation_count * 4ull, 4);
    for (uint32_t i = 0; i < record->arg_count; i++)
        put_arg(writer, &record->args[i]);
    for (uint32_t i = 0; i < record->variant_count; i++)
        put_variant(writer, &record->variants[i]);
}

static Writer put_program(uint8_t *bytes, const BlobProgram *program)
{
    Writer writer = {.bytes = bytes, .at = sizeof(BlobHeader)};
    for (uint32_t i = 0; i < program->file_count; i++)
        put_string(&writer, program->files[i]);
    for (uint32_t i = 0; i < program->kernel_count; i++)
        put_kernel(&writer, &program->kernels[i]);
    put(&writer, "", 0, 8);
    return writer;
}

uint8_t *blob_write(const BlobProgram *program, size_t *size)
{
    uint64_t total = put_program(NULL, program).at;
    uint8_t *bytes = total <= BLOB_MAX_BYTES ? calloc((size_t)total, 1) : NULL;
    if (!bytes)
        return NULL;
    *size = (size_t)total;

    BlobHeader *header = (BlobHeader *)bytes;
    *header = put_program(bytes, program).header;
    memcpy(header->magic, BLOB_MAGIC, sizeof header->magic);
    header->version = BLOB_VERSION;
    header->rule_words = sizeof(VariantRules) / 4;
    header->size = (uint32_t)total;
    header->file_count = program->file_count;
    header->kernel_count = program->kernel_count;
    header->checksum = blob_checksum(bytes, *size);
    return bytes;
}
