#include "cli/values.h"

#include "cli/npy.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

typedef struct {
    Arena *arena;
    const ElementType *type; /* NULL for a struct or void */
    uint32_t lanes, width;   /* scalars that one element has, and takes in memory: 3 and 4 for a float3 */
    uint64_t random_state;
} Reader;

const char *after_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

uint32_t extents_parse(const char *text, size_t *extents, uint32_t most)
{
    for (uint32_t count = 0; count < most && isdigit((unsigned char)*text);) {
        char *end = NULL;
        unsigned long long extent = strtoull(text, &end, 10);
        if (extent > UINT32_MAX)
            return 0;
        extents[count++] = (size_t)extent;
        if (!*end)
            return count;
        text = *end == 'x' || *end == ',' ? end + 1 : "";
    }
    return 0;
}

static const char *store(const Reader *reader, Array *array, size_t index, Number number)
{
    if (array_set(array, index, number))
        return NULL;
    return arena_printf(reader->arena, "%.20Lg does not fit the type %s", number, array->type->name);
}

/* Reads a number, and the separator after it unless the text ends there. */
static const char *take_number(const Reader *reader, const char **text, char separator, Number *number)
{
    char *end = NULL;
    *number = strtold(*text, &end);
    if (end != *text && *end == 'f') {
        if (reader->type->kind != 'f')
            return arena_printf(reader->arena, "%Lg is a float; give a large %s as a string of digits",
                                *number, reader->type->name);
        end++;
    }
    if (end == *text || (*end && (*end != separator || !end[1])))
        return arena_printf(
            reader->arena,
            "'%.40s' is not a number, a list, zeros:N, fill:N:VALUE, range:N, random:N or @FILE", *text);
    *text = *end ? end + 1 : end;
    return NULL;
}

/* Appends the numbers of `from` at `*next`, leaving every fourth place free if `is_padded`. */
static const char *append(const Reader *reader, const Array *from, bool is_padded, Array *to, size_t *next)
{
    const char *problem = NULL;
    for (size_t i = 0; i < from->count && !problem; i++) {
        problem = store(reader, to, (*next)++, array_get(from, i));
        *next += is_padded && *next % 4 == 3;
    }
    return problem;
}

/* Converts by value, since NumPy makes float64 and int64 unless told otherwise. A record gives the numbers in
 * its fields, and rows of three get the padding of a float3 or its like. */
static const char *convert(const Reader *reader, Array *array)
{
    const Array from = *array;
    size_t count = from.count, row = from.rank ? from.shape[from.rank - 1] : 0;
    if (from.record.size) {
        row = 0;
        VEC_EACH (field, from.record.fields)
            row += field->count;
        count = from.count / from.record.size * row;
    }
    bool is_padded = reader->lanes == 3 && row == 3;
    if (from.type == reader->type && !from.record.size && !is_padded)
        return NULL;
    count += is_padded ? count / 3 : 0;
    if (count > ARRAY_MAX_BYTES / reader->type->size)
        return "it is too large";
    *array = array_new(reader->arena, reader->type, count);
    array->rank = from.rank;
    memcpy(array->shape, from.shape, sizeof from.shape);
    if (from.rank && from.record.size != 1)
        array->shape[from.rank - 1] = row + is_padded;

    size_t next = 0;
    if (!from.record.size)
        return append(reader, &from, is_padded, array, &next);
    const char *problem = NULL;
    for (size_t start = 0; start < from.count && !problem; start += from.record.size)
        for (uint32_t i = 0; i < from.record.fields.count && !problem; i++) {
            Array field = array_field(&from, start, &from.record.fields.items[i]);
            problem = append(reader, &field, is_padded, array, &next);
        }
    return problem;
}

static const char *read_list(const Reader *reader, const char *text, Array *array)
{
    size_t count = 1;
    for (const char *at = text; (at = strchr(at, ',')); at++)
        count++;
    *array = array_new(reader->arena, reader->type, count);
    const char *problem = NULL;
    for (size_t i = 0; i < count && !problem; i++) {
        Number number = 0;
        if (!(problem = take_number(reader, &text, ',', &number)))
            problem = store(reader, array, i, number);
    }
    if (problem || count == 1)
        return problem;
    if (count % reader->lanes)
        return arena_printf(reader->arena, "%zu numbers are given, but a %s%u has %u", count,
                            reader->type->name, reader->lanes, reader->lanes);
    if (reader->lanes > 1) {
        array->rank = 2;
        array->shape[0] = count / reader->lanes;
        array->shape[1] = reader->lanes;
    }
    return convert(reader, array);
}

