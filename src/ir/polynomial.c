#include "ir/polynomial.h"

#include "ir/cfg.h"
#include "ir/range.h"

#include <string.h>

enum { DEEPEST_EXPANSION = 48 };

static int compare_atoms(const PolyTerm *a, const PolyTerm *b)
{
    for (int i = 0; i < POLY_DEGREE; i++)
        if (a->atoms[i] != b->atoms[i])
            return !a->atoms[i] || (b->atoms[i] && a->atoms[i]->id < b->atoms[i]->id) ? -1 : 1;
    return 0;
}

bool poly_add_term(Poly *sum, PolyTerm term)
{
    uint32_t at = 0;
    while (at < sum->count && compare_atoms(&sum->terms[at], &term) < 0)
        at++;
    PolyTerm *place = &sum->terms[at];
    if (at < sum->count && !compare_atoms(place, &term)) {
        place->coefficient += term.coefficient;
        if (!place->coefficient)
            memmove(place, place + 1, (--sum->count - at) * sizeof *place);
    } else if (term.coefficient) {
        if (sum->count == POLY_TERMS)
            return false;
        memmove(place + 1, place, (sum->count++ - at) * sizeof *place);
        *place = term;
    }
    return true;
}

static bool multiply_terms(PolyTerm *product, const PolyTerm *factor)
{
    product->coefficient *= factor->coefficient;
    for (int i = 0; i < POLY_DEGREE && factor->atoms[i]; i++) {
        int at = POLY_DEGREE - 1;
        if (product->atoms[at])
            return false;
        for (; at && (!product->atoms[at - 1] || product->atoms[at - 1]->id > factor->atoms[i]->id); at--)
            product->atoms[at] = product->atoms[at - 1];
        product->atoms[at] = factor->atoms[i];
    }
    return true;
}

bool poly_add_product(Poly *sum, const Poly *other, PolyTerm factor)
{
    for (uint32_t i = 0; i < other->count; i++) {
        PolyTerm term = other->terms[i];
        if (!multiply_terms(&term, &factor) || !poly_add_term(sum, term))
            return false;
    }
    return true;
}

bool poly_add(Poly *sum, const Poly *other, uint32_t factor)
{
    return poly_add_product(sum, other, (PolyTerm){.coefficient = factor});
}

bool poly_equal(const Poly *a, const Poly *b)
{
    uint32_t difference;
    return poly_constant_difference(a, b, &difference) && !difference;
}

static uint32_t constant_terms(const Poly *poly)
{
    return poly->count && !poly->terms[0].atoms[0];
}

bool poly_constant_difference(const Poly *a, const Poly *b, uint32_t *a_minus_b)
{
    uint32_t i = constant_terms(a), j = constant_terms(b);
    *a_minus_b = (i ? a->terms[0].coefficient : 0) - (j ? b->terms[0].coefficient : 0);
    if (a->count - i != b->count - j)
        return false;
    for (; i < a->count; i++, j++)
        if (a->terms[i].coefficient != b->terms[j].coefficient || compare_atoms(&a->terms[i], &b->terms[j]))
            return false;
    return true;
}

uint32_t poly_low_zeros(const Poly *poly)
{
    uint32_t fewest = 32;
    for (const PolyTerm *term = poly->terms; term < poly->terms + poly->count; term++) {
        uint32_t zeros = (uint32_t)__builtin_ctz(term->coefficient);
        for (int i = 0; i < POLY_DEGREE && term->atoms[i]; i++)
            zeros += ir_low_zeros(term->atoms[i]);
        fewest = min_u32(fewest, zeros);
    }
    return fewest;
}

uint32_t poly_take_constant(Poly *poly)
{
    uint32_t constant = constant_terms(poly) ? poly->terms[0].coefficient : 0;
    poly_add_term(poly, (PolyTerm){.coefficient = -constant});
    return constant;
}

bool poly_take_atom(PolyTerm *term, IrValue atom)
{
    bool found = false;
    for (int i = 0; i < POLY_DEGREE; i++) {
        found |= term->atoms[i] == atom;
        if (found)
            term->atoms[i] = i + 1 < POLY_DEGREE ? term->atoms[i + 1] : NULL;
    }
    return found;
}

