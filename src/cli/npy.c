/* A file is the magic, a version, the header's length, a Python dictionary, then the elements:
 *     {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), } */
#include "cli/npy.h"

#include <ctype.h>
#include <string.h>

static const char magic[6] = "\x93NUMPY";
enum { VERSION_AT = 6, LENGTH_AT = 8, DATA_ALIGNMENT = 64 };

bool npy_is_named(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strcmp(dot, ".npy");
}

bool npy_has_magic(const void *bytes, size_t size)
{
    return size >= sizeof magic && !memcmp(bytes, magic, sizeof magic);
}

/* Where the key's value starts, or "". A record's field names are followed by commas, so never match. */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), " ") : "";
}

static const char *read_shape(const char *text, Array *array)
{
    if (*text++ != '(')
        return "its header gives no shape";
    array->count = 1;
    while (isdigit((unsigned char)*text)) {
        char *end = NULL;
        unsigned long long extent = strtoull(text, &end, 10);
        if (array->rank == ARRAY_MAX_RANK)
            return "it has too many dimensions";
        if (extent > ARRAY_MAX_BYTES || extent * array->count > ARRAY_MAX_BYTES)
            return "it has too many elements";
        array->count *= array->shape[array->rank++] = (size_t)extent;
        text = end + strspn(end, "L, ");
    }
    return *text == ')' ? NULL : "its shape is malformed";
}

/* Copies items of `item_size` bytes from column-major into row-major order. */
static void transpose(const Array *array, const uint8_t *from, size_t item_size)
{
    size_t position[ARRAY_MAX_RANK] = {0}, stride[ARRAY_MAX_RANK], offset = 0;
    for (uint32_t axis = 0; axis < array->rank; axis++)
        stride[axis] = axis ? stride[axis - 1] * array->shape[axis - 1] : item_size;
    for (size_t i = 0; i < array->count; i++) {
        memcpy(array->bytes + i * item_size, from + offset, item_size);
        for (uint32_t axis = array->rank; axis-- > 0;) {
            offset += stride[axis];
            if (++position[axis] < array->shape[axis])
                break;
            offset -= stride[axis] * position[axis];
            position[axis] = 0;
        }
    }
}

static void reverse_each_element(const Array *array)
{
    for (size_t i = 0; i < array->count; i++) {
        uint8_t *low = array->bytes + i * array->type->size, *high = low + array->type->size - 1;
        for (; low < high; low++, high--) {
            uint8_t kept = *low;
            *low = *high;
            *high = kept;
        }
    }
}

/* Sets the array's type, and how many of its elements make one of the file's items. */
static const char *read_type(const char *descr, size_t data_size, Array *array, size_t *per_item)
{
    if (*descr == '[') {
        array->type = element_type('u', 1);
        *per_item = array->count ? data_size / array->count : 0;
        return strstr(descr, "'>") || strstr(descr, "'|O'") ? "its records are big-endian or hold objects"
                                                            : NULL;
    }
    if (descr[0] != '\'' || !descr[1] || !strchr("<>|=", descr[1]) || !descr[2])
        return "its header gives no element type";
    char kind = descr[2];
    *per_item = kind == 'c' ? 2 : 1;
    unsigned long size = strtoul(descr + 3, NULL, 10) / *per_item;
    if (kind == 'b' || kind == 'c')
        kind = kind == 'b' ? 'u' : 'f';
    array->type = size <= 8 ? element_type(kind, (uint32_t)size) : NULL;
    return array->type ? NULL : "its elements are not numbers of 8 to 64 bits";
}

const char *npy_read(Arena *arena, const void *bytes, size_t size, Array *array)
{
    const uint8_t *file = bytes;
    if (!npy_has_magic(bytes, size) || size < LENGTH_AT + 4)
        return "it is not a .npy file";
    if (file[VERSION_AT] < 1 || file[VERSION_AT] > 3)
        return "its .npy version is not 1, 2 or 3";
    uint32_t header_size = 0;
    size_t header_at = LENGTH_AT + (file[VERSION_AT] == 1 ? 2 : 4);
    memcpy(&header_size, file + LENGTH_AT, header_at - LENGTH_AT);
    if (header_size > size - header_at)
        return "it ends inside its header";
    char *header = memcpy(arena_alloc(arena, (size_t)header_size + 1), file + header_at, header_size);
    const uint8_t *data = file + header_at + header_size;
    size_t data_size = size - header_at - header_size, per_item = 1;

    *array = (Array){0};
    const char *descr = value_of(header, "'descr':");
    const char *problem = read_shape(value_of(header, "'shape':"), array);
    if (problem || (problem = read_type(descr, data_size, array, &per_item)))
        return problem;
    size_t item_size = per_item * array->type->size;
    if ((uint64_t)array->count * item_size != data_size || (array->count && !item_size))
        return "its length does not match its shape";

    array->bytes = arena_copy(arena, data, data_size);
    if (*value_of(header, "'fortran_order':") == 'T')
        transpose(array, data, item_size);
    array->count *= per_item;
    if (per_item != 1 && array->rank < ARRAY_MAX_RANK)
        array->shape[array->rank++] = per_item;
    else if (per_item != 1)
        array->rank = 0;
    if (descr[1] == '>')
        reverse_each_element(array);
    return NULL;
}

const void *npy_write(Arena *arena, const Array *array, size_t *size)
{
    const char *shape = array->rank ? "" : arena_printf(arena, "%zu,", array->count);
    for (uint32_t axis = 0; axis < array->rank; axis++)
        shape = arena_printf(arena, "%s%zu,", shape, array->shape[axis]);
    const char *header = arena_printf(arena, "{'descr': '<%c%u', 'fortran_order': False, 'shape': (%s), }",
                                      array->type->kind, array->type->size, shape);
    size_t header_at = LENGTH_AT + 2;
    size_t data_at = (header_at + strlen(header) + DATA_ALIGNMENT) / DATA_ALIGNMENT * DATA_ALIGNMENT;
    uint16_t header_size = (uint16_t)(data_at - header_at);

    *size = data_at + array_size(array);
    uint8_t *file = memcpy(arena_alloc(arena, *size), magic, sizeof magic);
    file[VERSION_AT] = 1;
    memcpy(file + LENGTH_AT, &header_size, sizeof header_size);
    memcpy(file + header_at, arena_printf(arena, "%-*s\n", header_size - 1, header), header_size);
    memcpy(file + data_at, array->bytes, array_size(array));
    return file;
}
