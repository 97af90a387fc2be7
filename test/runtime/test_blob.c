/* The blob's writer against its reader, and the reader against damage. */
#include "codegen/blob_writer.h"
#include "runtime-lite/blob_format.h"
#include "runtime-lite/blob_reader.h"
#include "test/check.h"

#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const uint64_t code[] = {0x100009e7009e7000, 0x300009e7009e7000, 0x100009e7009e7000};
static const BlobLine lines[] = {{0, 1, 12}, {2, 0, 0}};
static const BlobRemark remarks[] = {{"scattered store", 0, 7}};
static const uint8_t constants[] = "tables!!!";
static const uint32_t relocations[] = {4};
static const char *const files[] = {"main.cl", "d\xc3\xa9j\xc3\xa0 vu.h"};
static const BlobArg args[] = {
    {"out", "real*", "float*", BLOB_ARG_GLOBAL, BLOB_ARG_WRITTEN, 0, 0, 4},
    {"scale", "float4", "float4", BLOB_ARG_VALUE, BLOB_ARG_CONST, 16, 1, 0},
};
static const BlobVariant variants[] = {
    {.rules = {.vectors = 2}, .code = code, .code_count = 3, .lines = lines, .line_count = 2},
    {.rules = {.vectors = 1}, .code = code, .code_count = 2, .remarks = remarks, .remark_count = 1},
};
static const BlobKernel kernels[] = {
    {.name = "scale",
     .attributes = "reqd_work_group_size(8,2,1)",
     .args = args,
     .arg_count = 2,
     .argument_words = 5,
     .variants = variants,
     .variant_count = 2,
     .constants = constants,
     .constant_bytes = sizeof constants,
     .relocations = relocations,
     .relocation_count = 1,
     .required_group = {8, 2, 1},
     .local_bytes = 64,
     .uses_printf = 1},
    {.name = "broken", .failure = "main.cl:3:1: error: recursion"},
};
static const BlobProgram example = {kernels, files, COUNT(kernels), COUNT(files)};

static bool refused(const uint8_t *bytes, size_t size, const char *words)
{
    const char *problem = NULL;
    BlobProgram *program = blob_read(bytes, size, &problem);
    bool accepted = program != NULL;
    free(program);
    return !accepted && strstr(problem, words);
}

static void a_program_survives_the_round_trip(void)
{
    size_t size, second_size;
    const char *problem;
    uint8_t *bytes = blob_write(&example, &size);
    BlobProgram *program = blob_read(bytes, size, &problem);
    if (CHECK(program) && CHECK_EQ(program->kernel_count, 2)) {
        const BlobKernel *kernel = &program->kernels[0];
        CHECK(strcmp(program->files[1], files[1]) == 0);
        CHECK(strcmp(kernel->args[0].base_type, "float*") == 0);
        CHECK_EQ(kernel->args[0].alignment, 4);
        CHECK_EQ(kernel->args[1].size, 16);
        CHECK_EQ(kernel->required_group[1], 2);
        CHECK(kernel->failure == NULL);
        CHECK(memcmp(kernel->constants, constants, sizeof constants) == 0);
        CHECK(memcmp(kernel->variants[0].code, code, sizeof code) == 0);
        CHECK_EQ(kernel->variants[0].rules.vectors, 2);
        CHECK_EQ(kernel->variants[0].lines[0].line, 12);
        CHECK(strcmp(kernel->variants[1].remarks[0].text, remarks[0].text) == 0);
        CHECK(strcmp(program->kernels[1].failure, kernels[1].failure) == 0);

        uint8_t *second = blob_write(program, &second_size);
        CHECK(second_size == size && memcmp(second, bytes, size) == 0);
        free(second);
    }
    free(program);
    free(bytes);
}

static void an_empty_program_is_a_header(void)
{
    size_t size;
    const char *problem;
    uint8_t *bytes = blob_write(&(BlobProgram){0}, &size);
    BlobProgram *program = blob_read(bytes, size, &problem);
    CHECK_EQ(size, sizeof(BlobHeader));
    CHECK(program && program->kernel_count == 0);
    free(program);
    free(bytes);
}

static void every_truncation_and_flipped_bit_is_refused(void)
{
    size_t size;
    uint8_t *bytes = blob_write(&example, &size);
    for (size_t length = 0; length < size; length++)
        CHECK(refused(bytes, length, length < 8 ? "not a vc4cc blob" : "truncated"));
    for (size_t bit = 0; bit < size * 8; bit++) {
        bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
        CHECK(refused(bytes, size, bit / 64 == 1 ? "another version" : bit / 8 >= 28 ? "checksum" : "blob"));
        bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    free(bytes);
}

/* Writing an accepted description visits every byte that it points to. */
static void a_wrong_word_behind_a_right_checksum_stays_in_bounds(void)
{
    static const uint32_t values[] = {0, 1, 3, 1000, 0x20000000, 0x7fffffff, 0xfffffffc, 0xffffffff};
    size_t size, second_size;
    uint8_t *bytes = blob_write(&example, &size);
    uint32_t *words = (uint32_t *)bytes;
    int refusals = 0;
    for (size_t i = offsetof(BlobHeader, file_count) / 4; i < size / 4; i++) {
        uint32_t original = words[i];
        for (size_t j = 0; j < COUNT(values); j++) {
            const char *problem;
            words[i] = values[j];
            ((BlobHeader *)bytes)->checksum = blob_checksum(bytes, size);
            BlobProgram *program = blob_read(bytes, size, &problem);
            if (program) {
                free(blob_write(program, &second_size));
                CHECK(second_size <= size);
            } else {
                refusals += CHECK(strstr(problem, "malformed"));
            }
            free(program);
        }
        words[i] = original;
    }
    CHECK(refusals > 200);
    free(bytes);
}

static void check_kernel_refused(BlobKernel kernel, const char *words)
{
    size_t size;
    uint8_t *bytes = blob_write(&(BlobProgram){&kernel, files, 1, COUNT(files)}, &size);
    CHECK(refused(bytes, size, words));
    free(bytes);
}

static void what_the_runtime_would_write_out_of_bounds_is_refused(void)
{
    BlobKernel kernel = kernels[0];
    kernel.argument_words = 4;
    check_kernel_refused(kernel, "outside its block");
    kernel.argument_words = BLOB_MAX_ARGUMENT_BYTES / 4 + 1;
    check_kernel_refused(kernel, "too many arguments");
    kernel = kernels[0];
    kernel.constant_bytes = 7;
    check_kernel_refused(kernel, "relocation");
}

int main(void)
{
    RUN(a_program_survives_the_round_trip);
    RUN(an_empty_program_is_a_header);
    RUN(every_truncation_and_flipped_bit_is_refused);
    RUN(a_wrong_word_behind_a_right_checksum_stays_in_bounds);
    RUN(what_the_runtime_would_write_out_of_bounds_is_refused);
    return check_summary();
}
