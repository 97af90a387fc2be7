/* Joins a work-item's stores to consecutive words: the store engine charges by the row far more than by the
 * byte, so four words a lane cost little more than one.
 *
 * Needs: one work-item's code, with stale loads marked.  Leaves: the same, with stores of several values.
 */
#include "ir/polynomial.h"
#include "normalize/passes.h"
#include "normalize/routines.h"

#include <string.h>

static bool is_mergeable(const IrInstr *instr)
{
    return instr->op == IR_STORE && instr->access.bytes == 4 && instr->access.space != IR_PRIVATE;
}

/* Replaces both by one store in the place of the later, if they are neighbours. */
static IrInstr *merge(IrFunction *fn, PolyCache *polys, IrInstr *earlier, IrInstr *later)
{
    uint32_t words = earlier->src_count - 2, distance;
    if (words == ROUTINE_MOST_WORDS || earlier->access.space != later->access.space ||
        !poly_constant_difference(poly_of(polys, later->src[0]), poly_of(polys, earlier->src[0]),
                                  &distance) ||
        (distance != 4 * words && distance != -4U))
        return later;
    const IrInstr *low = distance == -4U ? later : earlier, *high = low == later ? earlier : later;
    IrValue src[ROUTINE_MOST_WORDS + 2];
    memcpy(src, low->src, (low->src_count - 1) * sizeof(IrValue));
    memcpy(src + low->src_count - 1, high->src + 1, (high->src_count - 1) * sizeof(IrValue));
    IrBuilder b = ir_before(fn, later);
    IrInstr *merged = ir_emit(&b, IR_STORE, 0, words + 3, src);
    merged->access = later->access;
    merged->access.objects |= earlier->access.objects;
    ir_remove(earlier);
    ir_remove(later);
    return merged;
}

void merge_stores(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    PolyCache polys = {0};
    IR_EACH_BLOCK (block, fn) {
        IrInstr *open = NULL;
        IR_EACH_INSTR (instr, block) {
            if (is_mergeable(instr))
                open = open ? merge(fn, &polys, open, instr) : instr;
            else if (ir_is(instr, IR_EFFECT) || (instr->op == IR_LOAD && instr->access.coherent))
                open = NULL;
        }
    }
    arena_free(&polys.arena);
}
