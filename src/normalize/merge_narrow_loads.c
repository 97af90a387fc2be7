/* Loads a run of bytes or halves as the words that hold it. In a loop that goes on where the run ends, the
 * last word is also the next iteration's first, so a walk along a row of bytes becomes one along words.
 *
 * Needs and leaves: one work-item's code, with stale loads marked.
 */
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "normalize/loads.h"
#include "normalize/passes.h"

enum { FEWEST_LOADS = 4, MOST_BYTES = 64 };

static bool is_narrow(const IrInstr *instr)
{
    return instr->op == IR_LOAD && instr->access.bytes < 4 && !instr->access.coherent &&
           (instr->access.space == IR_GLOBAL || instr->access.space == IR_CONSTANT);
}

/* The TMU ignores the low bits of the address. */
static IrValue load_word(IrBuilder *b, const IrInstr *model, IrValue address)
{
    IrAccess access = model->access;
    access.bytes = 4;
    access.unaligned = true;
    return ir_load(b, access, address);
}

/* The four bytes from `shift` bits into `low` on. */
static IrValue funnel(IrBuilder *b, IrValue low, IrValue high, IrValue shift)
{
    IrValue upper = ir_op2(b, IR_SHL, ir_const(b->fn, UINT32_MAX), shift);
    IrValue kept = ir_op2(b, IR_AND, low, upper);
    kept = ir_op2(b, IR_OR, kept, ir_op2(b, IR_AND, high, ir_op1(b, IR_NOT, upper)));
    return ir_op2(b, IR_ROR, kept, shift);
}

static void merge(IrFunction *fn, PolyCache *polys, IrInstr *const *run, uint32_t count)
{
    IrInstr *first = run[0];
    const IrLoop *loop = first->block->loop;
    uint32_t bytes = first->access.bytes, per_word = 4 / bytes;
    IrBuilder b = ir_before(fn, first);
    IrValue address = first->src[0], low, carried = NULL, word = NULL;
    int32_t step;
    Poly start;
    if (loop && loop->header == first->block && poly_constant_step(polys, loop, address, &step) &&
        (uint32_t)step == count * bytes && step % 4 == 0 &&
        poly_start(polys, loop, poly_of(polys, address), &start)) {
        IrBuilder outside = ir_before(fn, ir_preheader(loop)->last);
        address = poly_build(&outside, &start);
        low = carried = ir_new_phi(fn, loop->header, IR_WORD);
        carried->src[0] = load_word(&outside, first, address);
    } else {
        low = load_word(&b, first, address);
    }
    IrValue shift = ir_opi(&b, IR_SHL, address, 3), values[MOST_BYTES];
    for (uint32_t i = 0; i < count; i++) {
        if (i % per_word == 0) {
            IrValue high = load_word(&b, first, ir_opi(&b, IR_ADD, first->src[0], i * bytes + 4));
            word = funnel(&b, low, high, shift);
            low = high;
        }
        values[i] =
            ir_opi(&b, IR_AND, ir_opi(&b, IR_SHR, word, 8 * bytes * (i % per_word)), (1U << 8 * bytes) - 1);
    }
    if (carried)
        carried->src[1] = low;
    for (uint32_t i = 0; i < count; i++)
        ir_replace(run[i], values[i]);
}

void merge_narrow_loads(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_normalize_loops(fn);
    PolyCache polys = {0};
    IR_EACH_BLOCK (block, fn) {
        for (IrInstr *instr = block->first, *previous = NULL; instr;
             instr = previous ? previous->next : block->first) {
            IrInstr *run[MOST_BYTES];
            uint32_t count = is_narrow(instr) ? load_find_run(run, MOST_BYTES / instr->access.bytes, &polys,
                                                              instr, is_narrow)
                                              : 0;
            if (count >= FEWEST_LOADS)
                merge(fn, &polys, run, count);
            else
                previous = instr;
        }
    }
    arena_free(&polys.arena);
    ir_resolve(fn);
}
