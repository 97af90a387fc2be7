/* Sums atomics whose results are unused in registers, and applies the sums when the loop around them ends.
 * An atomic stops the whole GPU, while this is work that all QPUs do at once.
 *
 * A fixed address gets one sum in each lane. Otherwise a window of up to 256 words is kept, 16 to a register,
 * and the lanes' operands are rotated past it; lanes that fall outside it go the slow way.
 *
 * Needs and leaves: masked code, with local addresses still relative.
 */
#include "ir/cfg.h"
#include "ir/flow.h"
#include "ir/optimize.h"
#include "ir/range.h"
#include "ir/shape.h"
#include "ir/trips.h"
#include "normalize/atomics.h"
#include "normalize/passes.h"
#include "normalize/rounds.h"

enum { LARGEST_WINDOW = 16, MOST_REGISTERS = 20, MOST_SITES = 32 };
enum { STEPS_LEFT, INDEX, OPERAND, FIRST_TALLY, FIRST_SUM = FIRST_TALLY + LARGEST_WINDOW / 4 };

typedef struct {
    const IrInstr *model; /* one of its atomics */
    const IrLoop *loop;
    Poly base;
    IrValue address; /* of the base, before the loop */
    bool is_window;
    uint32_t first_variable, registers;
} Sums;

typedef struct {
    IrInstr *atomic;
    Sums *sums;
    IrValue offset; /* from the window's base */
} Site;

typedef struct {
    IrFunction *fn;
    bool disjoint;
    const uint32_t *uses;
    IrShapes shapes;
    PolyCache polys;
    Sums sums[MOST_REGISTERS];
    Site sites[MOST_SITES];
    uint32_t sum_count, site_count, registers;
} Gathering;

static bool could_tell(const Gathering *g, const IrInstr *atomic, const IrInstr *other)
{
    if (!ir_is(other, IR_MEMORY))
        return other->op == IR_BARRIER && atomic->access.space == IR_LOCAL;
    if (other->access.space != atomic->access.space ||
        (other->op == IR_ATOMIC && other->imm == atomic->imm && !g->uses[other->id]))
        return false;
    return other->access.objects & atomic->access.objects ||
           (atomic->access.space == IR_GLOBAL && !g->disjoint);
}

/* The outermost loop in which nothing can tell that the atomic has been put off. */
static const IrLoop *quiet_loop(const Gathering *g, const IrInstr *atomic)
{
    const IrLoop *found = NULL;
    for (const IrLoop *loop = atomic->block->loop; loop; found = loop, loop = loop->parent) {
        if (ir_latch(loop)->succ_count != 2 ||
            (atomic->access.space == IR_LOCAL && is_rounds_loop(g->fn, loop)))
            break;
        for (uint32_t at = loop->header->index; at < loop->end; at++)
            IR_EACH_INSTR (instr, g->fn->blocks.items[at])
                if (instr->id < g->shapes.count && could_tell(g, atomic, instr))
                    return found;
    }
    return found;
}

static Sums *find_sums(Gathering *g, const Sums *wanted)
{
    for (Sums *sums = g->sums; sums < g->sums + g->sum_count; sums++)
        if (sums->loop == wanted->loop && sums->model->imm == wanted->model->imm &&
            sums->model->access.space == wanted->model->access.space &&
            sums->is_window == wanted->is_window && poly_equal(&sums->base, &wanted->base))
            return sums;
    if (g->registers + wanted->registers > MOST_REGISTERS)
        return NULL;
    Sums *sums = &g->sums[g->sum_count++];
    *sums = *wanted;
    sums->first_variable = FIRST_SUM + g->registers;
    g->registers += sums->registers;
    IrBuilder b = ir_before(g->fn, ir_preheader(sums->loop)->last);
    sums->address = poly_build(&b, &sums->base);
    for (uint32_t i = 0; i < sums->registers; i++)
        ir_set(&b, sums->first_variable + i, atomic_identity(g->fn, (IrAtomic)sums->model->imm));
    return sums;
}