/* Vigna's SplitMix64: the same numbers on every machine. */
static uint64_t next_random(Reader *reader)
{
    uint64_t z = reader->random_state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

static const char *make_fill(Reader *reader, Array *array, const Number *numbers, uint32_t given)
{
    const char *problem = store(reader, array, 0, given ? numbers[0] : 0);
    for (size_t size = array_size(array), done = array->type->size; done < size; done *= 2)
        memcpy(array->bytes + done, array->bytes, done < size - done ? done : size - done);
    return problem;
}

static const char *make_range(Reader *reader, Array *array, const Number *numbers, uint32_t given)
{
    Number start = given > 0 ? numbers[0] : 0, step = given > 1 ? numbers[1] : 1;
    const char *problem = NULL;
    for (size_t i = 0; i < array->count && !problem; i++)
        problem = store(reader, array, i, start + step * (Number)i);
    return problem;
}

static const char *make_random(Reader *reader, Array *array, const Number *numbers, uint32_t given)
{
    bool is_float = array->type->kind == 'f';
    Number low = given ? numbers[0] : -1, span = (given ? numbers[1] : 1) - low;
    if (!(span >= (is_float ? 0 : 1) && (is_float || span < 0x1p64L)))
        return "random:N:LOW:HIGH needs LOW below HIGH, and less than 2^64 between them";
    const char *problem = NULL;
    for (size_t i = 0; i < array->count && !problem; i++) {
        uint64_t bits = next_random(reader);
        if (is_float)
            problem = store(reader, array, i, (double)low + (double)span * ((double)(bits >> 40) * 0x1p-24));
        else if (given)
            problem = store(reader, array, i, low + (Number)(bits % (uint64_t)span));
        else
            memcpy(array->bytes + i * array->type->size, &bits, array->type->size);
        if (is_float && !problem && array_get(array, i) >= low + span) /* by rounding */
            problem = store(reader, array, i, low);
    }
    return problem;
}

typedef struct {
    const char *prefix, *form;
    unsigned number_counts; /* bit n: n numbers may follow the size */
    const char *(*make)(Reader *reader, Array *array, const Number *numbers, uint32_t given);
} Generator;

static const Generator generators[] = {
    {"zeros:", "zeros:N", 1 << 0, make_fill},
    {"fill:", "fill:N:VALUE", 1 << 1, make_fill},
    {"range:", "range:N[:START[:STEP]]", 1 << 0 | 1 << 1 | 1 << 2, make_range},
    {"random:", "random:N[:LOW:HIGH]", 1 << 0 | 1 << 2, make_random},
};

static const char *generate(Reader *reader, const Generator *generator, const char *text, Array *array)
{
    size_t shape[ARRAY_MAX_RANK], length = strcspn(text, ":");
    uint32_t rank =
        extents_parse(arena_printf(reader->arena, "%.*s", (int)length, text), shape, ARRAY_MAX_RANK - 1);
    Number numbers[2] = {0};
    uint32_t given = 0;
    for (text += length + (text[length] == ':'); *text && given < COUNT_OF(numbers); given++) {
        const char *problem = take_number(reader, &text, ':', &numbers[given]);
        if (problem)
            return problem;
    }
    if (!rank || *text || !(generator->number_counts >> given & 1))
        return arena_printf(reader->arena, "the form is %s, where N is a count such as 64 or 8x8",
                            generator->form);

    if (reader->width > 1)
        shape[rank++] = reader->width;
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < rank; axis++)
        if ((count *= shape[axis]) > ARRAY_MAX_BYTES / reader->type->size)
            return arena_printf(reader->arena, "it is larger than the limit of %d MiB",
                                ARRAY_MAX_BYTES >> 20);
    if (!count)
        return "it has no elements";
    *array = array_new(reader->arena, reader->type, (size_t)count);
    array->rank = rank;
    memcpy(array->shape, shape, rank * sizeof *shape);
    return generator->make(reader, array, numbers, given);
}

