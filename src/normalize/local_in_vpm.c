/* Keeps local memory in the VPM, if the variant asks for it and every access is a word that is contiguous
 * across the lanes or the same for all. The VPM has no address by lane and no write mask, so an unaligned
 * vector is cut from two rows, and a partial write reads its row first.
 *
 * Needs: masked code.  Leaves: no local accesses if it sets `local_place`.
 */
#include "ir/cfg.h"
#include "ir/flow.h"
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "ir/range.h"
#include "ir/shape.h"
#include "normalize/dma.h"
#include "normalize/local_liveness.h"
#include "normalize/passes.h"
#include "normalize/rounds.h"
#include "normalize/shuffle.h"

enum { ROW_SHIFT = 6, ROW_BYTES = 1 << ROW_SHIFT };

typedef struct {
    IrInstr *instr;
    Poly origin; /* lane 0's offset in the group's memory */
    bool is_contiguous, is_aligned;
} VpmAccess;

static bool describe(VpmAccess *access, PolyCache *polys, IrShapes shapes, IrValue lane)
{
    const IrInstr *instr = access->instr;
    int32_t stride = ir_stride(shapes, instr->src[0]);
    access->origin = *poly_of(polys, instr->src[0]);
    access->is_contiguous = stride == 4;
    if (instr->op == IR_ATOMIC || instr->access.is_volatile || ir_access_bytes(instr->access) != 4 ||
        instr->access.elements || (stride && stride != 4) ||
        !poly_add_term(&access->origin, (PolyTerm){-(uint32_t)stride, {lane}}) ||
        !poly_add_term(&access->origin, (PolyTerm){.coefficient = -(uint32_t)VARIANT_POINTER_BIAS}))
        return false;
    access->is_aligned = access->is_contiguous && poly_low_zeros(&access->origin) >= ROW_SHIFT;
    return true;
}

/* Whether no two members of a team ever write one row: every store goes to the item's own element of an
 * array that is always the same one. */
static bool rows_have_owners(const VpmAccess *accesses, uint32_t count, uint32_t vectors)
{
    for (const VpmAccess *store = accesses; store < accesses + count; store++) {
        bool has_member = false;
        if (store->instr->op != IR_STORE)
            continue;
        for (const PolyTerm *term = store->origin.terms; term < store->origin.terms + store->origin.count;
             term++) {
            IrValue atom = term->atoms[0];
            if (atom && (atom->op != IR_INPUT || term->atoms[1]))
                return false;
            has_member |= atom && atom->imm == VARIANT_INPUT(INPUT_MEMBER, 0) &&
                          term->coefficient == vectors * ROW_BYTES;
        }
        for (const VpmAccess *other = accesses; other < store; other++) {
            uint32_t apart;
            if (other->instr->op == IR_STORE && other->instr->access.objects & store->instr->access.objects &&
                (!poly_constant_difference(&store->origin, &other->origin, &apart) ||
                 min_u32(apart, -apart) >= vectors * ROW_BYTES))
                return false;
        }
        if (!has_member || !store->is_aligned)
            return false;
    }
    return true;
}

/* The row that holds lane 0's word, the next one, and that word's place. Idle lanes may lie outside the
 * group's memory, and the rows are kept out of anyone's staging. */
typedef struct {
    IrValue rows[2], place;
} Position;

static Position locate(IrBuilder *b, const VpmAccess *access)
{
    IrValue offset = poly_build(b, &access->origin), first = ir_input(b, INPUT_LOCAL_START, 0);
    Position at = {.place = ir_opi(b, IR_AND, ir_opi(b, IR_SHR, offset, 2), IR_LANES - 1)};
    at.rows[0] = ir_op2(b, IR_ADD, first, ir_opi(b, IR_ASR, offset, ROW_SHIFT));
    if (access->is_contiguous && !access->is_aligned) {
        at.rows[1] = ir_opi(b, IR_MIN, ir_opi(b, IR_ADD, at.rows[0], 1), VARIANT_ALL_VPM_ROWS - 1);
        at.rows[0] = ir_op2(b, IR_MAX, at.rows[0], first);
    }
    return at;
}

