/* Rebuilds addresses so that most cost one addition: what a loop does not change is summed outside it,
 * products of counters become pointers that step, and similar addresses start from each other.
 *
 * Needs: masked code.  Leaves: the same, with the old arithmetic gone where nothing else uses it.
 */
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "ir/shape.h"
#include "ir/simplify.h"
#include "normalize/passes.h"

enum {
    REMEMBERED = 48,     /* addresses that a later one may start from */
    MOST_POINTERS = 10,  /* new ones in a loop */
    MOST_FROM_FIRST = 4, /* each needs its distance in a register; later ones chain, and share distances */
};

typedef struct {
    Poly poly;
    Poly kind; /* its terms that differ by lane or by iteration: within a kind, distances are cheap */
    IrValue value;
    const IrLoop *loop;
} Known;

typedef struct {
    IrFunction *fn;
    PolyCache polys;
    IrShapes shapes;
    Known *known; /* a ring */
    uint32_t known_count;
    uint32_t *pointers; /* by the index of a loop's header */
} Regrouping;

static IrValue build(Regrouping *r, IrBuilder *b, const Poly *poly);

static const IrLoop *loop_where_it_changes(const IrLoop *loop, const Poly *poly)
{
    uint32_t level = 0;
    for (uint32_t i = 0; i < poly->count; i++)
        if (poly_term_level(loop, &poly->terms[i]) > level)
            level = poly_term_level(loop, &poly->terms[i]);
    while (loop && loop->depth > level)
        loop = loop->parent;
    return loop;
}

static Poly kind_of(const Regrouping *r, const IrLoop *loop, const Poly *poly)
{
    Poly kind = {0};
    for (uint32_t i = 0; i < poly->count; i++) {
        const PolyTerm *term = &poly->terms[i];
        bool matters = loop && poly_term_level(loop, term) == loop->depth;
        for (int j = 0; j < POLY_DEGREE && term->atoms[j]; j++)
            matters |= ir_stride(r->shapes, term->atoms[j]) != 0;
        if (matters)
            poly_add_term(&kind, *term);
    }
    return kind;
}

static IrValue offset_from(IrBuilder *b, const Known *known, const Poly *poly)
{
    Poly distance = *poly;
    if (!poly_add(&distance, &known->poly, UINT32_MAX))
        return NULL;
    return ir_op2(b, IR_ADD, known->value, poly_build(b, &distance));
}

/* Sets `is_new` unless the result is a constant away from a known address. */
static IrValue from_known(Regrouping *r, IrBuilder *b, const Known *wanted, bool *is_new)
{
    const Known *first = NULL, *last = NULL;
    uint32_t siblings = 0, distance;
    for (uint32_t i = r->known_count > REMEMBERED ? r->known_count - REMEMBERED : 0; i < r->known_count;
         i++) {
        const Known *known = &r->known[i % REMEMBERED];
        const IrBlock *home = known->value->block;
        if (known->loop != wanted->loop || !home || !ir_dominates(home, b->block) ||
            !poly_equal(&known->kind, &wanted->kind))
            continue;
        if (poly_constant_difference(&wanted->poly, &known->poly, &distance)) {
            *is_new = false;
            return ir_opi(b, IR_ADD, known->value, distance);
        }
        first = first ? first : known;
        last = known;
        siblings++;
    }
    *is_new = true;
    if (!first || !wanted->kind.count)
        return NULL;
    return offset_from(b, siblings < MOST_FROM_FIRST ? first : last, &wanted->poly);
}

/* Whether all that changes is one counter as it stands, which is then as good as a new pointer. */
static bool is_plain_counter(const IrLoop *loop, const Poly *poly)
{
    uint32_t work = 0;
    for (const PolyTerm *term = poly->terms; term < poly->terms + poly->count; term++)
        if (poly_changing_atom(loop, term))
            work += term->coefficient == 1 && !term->atoms[1] ? 1 : 2;
    return work == 1;
}

