/* Makes one transfer of up to four contiguous stores that follow each other at an even distance, such as
 * those of a QPU's vectors or of a tile's rows. A further row costs 14 clocks, and a transfer 36.
 *
 * Needs: masked code.  Leaves: the same; the old stores remain for vectors that are not full.
 */
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "ir/shape.h"
#include "normalize/dma.h"
#include "normalize/passes.h"

enum { ROW_BYTES = 4 * IR_LANES, MOST_STACKS = 256 };

typedef struct {
    IrInstr *stores[ROUTINE_MOST_WORDS];
    uint32_t count;
    Poly pitch;
} Stack;

static bool is_row(const IrInstr *instr, IrShapes shapes)
{
    return instr->op == IR_STORE && !instr->access.elements && !instr->access.is_volatile &&
           ir_stride(shapes, instr->src[0]) == instr->access.bytes;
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

static bool try_to_add(Stack *stack, PolyCache *polys, IrInstr *store)
{
    const IrInstr *last = stack->stores[stack->count - 1];
    Poly pitch = *poly_of(polys, store->src[0]);
    if (stack->count == (last->access.bytes == 2 ? 2 : ROUTINE_MOST_WORDS) ||
        store->access.bytes != last->access.bytes || store->access.space != last->access.space ||
        store->access.objects != last->access.objects ||
        !poly_add(&pitch, poly_of(polys, last->src[0]), UINT32_MAX) ||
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
    DmaShape shape = bytes == 4 ? (DmaShape){stack->count, IR_LANES, 4, false}
                                : (DmaShape){1, stack->count * IR_LANES, bytes, false};
    IrValue gap = ir_opi(&b, IR_SUB, pitch, bytes * IR_LANES), values[ROUTINE_MOST_WORDS];
    IrValue is_regular = ir_opi(&b, IR_ULT, gap, DMA_LARGEST_GAP + 1);
    for (uint32_t i = 0; i < stack->count; i++) {
        is_regular = ir_op2(&b, IR_BAND, is_regular, ir_mask_of(stack->stores[i]));
        values[i] = stack->stores[i]->src[1];
    }
    IrIf branch = dma_keep_for_irregular(&b, ir_op1(&b, IR_BNOT, is_regular), stack->stores, stack->count);
    dma_stage(&b, values, stack->count, bytes);
    dma_store(&b, shape, gap, stack->stores[0]->src[0]);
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
            if (open.count && is_row(instr, shapes) && try_to_add(&open, &polys, instr))
                continue;
            if (open.count > 1 && stacks.count < MOST_STACKS) {
                IrBuilder b = ir_before(fn, open.stores[open.count - 1]);
                IrValue pitch = poly_build(&b, &open.pitch);
                VEC_PUSH(&polys.arena, stacks, open);
                VEC_PUSH(&polys.arena, pitches, pitch);
            }
            open.stores[0] = instr;
            open.count = is_row(instr, shapes);
        }
    }
    for (uint32_t i = stacks.count; i--;)
        rewrite(fn, &stacks.items[i], pitches.items[i]);
    if (stacks.count)
        ir_clean_up(fn);
    arena_free(&polys.arena);
}
