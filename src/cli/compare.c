#include "cli/compare.h"

#include <math.h>
#include <string.h>

typedef struct {
    size_t compared, wrong;
    size_t offset; /* in bytes, of the first that is wrong */
    const ElementType *type;
} Tally;

static bool agrees(Number got, Number want, Tolerance tolerance)
{
    if (got == want || (isnan(got) && isnan(want)))
        return true;
    return isfinite(want) && fabsl(got - want) <= tolerance.absolute + tolerance.relative * fabsl(want);
}

static void compare_field(const Array *got, const Expectation *want, size_t start, const Field *field,
                          Tally *tally)
{
    Array ours = array_field(got, start, field), theirs = array_field(&want->values, start, field);
    Tolerance tolerance = want->tolerance;
    if (field->type->kind != 'f')
        tolerance.relative = 0;
    for (size_t i = 0; i < field->count; i++)
        if (!agrees(array_get(&ours, i), array_get(&theirs, i), tolerance) && !tally->wrong++) {
            tally->offset = start + field->offset + i * field->type->size;
            tally->type = field->type;
        }
    tally->compared += field->count;
}

/* Behind a pointer to a struct or void, the types are the expectation's, or failing that the input's. */
static Layout layout_of(Arena *arena, const BlobArg *parameter, const Array *got, const Array *want)
{
    const Array *typed = want->record.size || want->type != element_type('u', 1) ? want : got;
    if (typed->record.size)
        return typed->record;
    uint32_t lanes = 1;
    bool is_padded = element_type_named(parameter->base_type, &lanes) && lanes == 3 && typed->count % 4 == 0;
    Layout layout = {.size = is_padded ? 4 * (size_t)typed->type->size : array_size(typed)};
    VEC_PUSH(arena, layout.fields, (Field){typed->type, 0, is_padded ? 3 : typed->count});
    return layout;
}

static ElementText text_of_first(const Array *array, const Tally *tally)
{
    Array element = array_field(array, tally->offset, &(Field){tally->type, 0, 1});
    return array_text(&element, 0);
}

const char *compare_buffer(Arena *arena, const BlobArg *parameter, const Array *got, const Expectation *want)
{
    const Array *values = &want->values;
    size_t size = array_size(got);
    if (size != array_size(values)) {
        bool in_bytes = values->record.size || got->type != values->type;
        return arena_printf(arena, "'%s' has %zu %s, but %zu are expected", parameter->name,
                            in_bytes ? size : got->count, in_bytes ? "bytes" : "elements",
                            in_bytes ? array_size(values) : values->count);
    }
    if (!memcmp(got->bytes, values->bytes, size))
        return NULL;

    Layout layout = layout_of(arena, parameter, got, values);
    Tally tally = {0};
    for (size_t start = 0; start < size; start += layout.size)
        VEC_EACH (field, layout.fields)
            compare_field(got, want, start, field, &tally);
    if (!tally.wrong)
        return NULL;
    const char *place =
        layout.fields.count > 1
            ? arena_printf(arena, "the %s at byte %zu of %s", tally.type->name, tally.offset, parameter->name)
            : arena_printf(arena, "%s[%zu]", parameter->name, tally.offset / tally.type->size);
    return arena_printf(arena, "%s is %s, but %s %s (%zu of %zu differ)", place,
                        text_of_first(got, &tally).text, want->authority, text_of_first(values, &tally).text,
                        tally.wrong, tally.compared);
}