static void plan_site(Gathering *g, IrInstr *atomic)
{
    Sums wanted = {.model = atomic, .loop = quiet_loop(g, atomic), .registers = 1};
    if (!wanted.loop)
        return;
    const Poly *address = poly_of(&g->polys, atomic->src[0]);
    Poly offset = {0};
    for (const PolyTerm *term = address->terms; term < address->terms + address->count; term++) {
        bool changes = poly_term_level(wanted.loop, term) == wanted.loop->depth, is_uniform = true;
        for (int i = 0; i < POLY_DEGREE && term->atoms[i]; i++)
            is_uniform &= !ir_stride(g->shapes, term->atoms[i]);
        wanted.is_window |= changes;
        poly_add_term(changes || !is_uniform ? &offset : &wanted.base, *term);
    }
    Site site = {.atomic = atomic};
    if (!wanted.is_window) {
        wanted.base = *address;
    } else if (ir_stride(g->shapes, atomic->src[0]) != IR_NO_STRIDE || !wanted.base.count) {
        return;
    } else {
        IrBuilder b = ir_before(g->fn, atomic);
        site.offset = poly_build(&b, &offset);
        wanted.registers = min_u32(ir_upper_bound(site.offset) / (4 * IR_LANES) + 1, LARGEST_WINDOW);
    }
    site.sums = find_sums(g, &wanted);
    if (site.sums)
        g->sites[g->site_count++] = site;
}

static void add_to(IrBuilder *b, const Sums *sums, uint32_t which, IrValue truth, IrValue operand)
{
    IrValue old = ir_get(b, sums->first_variable + which, IR_WORD);
    IrValue sum = atomic_apply(b, (IrAtomic)sums->model->imm, old, operand, NULL);
    ir_set(b, sums->first_variable + which, ir_select(b, truth, sum, old));
}

/* Where every lane adds the same, hits are first counted in bytes, four registers' worth at once. */
static void tally(IrBuilder *b, IrValue place, uint32_t tallies)
{
    IrValue hit = ir_op2(b, IR_SHL, ir_const(b->fn, 1), ir_opi(b, IR_ROR, place, 1));
    IrValue which = ir_opi(b, IR_ROR, ir_opi(b, IR_AND, place, ~0x30U), 6);
    for (uint32_t i = 0; i < tallies; i++) {
        IrValue old = ir_get(b, FIRST_TALLY + i, IR_WORD), raised = ir_op2(b, IR_V8ADDS, old, hit);
        ir_set(b, FIRST_TALLY + i, ir_select(b, ir_opi(b, IR_EQ, which, i), raised, old));
    }
}

static void add_to_window(IrBuilder *b, const Site *site, IrValue mask, bool is_operand_uniform)
{
    enum { STEPS_PER_TRIP = 4 };
    const Sums *sums = site->sums;
    IrValue operand = site->atomic->src[1];
    bool counts = sums->model->imm == IR_ATOMIC_ADD && is_operand_uniform && sums->registers > 2;
    uint32_t tallies = counts ? (sums->registers + 3) / 4 : 0, steps = counts ? STEPS_PER_TRIP : 1;
    ir_set(b, INDEX, ir_select(b, mask, ir_opi(b, IR_SHR, site->offset, 2), ir_const(b->fn, UINT32_MAX)));
    ir_set(b, OPERAND, operand);
    for (uint32_t i = 0; i < tallies; i++)
        ir_set(b, FIRST_TALLY + i, ir_const(b->fn, 0));
    IrRepeat loop = ir_repeat(b, STEPS_LEFT, ir_const(b->fn, IR_LANES / steps));
    IrValue first = ir_get(b, INDEX, IR_WORD);
    if (!is_operand_uniform) {
        operand = ir_get(b, OPERAND, IR_WORD);
        ir_set(b, OPERAND, ir_opi(b, IR_ROTATE, operand, 1));
    }
    for (uint32_t step = 0; step < steps; step++) {
        /* The low four bits are zero in the lane that holds the word, and the rest name its register. */
        IrValue index = ir_opi(b, IR_ROTATE, first, step),
                place = ir_op2(b, IR_XOR, index, ir_leaf(b, IR_LANE, 0));
        if (counts)
            tally(b, place, tallies);
        for (uint32_t i = 0; !counts && i < sums->registers; i++)
            add_to(b, sums, i, ir_opi(b, IR_EQ, ir_opi(b, IR_ROR, place, 4), i), operand);
    }
    ir_set(b, INDEX, ir_opi(b, IR_ROTATE, first, steps));
    ir_end_repeat(b, loop);
    for (uint32_t i = 0; counts && i < sums->registers; i++) {
        IrValue hits = ir_opi(b, IR_SHR, ir_get(b, FIRST_TALLY + i / 4, IR_WORD), 8 * (i % 4));
        add_to(b, sums, i, ir_truth(b->fn, true), ir_op2(b, IR_IMUL, ir_opi(b, IR_AND, hits, 0xff), operand));
    }
}

