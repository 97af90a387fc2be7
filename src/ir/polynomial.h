/* Integer expressions as sums of products modulo 2^32, for comparing addresses and regrouping them. */
#ifndef VC4CC_IR_POLYNOMIAL_H
#define VC4CC_IR_POLYNOMIAL_H

#include "ir/builder.h"

enum { POLY_DEGREE = 4, POLY_TERMS = 12 };

/* An atom is a value that is not looked into. They stand in order of id, and NULLs fill the rest. */
typedef struct {
    uint32_t coefficient;
    IrValue atoms[POLY_DEGREE];
} PolyTerm;

/* Terms are distinct, sorted, and never zero. Starts as {0}. */
typedef struct {
    uint32_t count;
    PolyTerm terms[POLY_TERMS];
} Poly;

/* Remembers expansions. Starts as {0}; free its arena. */
typedef struct {
    Arena arena;
    VEC(const Poly *) by_id;
} PolyCache;

const Poly *poly_of(PolyCache *cache, IrValue value);

/* These return false, and leave `sum` unusable, if the result has too many terms or atoms. */
bool poly_add_term(Poly *sum, PolyTerm term);
bool poly_add(Poly *sum, const Poly *other, uint32_t factor);
bool poly_add_product(Poly *sum, const Poly *other, PolyTerm factor);

bool poly_equal(const Poly *a, const Poly *b);
bool poly_constant_difference(const Poly *a, const Poly *b, uint32_t *a_minus_b);

/* Whether `to` is always the same distance past `from`. */
bool poly_values_apart(PolyCache *cache, IrValue from, IrValue to, uint32_t *distance);

/* At least this many of its low bits are zero. */
uint32_t poly_low_zeros(const Poly *poly);

/* Removes the constant term and returns it. */
uint32_t poly_take_constant(Poly *poly);

/* Divides the term by the atom, if it holds it. */
bool poly_take_atom(PolyTerm *term, IrValue atom);

/* How many of the loops from `loop` outward the value changes in. */
uint32_t poly_level(const IrLoop *loop, IrValue value);
uint32_t poly_term_level(const IrLoop *loop, const PolyTerm *term);

/* What the polynomial gains in each iteration of a normalized loop, if that is always the same. */
bool poly_step(PolyCache *cache, const IrLoop *loop, const Poly *poly, Poly *step);
bool poly_constant_step(PolyCache *cache, const IrLoop *loop, IrValue value, int32_t *step);

/* Its value in the first iteration, for a polynomial that has a step. */
bool poly_start(PolyCache *cache, const IrLoop *loop, const Poly *poly, Poly *start);

/* The term's one atom that changes in the loop; NULL if there are none or several. */
IrValue poly_changing_atom(const IrLoop *loop, const PolyTerm *term);

/* Computes it so that what changes least often comes first and can be hoisted. */
IrValue poly_build(IrBuilder *b, const Poly *poly);

#endif
