/* Keeps one of a loop's counters that stay a constant apart, as those of a QPU's vectors do. The others cost
 * an addition either way, but then need no register, and their addresses are seen to be neighbours.
 *
 * Needs and leaves: masked code.
 */
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "normalize/passes.h"

enum { MOST_KEPT = 16 };

typedef struct {
    IrInstr *phi;
    Poly step;
} Counter;

static bool merge_in_loop(IrFunction *fn, PolyCache *polys, const IrLoop *loop)
{
    Counter kept[MOST_KEPT], next;
    uint32_t count = 0, apart;
    bool changed = false;
    IR_EACH_PHI (phi, loop->header) {
        next.phi = phi;
        if (phi->type != IR_WORD || !poly_step(polys, loop, poly_of(polys, phi), &next.step))
            continue;
        const Counter *twin = kept;
        while (twin < kept + count && !(poly_equal(&twin->step, &next.step) &&
                                        poly_values_apart(polys, twin->phi->src[0], phi->src[0], &apart)))
            twin++;
        if (twin < kept + count) {
            IrBuilder b = ir_before(fn, ir_after_phis(loop->header));
            IrValue sum = ir_opi(&b, IR_ADD, twin->phi, apart);
            sum->bound = apart ? phi->bound : sum->bound;
            ir_replace(phi, sum);
            changed = true;
        } else if (count < MOST_KEPT) {
            kept[count++] = next;
        }
    }
    return changed;
}

void merge_counters(IrFunction *fn, Lowering *lowering)
{
    if (lowering->rules.vectors == 1)
        return;
    ir_normalize_loops(fn);
    PolyCache polys = {0};
    bool changed = false;
    VEC_EACH (loop, fn->loops)
        changed |= merge_in_loop(fn, &polys, *loop);
    arena_free(&polys.arena);
    if (changed)
        ir_clean_up(fn);
}