static IrValue load(IrBuilder *b, const VpmAccess *access)
{
    Position at = locate(b, access);
    IrValue row = vpm_read_row(b, at.rows[0]);
    if (!access->is_contiguous)
        return ir_op2(b, IR_BROADCAST, row, at.place);
    if (access->is_aligned)
        return row;
    IrValue next = vpm_read_row(b, at.rows[1]);
    IrValue both = ir_select(b, ir_op2(b, IR_ULT, ir_leaf(b, IR_LANE, 0), at.place), next, row);
    return ir_op2(b, IR_ROTATE, both, ir_op2(b, IR_SUB, ir_const(b->fn, 0), at.place));
}

static void blend_into_row(IrBuilder *b, IrValue row, IrValue mask, IrValue value)
{
    vpm_write_row(b, row, ir_is_const(mask, 1) ? value : ir_select(b, mask, value, vpm_read_row(b, row)));
}

static void store(IrBuilder *b, const VpmAccess *access, bool rows_are_shared)
{
    Position at = locate(b, access);
    IrValue mask = ir_mask_of(access->instr), value = access->instr->src[1], lane = ir_leaf(b, IR_LANE, 0);
    IrValue spills_over = NULL;
    if (!access->is_contiguous) {
        value = value->uniform ? value : shuffle_from_active_lane(b, mask, value);
        mask = ir_op2(b, IR_EQ, lane, at.place);
    } else if (!access->is_aligned) {
        value = ir_op2(b, IR_ROTATE, value, at.place);
        IrValue bits = ir_select(b, mask, ir_const(b->fn, 1), ir_const(b->fn, 0));
        mask = ir_opi(b, IR_EQ, ir_op2(b, IR_ROTATE, bits, at.place), 1);
        IrValue wraps = ir_op2(b, IR_ULT, lane, at.place);
        spills_over = ir_op2(b, IR_BAND, mask, wraps);
        mask = ir_op2(b, IR_BAND, mask, ir_op1(b, IR_BNOT, wraps));
    }
    if (rows_are_shared)
        ir_leaf(b, IR_LOCK, 0);
    blend_into_row(b, at.rows[0], mask, value);
    if (spills_over) {
        IrIf any = ir_if(b, IR_BRANCH_ANY, spills_over, false);
        blend_into_row(b, at.rows[1], spills_over, value);
        ir_end_if(b, &any);
    }
    if (rows_are_shared) {
        vpm_drain(b);
        ir_leaf(b, IR_UNLOCK, 0);
    }
}

static void rewrite(IrFunction *fn, const VpmAccess *access, bool rows_are_shared)
{
    IrInstr *instr = access->instr;
    IrBuilder b = ir_before(fn, instr);
    ir_set(&b, instr->id, ir_undef(fn, IR_WORD));
    IrIf guard = if_any_active(&b, instr);
    if (instr->op == IR_LOAD)
        ir_set(&b, instr->id, load(&b, access));
    else
        store(&b, access, rows_are_shared);
    ir_end_if(&b, &guard);
    ir_replace(instr, ir_get(&b, instr->id, IR_WORD));
}

void local_in_vpm(IrFunction *fn, Lowering *lowering)
{
    enum { MOST_ACCESSES = 256 };
    VariantRules *rules = &lowering->rules;
    if (!lowering->tries_vpm)
        return;
    ir_hoist_invariants(fn);
    IrValue lane = ir_entry_leaf(fn, IR_LANE, 0);
    IrShapes shapes = ir_find_shapes(fn);
    IrInstrs found = ir_collect_backward(fn, is_local_access);
    PolyCache polys = {0};
    VpmAccess *accesses = ARENA_NEW(&polys.arena, VpmAccess, min_u32(found.count, MOST_ACCESSES));
    bool fits = found.count && found.count <= MOST_ACCESSES &&
                lowering->kernel->local_bytes <= VARIANT_ALL_VPM_ROWS * ROW_BYTES / 2;
    for (uint32_t i = 0; fits && i < found.count; i++) {
        accesses[i].instr = found.items[i];
        fits = describe(&accesses[i], &polys, shapes, lane);
    }
    if (fits) {
        IrBuilder b = ir_before(fn, lane);
        bool rows_are_shared =
            !ir_is_const(team_size(&b, rules), 1) && !rows_have_owners(accesses, found.count, rules->vectors);
        rules->local_place = LOCAL_IN_VPM;
        for (uint32_t i = 0; i < found.count; i++)
            rewrite(fn, &accesses[i], rows_are_shared);
        ir_promote_variables(fn);
        ir_clean_up(fn);
    }
    arena_free(&polys.arena);
}
