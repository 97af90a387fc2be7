/* Walks a blob once, front to back. Nothing in it is an offset, so records cannot overlap or loop, and the
 * description takes memory in proportion to the blob's size. */
#include "blob_reader.h"

#include "blob_format.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const uint8_t *bytes;
    size_t size, at;
    BlobHeader header; /* its totals count down as records are read */
    BlobArg *args;
    BlobVariant *variants;
    BlobRemark *remarks;
    const char *problem; /* the first found */
} Reader;

static bool require(Reader *reader, bool holds, const char *problem)
{
    if (!holds && !reader->problem)
        reader->problem = problem;
    return !reader->problem;
}

/* Returns NULL once anything has gone wrong. */
static const void *take(Reader *reader, uint64_t size, size_t alignment)
{
    size_t start = (reader->at + alignment - 1) & ~(alignment - 1);
    if (!require(reader, start + size <= reader->size, "the blob is malformed: a record runs past its end"))
        return NULL;
    reader->at = start + (size_t)size;
    return reader->bytes + start;
}

static const void *take_words(Reader *reader, uint64_t count)
{
    return take(reader, count * 4, 4);
}

static uint32_t take_word(Reader *reader)
{
    const uint32_t *word = take_words(reader, 1);
    return word ? *word : 0;
}

static const char *take_string(Reader *reader)
{
    uint32_t length = take_word(reader);
    const char *text = take(reader, length + 1ull, 1);
    if (!text || !require(reader, text[length] == '\0', "the blob is malformed: a string has no end"))
        return "";
    return text;
}

static bool claim(Reader *reader, uint32_t *total, uint32_t count)
{
    if (!require(reader, count <= *total, "the blob is malformed: it has more records than its header says"))
        return false;
    *total -= count;
    return true;
}

static void check_place(Reader *reader, uint32_t file, uint32_t line)
{
    require(reader, file < reader->header.file_count || line == 0,
            "the blob is malformed: a source line is in no file");
}

#define TAKE(field) record->field = take_word(reader);

static void read_remark(Reader *reader, BlobRemark *record)
{
    BLOB_REMARK_WORDS(TAKE)
    record->text = take_string(reader);
    check_place(reader, record->file, record->line);
}

static void check_lines(Reader *reader, const BlobVariant *variant)
{
    uint32_t previous = 0;
    for (uint32_t i = 0; i < variant->line_count; i++) {
        const BlobLine *line = &variant->lines[i];
        require(reader, line->instruction >= previous && line->instruction <= variant->code_count,
                "the blob is malformed: a line table is out of order");
        check_place(reader, line->file, line->line);
        previous = line->instruction;
    }
}

static void read_variant(Reader *reader, BlobVariant *record)
{
    BLOB_VARIANT_WORDS(TAKE)
    const VariantRules *rules = take(reader, sizeof *rules, 4);
    record->code = take(reader, record->code_count * 8ull, 8);
    record->inputs = take_words(reader, record->input_count);
    record->lines = take_words(reader, record->line_count * 3ull);
    if (!claim(reader, &reader->header.remark_total, record->remark_count))
        return;
    record->rules = *rules;
    require(reader, record->code_count > 0, "the blob is malformed: a variant has no code");
    check_lines(reader, record);
    record->remarks = reader->remarks;
    for (uint32_t i = 0; i < record->remark_count; i++)
        read_remark(reader, reader->remarks++);
}

static void read_arg(Reader *reader, const BlobKernel *kernel, BlobArg *record)
{
    BLOB_ARG_WORDS(TAKE)
    record->name = take_string(reader);
    record->type = take_string(reader);
    record->base_type = take_string(reader);
    require(reader, record->kind <= BLOB_ARG_UNUSED_OBJECT, "the blob is malformed: an argument has no kind");
    require(reader,
            kernel->failure || record->word * 4ull + blob_arg_bytes(record) <= kernel->argument_words * 4ull,
            "the blob is malformed: an argument lies outside its block");
}