static const char *read_typed(Reader *reader, const char *text, Array *array)
{
    for (size_t i = 0; i < COUNT_OF(generators); i++)
        if (after_prefix(text, generators[i].prefix))
            return generate(reader, &generators[i], text + strlen(generators[i].prefix), array);
    return read_list(reader, text, array);
}

static void choose_type(Reader *reader, const char *name)
{
    reader->type = element_type_named(name, &reader->lanes);
    reader->width = reader->lanes == 3 ? 4 : reader->lanes;
}

static size_t round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

/* One member of a struct: "float2:1,2". With no type it is bytes. */
static const char *read_member(Reader *reader, const char *word, Array *member)
{
    size_t length = strcspn(word, ":");
    choose_type(reader, arena_printf(reader->arena, "%.*s", (int)length, word));
    if (reader->type && word[length])
        word += length + 1;
    else
        choose_type(reader, "uchar");
    const char *problem = read_typed(reader, word, member);
    if (problem || member->count > 1)
        return problem;
    Number number = array_get(member, 0);
    *member = array_new(reader->arena, reader->type, reader->width);
    return make_fill(reader, member, &number, 1);
}

/* A struct or void takes members, which are laid out and padded as in C: "int:3 float2:1,2". */
static const char *read_members(Reader *reader, const char *text, Array *array)
{
    VEC(const uint8_t *) contents = {0};
    Layout layout = {0};
    size_t widest = 1;
    char *rest = arena_printf(reader->arena, "%s", text);
    for (char *word; (word = strtok_r(NULL, " ", &rest));) {
        const char *problem = read_member(reader, word, array);
        if (problem)
            return problem;
        size_t alignment = (size_t)reader->width * reader->type->size;
        size_t offset = round_up(layout.size, alignment);
        size_t padding = array->count == reader->width ? reader->width - reader->lanes : 0;
        VEC_PUSH(reader->arena, contents, array->bytes);
        VEC_PUSH(reader->arena, layout.fields, (Field){array->type, offset, array->count - padding});
        layout.size = offset + array_size(array);
        widest = alignment > widest ? alignment : widest;
        if (layout.size > ARRAY_MAX_BYTES)
            return "it is too large";
    }
    if (!contents.count)
        return "it is empty";
    if (contents.count == 1)
        return NULL;
    layout.size = round_up(layout.size, widest);
    *array = array_new(reader->arena, element_type('u', 1), layout.size);
    array->record = layout;
    for (uint32_t i = 0; i < contents.count; i++) {
        Array field = array_field(array, 0, &layout.fields.items[i]);
        memcpy(field.bytes, contents.items[i], array_size(&field));
    }
    return NULL;
}

const char *value_from_npy(Arena *arena, Bytes file, const char *type, Array *array)
{
    Reader reader = {.arena = arena};
    choose_type(&reader, type);
    const char *problem = npy_read(arena, file.data, file.size, array);
    return problem || !reader.type ? problem : convert(&reader, array);
}

static const char *read_file(const Reader *reader, const char *path, const char *type_name, Array *array)
{
    Bytes file;
    const char *problem = file_read(reader->arena, path, ARRAY_MAX_BYTES, &file);
    if (problem)
        return problem;
    if (npy_is_named(path) || npy_has_magic(file.data, file.size)) {
        problem = value_from_npy(reader->arena, file, type_name, array);
    } else {
        const ElementType *type = reader->type ? reader->type : element_type('u', 1);
        *array = (Array){.type = type, .bytes = (uint8_t *)file.data, .count = file.size / type->size};
        if (file.size % type->size)
            problem = arena_printf(reader->arena, "its %zu bytes are no whole number of %ss", file.size,
                                   type->name);
    }
    if (!problem && !array->count)
        problem = "it has no elements";
    return problem ? arena_printf(reader->arena, "'%s': %s", path, problem) : NULL;
}

const char *value_parse(Arena *arena, const char *text, ValueContext context, Array *array)
{
    Reader reader = {.arena = arena, .random_state = context.seed};
    reader.random_state = next_random(&reader);
    choose_type(&reader, context.type);
    if (text[0] == '@' || npy_is_named(text))
        return read_file(&reader, path_beside(arena, context.anchor, text + (text[0] == '@')), context.type,
                         array);
    return reader.type ? read_typed(&reader, text, array) : read_members(&reader, text, array);
}
