/* Whatever the reader accepts must come back the same after being written. */
#include "cli/npy.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Array array, again;
    if (!npy_read(&arena, data, size, &array)) {
        if (array.count)
            array_text(&array, array.count - 1);
        const void *written = npy_write(&arena, &array, &size);
        const char *problem = npy_read(&arena, written, size, &again);
        assert(!problem && again.type == array.type && again.count == array.count);
        assert(!memcmp(again.bytes, array.bytes, array_size(&array)));
    }
    arena_free(&arena);
    return 0;
}
