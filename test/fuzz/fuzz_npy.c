/* Whatever the reader accepts must come back the same after being written, and convert to any type. */
#include "cli/npy.h"
#include "cli/values.h"
#include "fuzz_array.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Array array, again;
    if (!npy_read(&arena, data, size, &array)) {
        touch_array(&array);
        static const char *const types[] = {"float3*", "uchar*", "half*", "long2*"};
        for (size_t i = 0; i < COUNT_OF(types); i++)
            if (!value_from_npy(&arena, (Bytes){(const char *)data, size}, types[i], &again))
                touch_array(&again);
        const void *written = npy_write(&arena, &array, &size);
        const char *problem = npy_read(&arena, written, size, &again);
        assert(!problem && again.type == array.type && again.count == array.count);
        assert(!memcmp(again.bytes, array.bytes, array_size(&array)));
    }
    arena_free(&arena);
    return 0;
}