/* A phi that steps through the values of `poly`, or NULL. */
static IrValue new_pointer(Regrouping *r, const IrLoop *loop, const Poly *poly)
{
    Poly step, start;
    if (r->pointers[loop->header->index] == MOST_POINTERS || is_plain_counter(loop, poly) ||
        !poly_step(&r->polys, loop, poly, &step) || !poly_start(&r->polys, loop, poly, &start))
        return NULL;
    r->pointers[loop->header->index]++;
    IrBuilder outside = ir_before(r->fn, ir_preheader(loop)->last),
              latch = ir_before(r->fn, ir_latch(loop)->last);
    IrValue first = build(r, &outside, &start), stride = poly_build(&outside, &step);
    IrInstr *pointer = ir_new_phi(r->fn, loop->header, IR_WORD);
    pointer->src[0] = first;
    pointer->src[1] = ir_op2(&latch, IR_ADD, pointer, stride);
    return pointer;
}

static IrValue build(Regrouping *r, IrBuilder *b, const Poly *poly)
{
    Known wanted = {.poly = *poly, .loop = loop_where_it_changes(b->block->loop, poly)};
    wanted.kind = kind_of(r, wanted.loop, poly);
    bool is_new;
    wanted.value = from_known(r, b, &wanted, &is_new);
    if (!wanted.value && wanted.loop)
        wanted.value = new_pointer(r, wanted.loop, poly);
    if (!wanted.value)
        wanted.value = poly_build(b, poly);
    if (is_new)
        r->known[r->known_count++ % REMEMBERED] = wanted;
    return wanted.value;
}

/* The value in one lane, if it depends on nothing else. */
static bool value_in_lane(IrValue value, uint32_t lane, int depth, uint32_t *result)
{
    uint32_t x, y;
    *result = value->op == IR_LANE ? lane : value->imm;
    if (value->op == IR_LANE || value->op == IR_CONST)
        return true;
    return depth && ir_is(value, IR_PURE) && value->src_count == 2 &&
           value_in_lane(value->src[0], lane, depth - 1, &x) &&
           value_in_lane(value->src[1], lane, depth - 1, &y) && ir_fold(value->op, x, y, result);
}

/* A tile indexed by [lane / 8][lane % 8] is contiguous after all. */
static void rejoin_lane(IrBuilder *b, Poly *address)
{
    enum { LOOK_DEPTH = 3 };
    Poly parts = {0};
    uint32_t sum[IR_LANES] = {0}, part;
    for (const PolyTerm *term = address->terms; term < address->terms + address->count; term++) {
        if (!term->atoms[0] || term->atoms[1] || !value_in_lane(term->atoms[0], 0, LOOK_DEPTH, &part))
            continue;
        poly_add_term(&parts, *term);
        for (uint32_t lane = 0; lane < IR_LANES; lane++)
            if (value_in_lane(term->atoms[0], lane, LOOK_DEPTH, &part))
                sum[lane] += term->coefficient * part;
    }
    for (uint32_t lane = 0; lane < IR_LANES; lane++)
        if (parts.count < 2 || sum[lane] != lane * sum[1])
            return;
    poly_add(address, &parts, UINT32_MAX);
    poly_add_term(address, (PolyTerm){sum[1], {ir_entry_leaf(b->fn, IR_LANE, 0)}});
}

static IrValue regroup(IrBuilder *b, IrInstr *instr, void *context)
{
    Regrouping *r = context;
    if (ir_is(instr, IR_MEMORY)) {
        Poly address = *poly_of(&r->polys, instr->src[0]);
        rejoin_lane(b, &address);
        instr->src[0] = build(r, b, &address);
    }
    return NULL;
}

void regroup_addresses(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_hoist_invariants(fn);
    Regrouping r = {.fn = fn, .shapes = ir_find_shapes(fn)};
    r.known = ARENA_NEW(&r.polys.arena, Known, REMEMBERED);
    r.pointers = ARENA_NEW(&r.polys.arena, uint32_t, fn->blocks.count);
    ir_rewrite_each(fn, regroup, &r);
    arena_free(&r.polys.arena);
    ir_clean_up(fn);
}
