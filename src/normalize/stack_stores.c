/* Makes one transfer of up to four contiguous stores that follow each other at an even distance, such as
 * those of a QPU's vectors or of a tile's rows. A further row costs 14 clocks, and a transfer 36.
 *
 * In a group that is 8 wide, each vector holds two rows. The left halves then make one transfer, and the
 * right halves another.
 *
 * Needs: masked code.  Leaves: the same; the old stores remain for vectors that are not full.
 */
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "ir/shape.h"
#include "normalize/dma.h"
#include "normalize/passes.h"

enum { ROW_BYTES = 4 * IR_LANES, HALF = IR_LANES / 2, MOST_STACKS = 256 };

typedef struct {
    IrInstr *stores[ROUTINE_MOST_WORDS];
    uint32_t count;
    uint32_t width; /* lanes that are contiguous */
    Poly pitch;
} Stack;

static bool is_part_of_lane(IrValue atom, IrOp op, uint32_t constant)
{
    return atom->op == op && atom->src[0]->op == IR_LANE && ir_is_const(atom->src[1], constant);
}

static bool has_contiguous_halves(PolyCache *polys, IrShapes shapes, IrValue address)
{
    const Poly *poly = poly_of(polys, address);
    bool rises = false;
    for (const PolyTerm *term = poly->terms; term < poly->terms + poly->count; term++) {
        bool is_column = term->atoms[0] && !term->atoms[1] && term->coefficient == 4 &&
                         is_part_of_lane(term->atoms[0], IR_AND, HALF - 1);
        for (int i = 0; !is_column && i < POLY_DEGREE && term->atoms[i]; i++)
            if (ir_stride(shapes, term->atoms[i]) && !is_part_of_lane(term->atoms[i], IR_SHR, 3))
                return false;
        rises |= is_column;
    }
    return rises;
}

/* 0 unless it is a store that can be stacked. */
static uint32_t contiguous_lanes(const IrInstr *instr, PolyCache *polys, IrShapes shapes)
{
    if (instr->op != IR_STORE || instr->access.elements || instr->access.is_volatile)
        return 0;
    if (ir_stride(shapes, instr->src[0]) == instr->access.bytes)
        return IR_LANES;
    return instr->access.bytes == 4 && has_contiguous_halves(polys, shapes, instr->src[0]) ? HALF : 0;
}

static bool is_uniform(const Poly *poly, IrShapes shapes)
{
    for (const PolyTerm *term = poly->terms; term < poly->terms + poly->count; term++)
        for (int i = 0; i < POLY_DEGREE && term->atoms[i]; i++)
            if (ir_stride(shapes, term->atoms[i]))
                return false;
    return true;
}

/* Vectors of bytes or halves are joined only end to end, where they share a row. */
static bool is_likely_pitch(const Poly *pitch, uint32_t bytes)
{
    bool is_constant = pitch->count == 1 && !pitch->terms[0].atoms[0];
    if (bytes < 4)
        return is_constant && pitch->terms[0].coefficient == bytes * IR_LANES;
    if (is_constant)
        return pitch->terms[0].coefficient - ROW_BYTES <= DMA_LARGEST_GAP;
    for (uint32_t i = 0; i < pitch->count; i++)
        if ((int32_t)pitch->terms[i].coefficient < 0)
            return false;
    return pitch->count;
}

static bool try_to_add(Stack *stack, PolyCache *polys, IrShapes shapes, IrInstr *store)
{
    const IrInstr *last = stack->stores[stack->count - 1];
    Poly pitch = *poly_of(polys, store->src[0]);
    if (stack->count == (last->access.bytes == 2 ? 2 : ROUTINE_MOST_WORDS) ||
        store->access.bytes != last->access.bytes || store->access.space != last->access.space ||
        store->access.objects != last->access.objects ||
        !poly_add(&pitch, poly_of(polys, last->src[0]), UINT32_MAX) || !is_uniform(&pitch, shapes) ||
        !(stack->count == 1 ? is_likely_pitch(&pitch, store->access.bytes)
                            : poly_equal(&pitch, &stack->pitch)))
        return false;
    stack->pitch = pitch;
    stack->stores[stack->count++] = store;
    return true;
}

static void rewrite(IrFunction *fn, const Stack *stack, IrValue pitch)
{
    IrInstr *last = stack->stores[stack->count - 1];
    IrBuilder b = ir_before(fn, last->next);
    b.at = last->at;
    uint32_t bytes = last->access.bytes;
    DmaShape shape = bytes == 4 ? (DmaShape){stack->count, stack->width, .bytes = 4}
                                : (DmaShape){1, stack->count * IR_LANES, .bytes = bytes};
    IrValue gap = ir_opi(&b, IR_SUB, pitch, bytes * stack->width), values[ROUTINE_MOST_WORDS];
    IrValue is_regular = stack->count > 1 ? ir_opi(&b, IR_ULT, gap, DMA_LARGEST_GAP + 1) : ir_truth(fn, true);
    for (uint32_t i = 0; i < stack->count; i++) {
        is_regular = ir_op2(&b, IR_BAND, is_regular, ir_mask_of(stack->stores[i]));
        values[i] = stack->stores[i]->src[1];
    }
    IrIf branch = dma_keep_for_irregular(&b, ir_op1(&b, IR_BNOT, is_regular), stack->stores, stack->count);
    dma_stage(&b, values, stack->count, bytes);
    dma_store(&b, shape, gap, stack->stores[0]->src[0]);
    if (stack->width == HALF) {
        shape.first_lane = HALF;
        dma_store(&b, shape, gap, ir_opi(&b, IR_ROTATE, stack->stores[0]->src[0], HALF));
    }
    ir_end_if(&b, &branch);
}

void stack_stores(IrFunction *fn, Lowering *lowering)
{
    /* The VPM's rows are worth more as local memory. */
    if (lowering->rules.local_place == LOCAL_IN_VPM)
        return;
    ir_normalize_loops(fn);
    IrShapes shapes = ir_find_shapes(fn);
    PolyCache polys = {0};
    VEC(Stack) stacks = {0};
    VEC(IrValue) pitches = {0};
    IR_EACH_BLOCK (block, fn) {
        Stack open = {0};
        IR_EACH_INSTR (instr, block) {
            if (!ir_is(instr, IR_EFFECT) && !(instr->op == IR_LOAD && instr->access.coherent))
                continue;
            uint32_t width = contiguous_lanes(instr, &polys, shapes);
            if (width && width == open.width && try_to_add(&open, &polys, shapes, instr))
                continue;
            if ((open.count > 1 || open.width == HALF) && stacks.count < MOST_STACKS) {
                IrBuilder b = ir_before(fn, open.stores[open.count - 1]);
                IrValue pitch = poly_build(&b, &open.pitch);
                VEC_PUSH(&polys.arena, stacks, open);
                VEC_PUSH(&polys.arena, pitches, pitch);
            }
            open = (Stack){{instr}, width != 0, width, {0}};
        }
    }
    for (uint32_t i = stacks.count; i--;)
        rewrite(fn, &stacks.items[i], pitches.items[i]);
    if (stacks.count)
        ir_clean_up(fn);
    arena_free(&polys.arena);
}