static const Poly *expand(PolyCache *cache, IrValue value, int depth);

static bool expand_operation(PolyCache *cache, IrValue value, Poly *sum, int depth)
{
    IrOp op = value->op;
    if (op == IR_CONST)
        return poly_add_term(sum, (PolyTerm){.coefficient = value->imm});
    if (!depth || !(op == IR_ADD || op == IR_SUB || op == IR_NOT || op == IR_SHL || op == IR_IMUL))
        return false;
    IrValue right = ir_current(value->src[value->src_count - 1]);
    if (op == IR_SHL && right->op != IR_CONST)
        return false;
    const Poly *x = expand(cache, value->src[0], depth - 1), *y = expand(cache, right, depth - 1);
    switch (op) {
    case IR_SHL: return poly_add(sum, x, 1U << (right->imm & 31));
    case IR_NOT:
        return poly_add(sum, x, UINT32_MAX) && poly_add_term(sum, (PolyTerm){.coefficient = UINT32_MAX});
    case IR_IMUL:
        for (uint32_t i = 0; i < y->count; i++)
            if (!poly_add_product(sum, x, y->terms[i]))
                return false;
        return true;
    default: return poly_add(sum, x, 1) && poly_add(sum, y, op == IR_ADD ? 1 : UINT32_MAX);
    }
}

static const Poly *expand(PolyCache *cache, IrValue value, int depth)
{
    value = ir_current(value);
    while (cache->by_id.count <= value->id)
        VEC_PUSH(&cache->arena, cache->by_id, NULL);
    if (!cache->by_id.items[value->id]) {
        Poly *poly = ARENA_NEW(&cache->arena, Poly, 1);
        if (!expand_operation(cache, value, poly, depth))
            *poly = (Poly){1, {{1, {value}}}};
        cache->by_id.items[value->id] = poly;
    }
    return cache->by_id.items[value->id];
}

const Poly *poly_of(PolyCache *cache, IrValue value)
{
    return expand(cache, value, DEEPEST_EXPANSION);
}

bool poly_values_apart(PolyCache *cache, IrValue from, IrValue to, uint32_t *distance)
{
    const Poly *start = poly_of(cache, from);
    return poly_constant_difference(poly_of(cache, to), start, distance);
}

uint32_t poly_level(const IrLoop *loop, IrValue value)
{
    /* A pass may have replaced an atom since the polynomial was made. */
    value = ir_current(value);
    while (loop && !ir_loop_contains(loop, value->block))
        loop = loop->parent;
    return loop ? loop->depth : 0;
}

uint32_t poly_term_level(const IrLoop *loop, const PolyTerm *term)
{
    uint32_t level = 0;
    for (int i = 0; i < POLY_DEGREE && term->atoms[i]; i++)
        level = max_u32(level, poly_level(loop, term->atoms[i]));
    return level;
}

IrValue poly_changing_atom(const IrLoop *loop, const PolyTerm *term)
{
    IrValue found = NULL;
    for (int i = 0; i < POLY_DEGREE && term->atoms[i]; i++) {
        if (!ir_loop_contains(loop, ir_current(term->atoms[i])->block))
            continue;
        if (found)
            return NULL;
        found = term->atoms[i];
    }
    return found;
}

static bool step_of_phi(PolyCache *cache, const IrLoop *loop, IrValue phi, Poly *step)
{
    if (phi->op != IR_PHI || phi->block != loop->header || phi->type != IR_WORD)
        return false;
    *step = *poly_of(cache, phi->src[1]);
    if (!poly_add_term(step, (PolyTerm){UINT32_MAX, {phi}}))
        return false;
    for (uint32_t i = 0; i < step->count; i++)
        if (poly_term_level(loop, &step->terms[i]) == loop->depth)
            return false;
    return true;
}

