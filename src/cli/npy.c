/* A file is the magic, a version, the header's length, a Python dictionary, then the elements:
 *     {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
 * The descr of records lists each field's name and descr, and its shape if it is an array:
 *     [('id', '|u1'), ('', '|V3'), ('at', '<f4', (2,))] */
#include "cli/npy.h"

#include <ctype.h>
#include <string.h>

static const char magic[6] = "\x93NUMPY";
enum { VERSION_AT = 6, LENGTH_AT = 8, DATA_ALIGNMENT = 64, MAX_FIELDS = 65536, MAX_NESTING = 32 };

/* Reads a descr, which says what one of the file's items is made of. */
typedef struct {
    Arena *arena;
    const char *next;
    Layout item;
    VEC(bool) is_big_endian; /* for each field */
} DescrReader;

static const char malformed[] = "its header gives no element type";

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

static bool take(const char **text, char wanted)
{
    *text += strspn(*text, " ");
    bool found = **text == wanted;
    *text += found;
    return found;
}

/* Skips a string as Python prints it. */
static bool take_string(const char **text)
{
    if (!take(text, '\'') && !take(text, '"'))
        return false;
    char quote = (*text)[-1];
    while (**text && **text != quote)
        *text += **text == '\\' && (*text)[1] ? 2 : 1;
    return take(text, quote);
}

static const char *read_shape(const char **text, Array *array)
{
    if (!take(text, '('))
        return "its header gives no shape";
    array->count = 1;
    while (isdigit((unsigned char)**text)) {
        char *end = NULL;
        unsigned long long extent = strtoull(*text, &end, 10);
        if (array->rank == ARRAY_MAX_RANK)
            return "it has too many dimensions";
        if (extent > ARRAY_MAX_BYTES || extent * array->count > ARRAY_MAX_BYTES)
            return "it has too many elements";
        array->count *= array->shape[array->rank++] = (size_t)extent;
        *text = end + strspn(end, "L, ");
    }
    return take(text, ')') ? NULL : "its shape is malformed";
}

static const char *add_field(DescrReader *reader, Field field, bool is_big_endian)
{
    VEC_PUSH(reader->arena, reader->item.fields, field);
    VEC_PUSH(reader->arena, reader->is_big_endian, is_big_endian);
    return reader->item.fields.count > MAX_FIELDS ? "its records have too many fields" : NULL;
}

/* Reads '<f4' and the like. A bool is a byte, a complex number two floats, and a string its bytes. */
static const char *read_scalar(DescrReader *reader, bool is_in_record)
{
    const char *text = reader->next + strspn(reader->next, " ");
    if (!take_string(&reader->next) || reader->next - text < 4 || !strchr("<>|=", text[1]))
        return malformed;
    char kind = text[2];
    unsigned long long size = strtoull(text + 3, NULL, 10);
    if (size > ARRAY_MAX_BYTES - reader->item.size)
        return "its elements are too large";
    Field field = {element_type(kind, (uint32_t)size), reader->item.size, 1};
    reader->item.size += (size_t)size;
    if (kind == 'V' && is_in_record)
        return NULL;
    if (kind == 'b' || kind == 'S')
        field = (Field){element_type('u', 1), field.offset, (size_t)size};
    if (kind == 'c' && size % 2 == 0)
        field = (Field){element_type('f', (uint32_t)size / 2), field.offset, 2};
    return field.type && size ? add_field(reader, field, text[1] == '>')
                              : "its elements are not numbers of 8 to 64 bits";
}

/* Makes an array of what was read last: the fields from `first` on, which start at byte `start`. */
static const char *repeat_fields(DescrReader *reader, uint32_t first, size_t start, size_t times)
{
    Layout *item = &reader->item;
    size_t stride = item->size - start, end = item->fields.count;
    if (!times || (uint64_t)stride * times > ARRAY_MAX_BYTES - start)
        return "its records are too large, or have an empty field";
    item->size = start + stride * times;
    if (end == first + 1 &&
        item->fields.items[first].count * item->fields.items[first].type->size == stride) {
        item->fields.items[first].count *= times;
        return NULL;
    }
    const char *problem = NULL;
    for (size_t copy = 1; copy < times && first < end && !problem; copy++)
        for (size_t i = first; i < end && !problem; i++) {
            Field field = item->fields.items[i];
            field.offset += copy * stride;
            problem = add_field(reader, field, reader->is_big_endian.items[i]);
        }
    return problem;
}

/* A name may come with a title: ('x', 's0'). */
static bool take_name(const char **text)
{
    if (!take(text, '('))
        return take_string(text);
    return take_string(text) && take(text, ',') && take_string(text) && take(text, ')');
}

static const char *read_descr(DescrReader *reader, uint32_t depth)
{
    const char **text = &reader->next;
    if (depth == MAX_NESTING || !take(text, '['))
        return read_scalar(reader, depth > 0);
    while (take(text, '(')) {
        uint32_t first = reader->item.fields.count;
        size_t start = reader->item.size;
        Array repeats = {.count = 1};
        const char *problem = take_name(text) && take(text, ',') ? read_descr(reader, depth + 1) : malformed;
        if (!problem && take(text, ','))
            problem = read_shape(text, &repeats);
        if (problem || (problem = repeat_fields(reader, first, start, repeats.count)))
            return problem;
        if (!take(text, ')'))
            return malformed;
        take(text, ',');
    }
    return take(text, ']') && reader->item.fields.count ? NULL : malformed;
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

static void make_little_endian(const DescrReader *reader, const Array *array, size_t size)
{
    for (uint32_t i = 0; i < reader->item.fields.count; i++)
        for (size_t start = 0; reader->is_big_endian.items[i] && start < size; start += reader->item.size) {
            Array field = array_field(array, start, &reader->item.fields.items[i]);
            reverse_each_element(&field);
        }
}

/* An item that is several elements becomes the last axis. */
static void split_items(Array *array, size_t per_item)
{
    array->count *= per_item;
    if (per_item != 1 && array->rank < ARRAY_MAX_RANK)
        array->shape[array->rank++] = per_item;
    else if (per_item != 1)
        array->rank = 0;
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
    size_t data_size = size - header_at - header_size;

    *array = (Array){0};
    const char *shape = value_of(header, "'shape':"), *descr = value_of(header, "'descr':");
    DescrReader reader = {.arena = arena, .next = descr};
    const char *problem = read_shape(&shape, array);
    if (problem || (problem = read_descr(&reader, 0)))
        return problem;
    if ((uint64_t)array->count * reader.item.size != data_size)
        return "its length does not match its shape";

    array->bytes = arena_copy(arena, data, data_size);
    if (*value_of(header, "'fortran_order':") == 'T')
        transpose(array, data, reader.item.size);
    make_little_endian(&reader, array, data_size);
    if (*descr == '[')
        array->record = reader.item;
    array->type = *descr == '[' ? element_type('u', 1) : reader.item.fields.items[0].type;
    split_items(array, reader.item.size / array->type->size);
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
