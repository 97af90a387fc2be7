/* Keeps local memory in the VPM, or in registers where one QPU holds the whole group. Neither has an address
 * for each lane, so every access must be a word that is the same for all lanes, contiguous across them, or
 * contiguous but for an exclusive or. An unaligned vector is cut from two rows, and a partial write blends
 * into its row.
 *
 * Needs: masked code.  Leaves: no local accesses, if the variant asks for this and they are all regular.
 */
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "ir/shape.h"
#include "normalize/dma.h"
#include "normalize/passes.h"
#include "normalize/rounds.h"
#include "normalize/shuffle.h"

enum { ROW_SHIFT = 6, ROW_BYTES = 1 << ROW_SHIFT, MOST_ACCESSES = 256, MOST_REGISTERS = 12 };

/* Variables: the rows that are in registers, then the result of each load. */
enum { FIRST_RESULT = MOST_REGISTERS };

typedef struct {
    IrInstr *instr;
    Poly origin;     /* the offset in the group's memory of lane 0's word, before any exclusive or */
    IrValue partner; /* if set, what the index is xor-ed with, */
    IrValue index;   /* and lane 0's index */
    bool is_contiguous, is_aligned;
} Access;

typedef struct {
    IrBuilder b;
    const Lowering *lowering;
    const Access *access;
    bool in_registers, rows_are_shared;
    uint32_t first_row, end_row; /* in registers: those that the access may touch */
} Rewrite;

static bool take_exclusive_or(Access *access, IrBuilder *b, PolyCache *polys, IrShapes shapes)
{
    for (uint32_t i = 0; i < access->origin.count; i++) {
        PolyTerm term = access->origin.terms[i];
        IrValue atom = term.atoms[0];
        if (!atom || term.atoms[1] || !ir_stride(shapes, atom))
            continue;
        Poly index;
        if (term.coefficient != 4 || access->partner ||
            !shuffle_find_exclusive_or(polys, shapes, atom, &index, &access->partner))
            return false;
        access->index = poly_build(b, &index);
        term.coefficient = -term.coefficient;
        poly_add_term(&access->origin, term);
        i--;
    }
    return access->partner && poly_low_zeros(&access->origin) >= ROW_SHIFT;
}

static bool describe(Access *access, IrFunction *fn, PolyCache *polys, IrShapes shapes, IrValue lane)
{
    IrInstr *instr = access->instr;
    int32_t stride = ir_stride(shapes, instr->src[0]);
    access->origin = *poly_of(polys, instr->src[0]);
    access->is_contiguous = stride;
    if (instr->op == IR_ATOMIC || instr->access.is_volatile || instr->access.bytes != 4 ||
        instr->access.elements ||
        !poly_add_term(&access->origin, (PolyTerm){.coefficient = -(uint32_t)VARIANT_POINTER_BIAS}))
        return false;
    IrBuilder b = ir_before(fn, instr);
    if (stride == IR_NO_STRIDE ? !take_exclusive_or(access, &b, polys, shapes)
                               : (stride && stride != 4) ||
                                     !poly_add_term(&access->origin, (PolyTerm){-(uint32_t)stride, {lane}}))
        return false;
    access->is_aligned = access->is_contiguous && poly_low_zeros(&access->origin) >= ROW_SHIFT;
    return true;
}

/* Whether no two members of a team ever write one row: every store goes to the item's own element of an
 * array that is always the same one. */
static bool rows_have_owners(const Access *accesses, uint32_t count, uint32_t vectors)
{
    for (const Access *store = accesses; store < accesses + count; store++) {
        bool has_member = false;
        if (store->instr->op != IR_STORE)
            continue;
        for (const PolyTerm *term = store->origin.terms; term < store->origin.terms + store->origin.count;
             term++) {
            IrValue atom = term->atoms[0];
            if (atom && (atom->op != IR_INPUT || term->atoms[1]))
                return false;
            has_member |= atom && ir_is_input(atom, INPUT_MEMBER) && term->coefficient == vectors * ROW_BYTES;
        }
        for (const Access *other = accesses; other < store; other++) {
            uint32_t apart;
            if (other->instr->op == IR_STORE && other->instr->access.objects & store->instr->access.objects &&
                (!poly_constant_difference(&store->origin, &other->origin, &apart) ||
                 min_u32(apart, -apart) >= vectors * ROW_BYTES))
                return false;
        }
        if (!has_member || !store->is_aligned || store->partner)
            return false;
    }
    return true;
}

/* The row that holds lane 0's word, the next one, and that word's place. */
typedef struct {
    IrValue rows[2], place;
} Position;

