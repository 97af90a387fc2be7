/* Makes one load of up to 16 words that all lanes share, each word in a lane of its own. A TMU takes as long
 * over one address as over 16, and a broadcast is one instruction.
 *
 * Needs and leaves: only word loads that the TMU may serve.
 */
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "normalize/loads.h"
#include "normalize/passes.h"

enum { FEWEST_PACKED = 3, FEWEST_PACKED_IN_INNER_LOOP = 2, LOOK_AHEAD = 2000 };

typedef struct {
    IrInstr *loads[IR_LANES];
    Poly offsets[IR_LANES];
    uint32_t count;
} Pack;

/* The offsets are put into lanes outside the loop, so they must not change in it. */
static void try_to_add(Pack *pack, PolyCache *polys, IrInstr *load)
{
    const IrLoop *loop = load->block->loop;
    Poly *offset = &pack->offsets[pack->count];
    *offset = *poly_of(polys, load->src[0]);
    pack->loads[pack->count] = load;
    if (!poly_add(offset, poly_of(polys, pack->loads[0]->src[0]), UINT32_MAX) ||
        (load->access.space == IR_LOCAL) != (pack->loads[0]->access.space == IR_LOCAL))
        return;
    for (uint32_t i = 0; i < offset->count; i++)
        if (poly_term_level(loop, &offset->terms[i]) == loop->depth)
            return;
    pack->count++;
}

static void replace_loads(IrFunction *fn, const Pack *pack)
{
    IrInstr *first = pack->loads[0];
    IrBuilder b = ir_before(fn, ir_preheader(first->block->loop)->last);
    IrValue lane = ir_leaf(&b, IR_LANE, 0), offsets = ir_const(fn, 0);
    for (uint32_t i = 1; i < pack->count; i++) {
        IrValue offset = poly_build(&b, &pack->offsets[i]);
        offsets = ir_select(&b, ir_opi(&b, IR_EQ, lane, i), offset, offsets);
    }
    b = ir_before(fn, first);
    IrValue packed = ir_load(&b, first->access, ir_op2(&b, IR_ADD, first->src[0], offsets));
    for (uint32_t i = 0; i < pack->count; i++) {
        b = ir_before(fn, pack->loads[i]);
        IrValue word = ir_opi(&b, IR_BROADCAST, packed, i);
        word->bound = pack->loads[i]->bound;
        ir_replace(pack->loads[i], word);
    }
}

void pack_loads(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_normalize_loops(fn);
    ir_find_shapes(fn);
    PolyCache polys = {0};
    Pack *pack = ARENA_NEW(&polys.arena, Pack, 1);
    IR_EACH_BLOCK (block, fn) {
        for (IrInstr *instr = block->first; instr && block->loop; instr = instr->next) {
            if (!load_is_shared(instr))
                continue;
            pack->count = 0;
            IrInstr *other = instr;
            for (int i = 0; other && i < LOOK_AHEAD && pack->count < IR_LANES && !load_must_follow(other);
                 i++) {
                if (load_is_shared(other))
                    try_to_add(pack, &polys, other);
                other = other->next;
            }
            if (pack->count >= (block->loop->parent ? FEWEST_PACKED_IN_INNER_LOOP : FEWEST_PACKED)) {
                replace_loads(fn, pack);
                instr = instr->replacement;
            }
        }
    }
    arena_free(&polys.arena);
    ir_clean_up(fn);
}
