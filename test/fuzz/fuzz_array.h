/* What the targets that make arrays share. */
#ifndef VC4CC_TEST_FUZZ_ARRAY_H
#define VC4CC_TEST_FUZZ_ARRAY_H

#include "cli/element.h"
#include "fuzz.h"

/* The shape must match the count, and the last element and the last struct's fields must be readable. */
static inline void touch_array(const Array *array)
{
    size_t count = 1;
    for (uint32_t axis = 0; axis < array->rank; axis++)
        count *= array->shape[axis];
    assert(!array->rank || count == array->count);
    if (!array->count)
        return;
    array_text(array, array->count - 1);
    VEC_EACH (field, array->record.fields) {
        Array view = array_field(array, array->count - array->record.size, field);
        array_get(&view, view.count - 1);
    }
}

#endif