static Position locate(Rewrite *r)
{
    IrBuilder *b = &r->b;
    const Access *access = r->access;
    /* Whole rows are added last, so that a QPU's vectors share the rest. */
    Poly origin = access->origin;
    uint32_t constant = poly_take_constant(&origin);
    IrValue offset = ir_opi(b, IR_ADD, poly_build(b, &origin), constant % ROW_BYTES);
    Position at = {.place = access->is_aligned
                                ? ir_const(b->fn, 0)
                                : ir_opi(b, IR_AND, ir_opi(b, IR_SHR, offset, 2), IR_LANES - 1)};
    IrValue row = ir_opi(b, IR_ASR, offset, ROW_SHIFT);
    if (access->partner) {
        IrValue own = ir_opi(b, IR_ASR, access->index, 4);
        row = ir_op2(b, IR_ADD, row, ir_op2(b, IR_XOR, own, ir_opi(b, IR_ASR, access->partner, 4)));
    }
    IrValue first = r->in_registers ? ir_const(b->fn, 0) : ir_input(b, INPUT_LOCAL_START, 0);
    at.rows[0] = ir_opi(b, IR_ADD, ir_op2(b, IR_ADD, first, row), (uint32_t)((int32_t)constant >> ROW_SHIFT));
    at.rows[1] = ir_opi(b, IR_ADD, at.rows[0], 1);
    /* Idle lanes may lie outside the group's memory, and must not lead into anyone's staging rows. */
    if (!r->in_registers && access->is_contiguous && !access->is_aligned) {
        at.rows[1] = ir_opi(b, IR_MIN, at.rows[1], VARIANT_ALL_VPM_ROWS - 1);
        at.rows[0] = ir_op2(b, IR_MAX, at.rows[0], first);
    }
    return at;
}

static IrValue read_row(Rewrite *r, IrValue row)
{
    if (!r->in_registers)
        return vpm_read_row(&r->b, row);
    IrValue value = ir_undef(r->b.fn, IR_WORD);
    for (uint32_t i = r->first_row; i < r->end_row; i++) {
        IrValue is_here = ir_opi(&r->b, IR_EQ, row, i);
        value = ir_select(&r->b, is_here, ir_get(&r->b, i, IR_WORD), value);
    }
    return value;
}

static void blend_into_row(Rewrite *r, IrValue row, IrValue mask, IrValue value)
{
    IrBuilder *b = &r->b;
    if (!r->in_registers)
        vpm_write_row(b, row, ir_is_const(mask, 1) ? value : ir_select(b, mask, value, vpm_read_row(b, row)));
    for (uint32_t i = r->first_row; r->in_registers && i < r->end_row; i++) {
        IrValue is_here = ir_op2(b, IR_BAND, mask, ir_opi(b, IR_EQ, row, i));
        ir_set(b, i, ir_select(b, is_here, value, ir_get(b, i, IR_WORD)));
    }
}

static IrValue load(Rewrite *r)
{
    IrBuilder *b = &r->b;
    Position at = locate(r);
    IrValue row = read_row(r, at.rows[0]);
    if (!r->access->is_contiguous)
        return ir_op2(b, IR_BROADCAST, row, at.place);
    if (r->access->is_aligned)
        return r->access->partner ? shuffle_exclusive_or(b, row, r->access->partner) : row;
    IrValue next = read_row(r, at.rows[1]);
    IrValue both = ir_select(b, ir_op2(b, IR_ULT, ir_leaf(b, IR_LANE, 0), at.place), next, row);
    return ir_op2(b, IR_ROTATE, both, ir_op2(b, IR_SUB, ir_const(b->fn, 0), at.place));
}

static IrValue to_place(Rewrite *r, IrValue value, IrValue place)
{
    IrValue partner = r->access->partner;
    return partner ? shuffle_exclusive_or(&r->b, value, partner) : ir_op2(&r->b, IR_ROTATE, value, place);
}

static void store(Rewrite *r)
{
    IrBuilder *b = &r->b;
    const Access *access = r->access;
    Position at = locate(r);
    IrValue mask = ir_mask_of(access->instr), value = access->instr->src[1], lane = ir_leaf(b, IR_LANE, 0);
    if (!access->is_contiguous) {
        value = value->uniform ? value : shuffle_from_active_lane(b, mask, value);
        mask = ir_op2(b, IR_EQ, lane, at.place);
    } else if (!access->is_aligned || access->partner) {
        value = to_place(r, value, at.place);
        IrValue bits = ir_select(b, mask, ir_const(b->fn, 1), ir_const(b->fn, 0));
        mask = ir_opi(b, IR_EQ, to_place(r, bits, at.place), 1);
    }
    IrValue wraps = access->is_contiguous ? ir_op2(b, IR_ULT, lane, at.place) : ir_truth(b->fn, false);
    IrValue spills_over = ir_op2(b, IR_BAND, mask, wraps);
    if (r->rows_are_shared)
        ir_leaf(b, IR_LOCK, 0);
    blend_into_row(r, at.rows[0], ir_op2(b, IR_BAND, mask, ir_op1(b, IR_BNOT, wraps)), value);
    IrIf any = ir_if(b, IR_BRANCH_ANY, spills_over, false);
    blend_into_row(r, at.rows[1], spills_over, value);
    ir_end_if(b, &any);
    if (r->rows_are_shared) {
        vpm_drain(b);
        ir_leaf(b, IR_UNLOCK, 0);
    }
}

