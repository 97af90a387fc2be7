#include "cli/element.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const ElementType types[] = {
    {"char", 'i', 1}, {"uchar", 'u', 1}, {"short", 'i', 2},  {"ushort", 'u', 2},
    {"int", 'i', 4},  {"uint", 'u', 4},  {"long", 'i', 8},   {"ulong", 'u', 8},
    {"half", 'f', 2}, {"float", 'f', 4}, {"double", 'f', 8},
};

const ElementType *element_type(char kind, uint32_t size)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].kind == kind && types[i].size == size)
            return &types[i];
    return NULL;
}

const ElementType *element_type_named(const char *name, uint32_t *width)
{
    size_t letters = strspn(name, "abcdefghijklmnopqrstuvwxyz");
    char *rest = NULL;
    unsigned long lanes = strtoul(name + letters, &rest, 10);
    *width = 1;
    if (lanes > 16 || (*rest && strcmp(rest, "*") != 0))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strlen(types[i].name) == letters && !memcmp(types[i].name, name, letters)) {
            *width = lanes ? (uint32_t)lanes : 1;
            return &types[i];
        }
    return NULL;
}

Array array_new(Arena *arena, const ElementType *type, size_t count)
{
    return (Array){.type = type, .bytes = arena_alloc(arena, count * type->size + 1), .count = count};
}

size_t array_size(const Array *array)
{
    return array->count * array->type->size;
}

Array array_field(const Array *array, size_t start, const Field *field)
{
    return (Array){.type = field->type, .bytes = array->bytes + start + field->offset, .count = field->count};
}

/* A half has a sign, five bits of exponent and ten of fraction. */
enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00, HALF_ONE_ULP_EXPONENT = -24 };

static double half_value(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                       : exponent     ? ldexp(1024 + fraction, exponent - 1 + HALF_ONE_ULP_EXPONENT)
                                      : ldexp(fraction, HALF_ONE_ULP_EXPONENT);
    return bits & HALF_SIGN ? -magnitude : magnitude;
}

static uint16_t half_bits(double value)
{
    double magnitude = fabs(value);
    int bits = isnan(value) ? HALF_NAN : HALF_INFINITY;
    if (magnitude < 0x1p16) {
        int binade = magnitude < 0x1p-14 ? 0 : ilogb(magnitude) + 14;
        bits = (binade << 10) + (int)nearbyint(ldexp(magnitude, -binade - HALF_ONE_ULP_EXPONENT));
    }
    return (uint16_t)(signbit(value) ? bits | HALF_SIGN : bits);
}

/* The host is little-endian, as the GPU is, so a short element is the low end of this union. */
typedef union {
    uint64_t bits;
    float single;
    double twice;
} Element;

Number array_get(const Array *array, size_t index)
{
    uint32_t size = array->type->size, spare_bits = 64 - 8 * size;
    Element element = {0};
    memcpy(&element, array->bytes + index * size, size);
    if (array->type->kind == 'u')
        return element.bits;
    if (array->type->kind == 'i')
        return (int64_t)(element.bits << spare_bits) >> spare_bits;
    return size == 2 ? half_value((uint16_t)element.bits) : size == 4 ? element.single : element.twice;
}

bool array_set(Array *array, size_t index, Number number)
{
    uint32_t size = array->type->size;
    Element element = {0};
    if (array->type->kind != 'f') {
        Number half_span = (Number)(UINT64_C(1) << (8 * size - 1));
        Number low = array->type->kind == 'i' ? -half_span : 0;
        if (!(number >= low && number < low + 2 * half_span) || number != truncl(number))
            return false;
        element.bits = number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
    } else if (size == 2) {
        element.bits = half_bits((double)number);
    } else if (size == 4) {
        element.single = (float)number;
    } else {
        element.twice = (double)number;
    }
    memcpy(array->bytes + index * size, &element, size);
    return array->type->kind != 'f' || isinf(number) || !isinf(array_get(array, index));
}

ElementText array_text(const Array *array, size_t index)
{
    ElementText out;
    Number number = array_get(array, index);
    if (array->type->kind != 'f') {
        snprintf(out.text, sizeof out.text, "%.0Lf", number);
        return out;
    }
    uint8_t bytes[sizeof(Element)];
    Array trial = {.type = array->type, .bytes = bytes, .count = 1};
    for (int digits = 6; digits <= 17; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, (double)number);
        array_set(&trial, 0, strtod(out.text, NULL));
        if (isnan(number) || array_get(&trial, 0) == number)
            break;
    }
    return out;
}
