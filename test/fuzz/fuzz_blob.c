/* Blobs, with the size and checksum put right so that the rest of the reader is reached. */
#include "codegen/blob_writer.h"
#include "fuzz.h"
#include "runtime-lite/blob_format.h"
#include "runtime-lite/blob_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = exact_copy(data, size, 0);
    if (size >= sizeof(BlobHeader)) {
        ((BlobHeader *)bytes)->size = (uint32_t)size;
        ((BlobHeader *)bytes)->checksum = blob_checksum(bytes, size);
    }
    const char *problem = NULL;
    BlobProgram *program = blob_read(bytes, size, &problem);
    assert(program || problem);
    if (program) {
        /* The writer touches everything that the description points to. */
        uint8_t *written = blob_write(program, &size);
        BlobProgram *again = written ? blob_read(written, size, &problem) : NULL;
        assert(again && again->kernel_count == program->kernel_count);
        free(again);
        free(written);
    }
    free(program);
    free(bytes);
    return 0;
}