static void read_kernel(Reader *reader, BlobKernel *record)
{
    BLOB_KERNEL_WORDS(TAKE)
    record->name = take_string(reader);
    record->attributes = take_string(reader);
    record->failure = record->variant_count ? NULL : take_string(reader);
    record->constants = take(reader, record->constant_bytes, 4);
    record->relocations = take_words(reader, record->relocation_count);
    require(reader,
            record->failure || (record->argument_words <= BLOB_MAX_ARGUMENT_BYTES / 4 &&
                                record->arg_count <= BLOB_MAX_ARGUMENT_BYTES / 4),
            "the blob is malformed: a kernel has too many arguments");
    if (!claim(reader, &reader->header.arg_total, record->arg_count) ||
        !claim(reader, &reader->header.variant_total, record->variant_count))
        return;
    for (uint32_t i = 0; i < record->relocation_count; i++)
        require(reader, record->relocations[i] + 4ull <= record->constant_bytes,
                "the blob is malformed: a relocation lies outside the constants");
    record->args = reader->args;
    for (uint32_t i = 0; i < record->arg_count; i++)
        read_arg(reader, record, reader->args++);
    record->variants = reader->variants;
    for (uint32_t i = 0; i < record->variant_count; i++)
        read_variant(reader, reader->variants++);
}

static const char *check_header(const BlobHeader *header, size_t size)
{
    if (!blob_has_magic(header, size))
        return "not a vc4cc blob";
    if (size < sizeof *header)
        return "the blob is truncated";
    if (header->version != BLOB_VERSION || header->rule_words != sizeof(VariantRules) / 4)
        return "the blob is from another version of vc4cc; compile it again";
    if (size > BLOB_MAX_BYTES)
        return "the blob is larger than 256 MiB";
    if (size != header->size)
        return size < header->size ? "the blob is truncated" : "the blob has bytes after its end";
    if (header->checksum != blob_checksum(header, size))
        return "the blob is damaged: its checksum is wrong";
    uint64_t least = header->file_count * 5ull + header->kernel_count * 48ull + header->arg_total * 32ull +
                     header->variant_total * (16 + (uint64_t)sizeof(VariantRules)) +
                     header->remark_total * 12ull;
    return least > size ? "the blob is malformed: its header counts more records than fit" : NULL;
}

bool blob_has_magic(const void *bytes, size_t size)
{
    return size >= sizeof BLOB_MAGIC - 1 && memcmp(bytes, BLOB_MAGIC, sizeof BLOB_MAGIC - 1) == 0;
}

BlobProgram *blob_read(const void *bytes, size_t size, const char **problem)
{
    const BlobHeader *header = bytes;
    *problem = check_header(header, size);
    if (*problem)
        return NULL;

    BlobProgram *program =
        malloc(sizeof *program + header->kernel_count * sizeof(BlobKernel) +
               header->arg_total * sizeof(BlobArg) + header->variant_total * sizeof(BlobVariant) +
               header->remark_total * sizeof(BlobRemark) + header->file_count * sizeof(char *));
    if (!program) {
        *problem = "out of memory";
        return NULL;
    }
    Reader reader = {.bytes = bytes, .size = size, .at = sizeof *header, .header = *header};
    BlobKernel *kernels = (BlobKernel *)(program + 1);
    reader.args = (BlobArg *)(kernels + header->kernel_count);
    reader.variants = (BlobVariant *)(reader.args + header->arg_total);
    reader.remarks = (BlobRemark *)(reader.variants + header->variant_total);
    const char **files = (const char **)(reader.remarks + header->remark_total);
    *program = (BlobProgram){kernels, files, header->kernel_count, header->file_count};

    for (uint32_t i = 0; i < program->file_count; i++)
        files[i] = take_string(&reader);
    for (uint32_t i = 0; i < program->kernel_count; i++)
        read_kernel(&reader, &kernels[i]);
    take(&reader, 0, 8);
    bool all_read = !reader.header.arg_total && !reader.header.variant_total && !reader.header.remark_total;
    if (require(&reader, all_read && reader.at == size, "the blob is malformed: its records end early"))
        return program;
    free(program);
    *problem = reader.problem;
    return NULL;
}