/* Static arrays come first, and then each argument has a row for every vector. */
static void find_rows(Rewrite *r, uint64_t objects)
{
    const BlobKernel *kernel = r->lowering->kernel;
    const VariantRules *rules = &r->lowering->rules;
    bool has_static = kernel->arg_count > 62 || objects >> kernel->arg_count;
    r->first_row = has_static ? 0 : UINT32_MAX;
    r->end_row = has_static ? local_register_row(kernel, rules, 0) : 0;
    for (uint32_t i = 0; i < kernel->arg_count; i++) {
        if (kernel->args[i].kind == BLOB_ARG_LOCAL && objects & ir_object_bit(i)) {
            r->first_row = min_u32(r->first_row, local_register_row(kernel, rules, i));
            r->end_row = local_register_row(kernel, rules, i + 1);
        }
    }
}

static void rewrite(Rewrite *r, const Access *access)
{
    IrInstr *instr = access->instr;
    IrBuilder *b = &r->b;
    *b = ir_before(b->fn, instr);
    r->access = access;
    find_rows(r, instr->access.objects);
    /* Registers can be read and blended whatever the mask, but a word for all lanes needs one to give it. */
    bool needs_guard = !instr->access.some_active && (!r->in_registers || access->partner ||
                                                      (instr->op == IR_STORE && !access->is_contiguous));
    IrIf guard = {0};
    ir_set(b, FIRST_RESULT + instr->id, ir_undef(b->fn, IR_WORD));
    if (needs_guard)
        guard = if_any_active(b, instr);
    if (instr->op == IR_LOAD)
        ir_set(b, FIRST_RESULT + instr->id, load(r));
    else
        store(r);
    if (needs_guard)
        ir_end_if(b, &guard);
    ir_replace(instr, ir_get(b, FIRST_RESULT + instr->id, IR_WORD));
}

static bool has_room(const Lowering *lowering)
{
    const BlobKernel *kernel = lowering->kernel;
    if (lowering->rules.local_place == LOCAL_IN_REGISTERS)
        return local_register_row(kernel, &lowering->rules, kernel->arg_count) <= MOST_REGISTERS;
    return kernel->local_bytes <= VARIANT_ALL_VPM_ROWS * ROW_BYTES / 2;
}

static void rewrite_all(IrFunction *fn, const Lowering *lowering, const Access *accesses, uint32_t count)
{
    const VariantRules *rules = &lowering->rules;
    IrInstr *rounds = rounds_counter(fn);
    Rewrite r = {ir_before(fn, (rounds ? ir_latch(rounds->block->loop) : fn->blocks.items[0])->last),
                 lowering, .in_registers = rules->local_place == LOCAL_IN_REGISTERS};
    r.rows_are_shared = variant_team_size(rules) != 1 && !rows_have_owners(accesses, count, rules->vectors);
    for (uint32_t row = 0; row < MOST_REGISTERS; row++)
        ir_set(&r.b, row, ir_undef(fn, IR_WORD));
    for (uint32_t i = 0; i < count; i++)
        rewrite(&r, &accesses[i]);
    ir_promote_variables(fn);
    ir_clean_up(fn);
}

void local_on_chip(IrFunction *fn, Lowering *lowering)
{
    VariantRules *rules = &lowering->rules;
    if (rules->local_place != LOCAL_IN_VPM && rules->local_place != LOCAL_IN_REGISTERS)
        return;
    ir_hoist_invariants(fn);
    IrValue lane = ir_entry_leaf(fn, IR_LANE, 0);
    IrShapes shapes = ir_find_shapes(fn);
    IrInstrs found = ir_collect_backward(fn, is_local_access);
    PolyCache polys = {0};
    Access *accesses = ARENA_NEW(&polys.arena, Access, min_u32(found.count, MOST_ACCESSES));
    bool fits = found.count && found.count <= MOST_ACCESSES && has_room(lowering);
    for (uint32_t i = 0; fits && i < found.count; i++) {
        accesses[i].instr = found.items[i];
        fits = describe(&accesses[i], fn, &polys, shapes, lane);
    }
    if (fits)
        rewrite_all(fn, lowering, accesses, found.count);
    /* Only the registers' variant has assumed anything so far. */
    lowering->is_abandoned = !fits && rules->local_place == LOCAL_IN_REGISTERS;
    rules->local_place = fits ? rules->local_place : LOCAL_IN_ONE_BLOCK;
    arena_free(&polys.arena);
}
