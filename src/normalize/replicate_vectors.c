/* Makes a QPU run several vectors in lockstep, by giving each its own copy of the values that differ. That
 * fills both ALUs, hides latency, and lets 8 QPUs hold a group of 256 in registers. More than four vectors
 * take turns, four at a time, between the instructions that they share; else their temporaries would not fit.
 *
 * Needs: masked code.  Leaves: no IR_VECTOR, same control flow.
 */
#include "ir/builder.h"
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "normalize/loads.h"
#include "normalize/passes.h"

enum { BATCH = 4 };

typedef struct {
    uint32_t vectors;
    bool *differs;
    IrValue *copies; /* by value, then vector */
} Replication;

/* Where only the mask differs, one access or branch serves all the vectors. */
static uint32_t deciding_operands(const IrInstr *instr)
{
    return ir_is(instr, IR_MEMORY) || instr->op == IR_BRANCH_ANY || instr->op == IR_VOTE
               ? instr->src_count - 1
               : instr->src_count;
}

static void find_differences(IrFunction *fn, bool *differs)
{
    for (bool changed = true; changed;) {
        changed = false;
        IR_EACH_BLOCK (block, fn) {
            IR_EACH_INSTR (instr, block) {
                bool now = instr->op == IR_VECTOR || instr->op == IR_ATOMIC;
                for (uint32_t i = 0; i < deciding_operands(instr); i++)
                    now |= differs[instr->src[i]->id];
                changed |= now != differs[instr->id];
                differs[instr->id] = now;
            }
        }
    }
}

/* A load whose vectors lie side by side is near an active lane's word in all of them, so needs no mask. */
static void unmask_wide_loads(IrFunction *fn, const Replication *r)
{
    IrShapes shapes = ir_find_shapes(fn);
    PolyCache polys = {0};
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INSTR (load, block) {
            if (load->op != IR_LOAD || load->access.coherent || load->access.space == IR_LOCAL ||
                !r->differs[load->id] || !r->differs[ir_mask_of(load)->id] || ir_mask_of(load)->op == IR_PHI)
                continue;
            const Poly *address = poly_of(&polys, load->src[0]);
            uint32_t reach = LOAD_STRAY_BYTES / 2 / r->vectors;
            bool is_near =
                load->access.some_active && llabs(ir_stride(shapes, load->src[0])) <= reach / IR_LANES;
            for (const PolyTerm *term = address->terms; term < address->terms + address->count; term++)
                for (int i = 0; i < POLY_DEGREE && term->atoms[i]; i++)
                    is_near &=
                        !r->differs[term->atoms[i]->id] ||
                        (term->atoms[i]->op == IR_VECTOR && !term->atoms[1] && term->coefficient <= reach);
            if (is_near)
                load->src[1] = ir_truth(fn, true);
        }
    }
    arena_free(&polys.arena);
}

static IrValue *copies_of(const Replication *r, IrValue value)
{
    return &r->copies[(size_t)value->id * r->vectors];
}

static void make_copies(IrFunction *fn, const Replication *r, IrInstr *instr, uint32_t first, IrInstr *before)
{
    assert(instr->op != IR_BRANCH && "masking leaves only branches that all vectors agree on");
    for (uint32_t k = first; k < min_u32(first + BATCH, r->vectors); k++) {
        IrValue copy = copies_of(r, instr)[k] =
            instr->op == IR_VECTOR ? ir_const(fn, k) : ir_copy_instr(fn, instr);
        if (instr->op != IR_VECTOR)
            ir_insert(copy, before->block, before);
    }
}

/* Whether all the vectors must have come this far before any goes on. */
static bool gathers_vectors(const Replication *r, const IrInstr *instr)
{
    if (instr->op != IR_PHI && instr->prev && instr->prev->op == IR_PHI)
        return true;
    return !r->differs[instr->id] && (ir_is(instr, IR_EFFECT) || instr->access.coherent ||
                                      (instr->op == IR_LOAD && r->differs[ir_mask_of(instr)->id]));
}

static void replicate_block(IrFunction *fn, const Replication *r, IrBlock *block)
{
    IrInstrs stretch = {0};
    IR_EACH_INSTR (instr, block) {
        if (gathers_vectors(r, instr)) {
            for (uint32_t first = BATCH; first < r->vectors; first += BATCH)
                VEC_EACH (member, stretch)
                    make_copies(fn, r, *member, first, instr);
            stretch.count = 0;
        }
        if (r->differs[instr->id]) {
            make_copies(fn, r, instr, 0, instr);
            VEC_PUSH(fn->arena, stretch, instr);
        }
    }
}

static void connect_copies(const Replication *r, IrInstr *instr)
{
    for (uint32_t k = 0; k < r->vectors; k++) {
        IrInstr *copy = copies_of(r, instr)[k];
        for (uint32_t i = 0; i < instr->src_count; i++)
            if (r->differs[instr->src[i]->id])
                copy->src[i] = copies_of(r, instr->src[i])[k];
        if (ir_is(instr, IR_MEMORY) && r->differs[ir_mask_of(instr)->id])
            copy->access.some_active = false;
    }
    ir_remove(instr);
}

static void unite_masks(IrFunction *fn, const Replication *r, IrInstr *instr)
{
    IrBuilder b = ir_before(fn, instr);
    IrValue *mask = &instr->src[instr->src_count - 1], *parts = copies_of(r, *mask);
    *mask = parts[0];
    for (uint32_t k = 1; k < r->vectors; k++)
        *mask = IR_EMIT(&b, IR_BOR, 0, *mask, parts[k]);
}

void replicate_vectors(IrFunction *fn, Lowering *lowering)
{
    if (lowering->rules.vectors == 1)
        return;
    Arena scratch = {0};
    ir_truth(fn, true); /* so that the tables cover it */
    uint32_t originals = fn->value_count;
    Replication r = {lowering->rules.vectors, ARENA_NEW(&scratch, bool, originals), NULL};
    r.copies = ARENA_NEW(&scratch, IrValue, originals * r.vectors);
    find_differences(fn, r.differs);
    unmask_wide_loads(fn, &r);
    IR_EACH_BLOCK (block, fn)
        replicate_block(fn, &r, block);
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INSTR (instr, block) {
            if (instr->id < originals && r.differs[instr->id])
                connect_copies(&r, instr);
            else if (instr->id < originals && instr->src_count && r.differs[ir_mask_of(instr)->id])
                unite_masks(fn, &r, instr);
        }
    }
    arena_free(&scratch);
    ir_clean_up(fn);
}