bool poly_step(PolyCache *cache, const IrLoop *loop, const Poly *poly, Poly *step)
{
    step->count = 0;
    for (uint32_t i = 0; i < poly->count; i++) {
        PolyTerm term = poly->terms[i];
        if (poly_term_level(loop, &term) < loop->depth)
            continue;
        IrValue counter = poly_changing_atom(loop, &term);
        Poly counter_step;
        if (!counter || !step_of_phi(cache, loop, counter, &counter_step))
            return false;
        poly_take_atom(&term, counter);
        if (!poly_add_product(step, &counter_step, term))
            return false;
    }
    return true;
}

bool poly_start(PolyCache *cache, const IrLoop *loop, const Poly *poly, Poly *start)
{
    start->count = 0;
    for (uint32_t i = 0; i < poly->count; i++) {
        PolyTerm term = poly->terms[i];
        IrValue counter = poly_changing_atom(loop, &term);
        if (counter)
            poly_take_atom(&term, counter);
        if (counter ? !poly_add_product(start, poly_of(cache, counter->src[0]), term)
                    : !poly_add_term(start, term))
            return false;
    }
    return true;
}

bool poly_constant_step(PolyCache *cache, const IrLoop *loop, IrValue value, int32_t *step)
{
    Poly moved;
    if (!poly_step(cache, loop, poly_of(cache, value), &moved))
        return false;
    *step = (int32_t)poly_take_constant(&moved);
    return !moved.count;
}

static IrValue deepest_atom(const IrLoop *loop, const Poly *poly)
{
    IrValue deepest = NULL;
    uint64_t best = 0;
    for (uint32_t i = 0; i < poly->count; i++) {
        for (int j = 0; j < POLY_DEGREE && poly->terms[i].atoms[j]; j++) {
            IrValue atom = poly->terms[i].atoms[j];
            uint64_t rank = ((uint64_t)poly_level(loop, atom) << 32 | atom->id) + 1;
            deepest = rank > best ? atom : deepest;
            best = rank > best ? rank : best;
        }
    }
    return deepest;
}

static IrValue add_product(IrBuilder *b, IrValue sum, IrValue x, IrValue factor)
{
    if (factor->op == IR_CONST && (int32_t)factor->imm < 0)
        return ir_op2(b, IR_SUB, sum, ir_opi(b, IR_IMUL, x, -factor->imm));
    return ir_op2(b, IR_ADD, sum, ir_op2(b, IR_IMUL, x, factor));
}

/* Splits off the terms at `level` if one shift of their sum can stand for a shift of each. */
static uint32_t take_common_shift(const IrLoop *loop, uint32_t level, Poly *poly, Poly *shifted)
{
    uint32_t bits = 0, plain_terms = 0;
    for (uint32_t i = 0; i < poly->count; i++) {
        const PolyTerm *term = &poly->terms[i];
        if (term->atoms[0] && poly_term_level(loop, term) == level && !term->atoms[1] &&
            !(term->coefficient & 1)) {
            bits |= term->coefficient;
            plain_terms++;
            poly_add_term(shifted, *term);
        }
    }
    if (plain_terms < 2)
        return 0;
    uint32_t shift = (uint32_t)__builtin_ctz(bits);
    poly_add(poly, shifted, UINT32_MAX);
    for (uint32_t i = 0; i < shifted->count; i++)
        shifted->terms[i].coefficient = (uint32_t)((int32_t)shifted->terms[i].coefficient >> shift);
    return shift;
}

IrValue poly_build(IrBuilder *b, const Poly *poly)
{
    const IrLoop *loop = b->block->loop;
    IrValue atom = deepest_atom(loop, poly);
    if (!atom)
        return ir_const(b->fn, poly->count ? poly->terms[0].coefficient : 0);
    Poly rest = *poly, part = {0};
    uint32_t shift = take_common_shift(loop, poly_level(loop, atom), &rest, &part);
    if (shift) {
        IrValue sum = poly_build(b, &rest);
        return add_product(b, sum, poly_build(b, &part), ir_const(b->fn, 1U << shift));
    }
    rest.count = part.count = 0;
    for (uint32_t i = 0; i < poly->count; i++) {
        PolyTerm term = poly->terms[i];
        Poly *to = poly_take_atom(&term, atom) ? &part : &rest;
        poly_add_term(to, term);
    }
    IrValue sum = poly_build(b, &rest);
    return add_product(b, sum, atom, poly_build(b, &part));
}
