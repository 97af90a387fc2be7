#include "mangling/overloads.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

enum { COST_BY_LANE = 1, COST_SPACE = 2, COST_SIZE_T = 8, COST_SIGN = 64, COST_MISMATCH = 4096 };
enum { MAX_NAME = 64 };

static bool same_but_for_sign(BaseType a, BaseType b)
{
    return a <= BASE_ULONG && b <= BASE_ULONG && a / 2 == b / 2;
}

/* What a search allows. */
typedef struct {
    bool by_lane, any_space;
    bool as_bits; /* a double may stand in for a ulong */
} Leeway;

static unsigned parameter_cost(const ParameterType *wanted, const ParameterType *offered, Leeway leeway)
{
    if (wanted->is_pointer != offered->is_pointer || offered->lanes != (leeway.by_lane ? 1 : wanted->lanes))
        return COST_MISMATCH;

    unsigned cost = 0;
    if (wanted->is_pointer && (leeway.by_lane || wanted->space != offered->space))
        cost = leeway.any_space || wanted->base == BASE_NAMED ? COST_SPACE : COST_MISMATCH;
    if (wanted->base == offered->base)
        return name_equals(wanted->name, offered->name) ? cost : COST_MISMATCH;
    if (same_but_for_sign(wanted->base, offered->base) ||
        (leeway.as_bits && wanted->base == BASE_DOUBLE && offered->base == BASE_ULONG))
        return cost + COST_SIGN;
    bool is_size = !leeway.by_lane && !wanted->is_pointer && wanted->lanes == 1 &&
                   same_but_for_sign(wanted->base, BASE_ULONG) && offered->base == BASE_UINT;
    return is_size ? COST_SIZE_T : COST_MISMATCH;
}

static unsigned signature_cost(const Signature *wanted, const Signature *offered, Leeway leeway)
{
    if (wanted->count != offered->count)
        return COST_MISMATCH;
    unsigned cost = leeway.by_lane ? COST_BY_LANE : 0;
    for (unsigned i = 0; i < wanted->count; i++)
        cost += parameter_cost(&wanted->parameters[i], &offered->parameters[i], leeway);
    return cost;
}

static bool parse_if_named(const char *symbol, Name name, Signature *signature)
{
    return name_equals(signature_name(symbol), name) && signature_parse(symbol, signature);
}

/* A function that the library has for private pointers alone uses them only to hand back a result. */
static bool has_only_private_pointers(SymbolList library, Name name)
{
    Signature offered;
    for (uint32_t i = 0; i < library.count; i++) {
        if (!parse_if_named(library.symbols[i], name, &offered))
            continue;
        for (unsigned p = 0; p < offered.count; p++)
            if (offered.parameters[p].space != SPACE_PRIVATE)
                return false;
    }
    return true;
}

static uint32_t result_pointers(const Signature *signature)
{
    uint32_t mask = 0;
    for (unsigned i = 0; i < signature->count; i++)
        if (signature->parameters[i].is_pointer && signature->parameters[i].base != BASE_NAMED)
            mask |= 1U << i;
    return mask;
}

static void search(SymbolList library, const Signature *wanted, Name name, bool by_lane, unsigned *best,
                   Overload *choice)
{
    bool any_space = has_only_private_pointers(library, name);
    /* Those that reach into other memory only move what they find there. */
    Leeway leeway = {.by_lane = by_lane, .any_space = any_space, .as_bits = !any_space};
    Signature offered;
    for (uint32_t i = 0; i < library.count; i++) {
        if (!parse_if_named(library.symbols[i], name, &offered))
            continue;
        unsigned cost = signature_cost(wanted, &offered, leeway);
        if (cost < *best) {
            *best = cost;
            *choice = (Overload){i, by_lane, any_space ? result_pointers(wanted) : 0};
        }
    }
}

/* A conversion has the width in its name: convert_int4_sat's scalar form is convert_int_sat. */
static Name scalar_name(Name name, char buffer[MAX_NAME])
{
    if (!name_starts_with(name, "convert_") || name.length > MAX_NAME)
        return name;
    size_t length = 0;
    for (size_t i = 0; i < name.length; i++)
        if (!isdigit((unsigned char)name.text[i]))
            buffer[length++] = name.text[i];
    return (Name){buffer, length};
}

static bool works_on_lanes(const Signature *wanted, unsigned lanes)
{
    bool any = false;
    for (unsigned i = 0; i < wanted->count; i++) {
        const ParameterType *type = &wanted->parameters[i];
        if (type->lanes != lanes && (type->lanes != 1 || type->is_pointer))
            return false;
        any |= type->lanes > 1;
    }
    return any;
}

bool choose_overload(SymbolList library, const Signature *wanted, unsigned result_lanes, Overload *choice)
{
    unsigned best = COST_MISMATCH;
    char buffer[MAX_NAME];
    search(library, wanted, wanted->name, false, &best, choice);
    if (works_on_lanes(wanted, result_lanes))
        search(library, wanted, scalar_name(wanted->name, buffer), true, &best, choice);
    return best < COST_MISMATCH;
}

static unsigned smaller(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

static unsigned edit_distance(Name a, Name b)
{
    if (a.length > MAX_NAME || b.length > MAX_NAME)
        return MAX_NAME;
    unsigned row[MAX_NAME + 1];
    for (unsigned j = 0; j <= b.length; j++)
        row[j] = j;
    for (unsigned i = 1; i <= a.length; i++) {
        unsigned diagonal = row[0];
        row[0] = i;
        for (unsigned j = 1; j <= b.length; j++) {
            unsigned replaced = diagonal + (a.text[i - 1] != b.text[j - 1]);
            diagonal = row[j];
            row[j] = smaller(replaced, 1 + smaller(row[j], row[j - 1]));
        }
    }
    return row[b.length];
}

static unsigned parameter_distance(const Signature *a, const Signature *b)
{
    unsigned distance = 4 * (a->count + b->count - 2 * smaller(a->count, b->count));
    for (unsigned i = 0; i < smaller(a->count, b->count); i++) {
        const ParameterType *x = &a->parameters[i], *y = &b->parameters[i];
        distance += (unsigned)((x->base != y->base) + (x->lanes != y->lanes) + (x->space != y->space));
        distance += (x->base <= BASE_ULONG) != (y->base <= BASE_ULONG);
    }
    return distance;
}

const char *nearest_symbol(SymbolList library, const char *symbol)
{
    Name name = signature_name(symbol);
    Signature wanted, offered;
    bool has_types = signature_parse(symbol, &wanted);
    const char *nearest = NULL;
    unsigned best = UINT_MAX;
    for (uint32_t i = 0; i < library.count; i++) {
        if (!signature_parse(library.symbols[i], &offered) ||
            (offered.count && offered.parameters[0].base == BASE_DOUBLE))
            continue; /* source cannot use those */
        unsigned edits = edit_distance(name, offered.name);
        unsigned distance = edits * COST_MISMATCH + (has_types ? parameter_distance(&wanted, &offered) : 0);
        if (edits <= name.length / 3 && edits < MAX_NAME && distance < best) {
            best = distance;
            nearest = library.symbols[i];
        }
    }
    return nearest;
}