static void emit_atomic(IrBuilder *b, const IrInstr *model, IrValue address, IrValue operand, IrValue mask)
{
    IrIf any = ir_if(b, IR_BRANCH_ANY, mask, false);
    IrInstr *atomic = IR_EMIT(b, IR_ATOMIC, model->imm, address, operand, ir_const(b->fn, 0), mask);
    atomic->access = model->access;
    atomic->access.some_active = true;
    ir_end_if(b, &any);
}

static void rewrite_site(Gathering *g, const Site *site)
{
    IrInstr *atomic = site->atomic;
    IrBuilder b = ir_before(g->fn, atomic);
    IrValue mask = ir_mask_of(atomic);
    if (site->sums->is_window) {
        IrValue fits = ir_opi(&b, IR_ULT, site->offset, 4 * IR_LANES * site->sums->registers);
        IrValue inside = ir_op2(&b, IR_BAND, mask, fits);
        IrIf any = ir_if(&b, IR_BRANCH_ANY, ir_is_const(fits, 1) ? fits : inside, false);
        add_to_window(&b, site, inside, !ir_stride(g->shapes, atomic->src[1]));
        ir_end_if(&b, &any);
        emit_atomic(&b, atomic, atomic->src[0], atomic->src[1],
                    ir_op2(&b, IR_BAND, mask, ir_op1(&b, IR_BNOT, fits)));
    } else {
        add_to(&b, site->sums, 0, mask, atomic->src[1]);
    }
    ir_remove(atomic);
}

/* One copy of the atomic serves the whole window, whose registers move down after each turn. */
static void apply_sums(IrFunction *fn, const Sums *sums, IrInstr *place)
{
    IrBuilder b = ir_before(fn, place);
    b.at = sums->model->at;
    IrValue address = sums->address;
    if (sums->is_window)
        address = ir_op2(&b, IR_ADD, address, ir_opi(&b, IR_SHL, ir_leaf(&b, IR_LANE, 0), 2));
    ir_set(&b, INDEX, address);
    IrRepeat loop = ir_repeat(&b, STEPS_LEFT, ir_const(fn, sums->registers));
    address = ir_get(&b, INDEX, IR_WORD);
    IrValue sum = ir_get(&b, sums->first_variable, IR_WORD);
    IrValue is_idle = ir_op2(&b, IR_EQ, sum, atomic_identity(fn, (IrAtomic)sums->model->imm));
    emit_atomic(&b, sums->model, address, sum, ir_op1(&b, IR_BNOT, is_idle));
    for (uint32_t i = 1; i < sums->registers; i++)
        ir_set(&b, sums->first_variable + i - 1, ir_get(&b, sums->first_variable + i, IR_WORD));
    ir_set(&b, INDEX, ir_opi(&b, IR_ADD, address, 4 * IR_LANES));
    ir_end_repeat(&b, loop);
}

void gather_atomics(IrFunction *fn, Lowering *lowering)
{
    IrInstrs atomics = ir_collect_op(fn, IR_ATOMIC);
    if (!atomics.count)
        return;
    ir_hoist_invariants(fn);
    Gathering *g = ARENA_NEW(fn->arena, Gathering, 1);
    g->fn = fn;
    g->disjoint = lowering->rules.disjoint;
    g->uses = ir_count_uses(fn);
    g->shapes = ir_find_shapes(fn);
    for (uint32_t i = 0; i < atomics.count && i < MOST_SITES; i++)
        if (!g->uses[atomics.items[i]->id] && atomic_identity(fn, (IrAtomic)atomics.items[i]->imm))
            plan_site(g, atomics.items[i]);
    IrInstr *places[MOST_REGISTERS];
    for (uint32_t i = 0; i < g->sum_count; i++)
        places[i] = ir_split_edge(fn, ir_latch(g->sums[i].loop), ir_after_latch(g->sums[i].loop))->last;
    for (uint32_t i = 0; i < g->site_count; i++)
        rewrite_site(g, &g->sites[i]);
    for (uint32_t i = 0; i < g->sum_count; i++)
        apply_sums(fn, &g->sums[i], places[i]);
    arena_free(&g->polys.arena);
    ir_promote_variables(fn);
    ir_clean_up(fn);
}
