/* Memory holds only what was stored. If a store's address and mask stay the same throughout a group's run,
 * then running it again replaces all that it ever wrote, so each such store is like a variable. */
#include "normalize/local_liveness.h"

#include "ir/cfg.h"
#include "ir/polynomial.h"
#include "normalize/passes.h"

/* The last bit stands for all stores that are never known to be replaced. */
enum { MOST_PLACES = 63 };

typedef struct {
    const IrInstr *places[MOST_PLACES];
    uint64_t objects[MOST_PLACES + 1];
    uint32_t count;
    uint64_t *writes; /* by the id of a store */
    PolyCache polys;
} Places;

static bool is_same_place(Places *p, const IrInstr *a, const IrInstr *b)
{
    return ir_mask_of(a) == ir_mask_of(b) && ir_access_bytes(a->access) == ir_access_bytes(b->access) &&
           poly_equal(poly_of(&p->polys, a->src[0]), poly_of(&p->polys, b->src[0]));
}

static bool is_fixed(Places *p, const IrInstr *store)
{
    const Poly *address = poly_of(&p->polys, store->src[0]);
    for (const PolyTerm *term = address->terms; term < address->terms + address->count; term++)
        for (int i = 0; i < POLY_DEGREE && term->atoms[i]; i++)
            if (ir_loop_depth(term->atoms[i]->block) > 1)
                return false;
    return store->op == IR_STORE && ir_loop_depth(ir_mask_of(store)->block) <= 1;
}

static void add_store(Places *p, const IrInstr *store, bool has_rounds)
{
    uint32_t place = has_rounds && is_fixed(p, store) ? 0 : MOST_PLACES;
    while (place < p->count && !is_same_place(p, p->places[place], store))
        place++;
    if (place == p->count && place < MOST_PLACES)
        p->places[p->count++] = store;
    assert(place <= MOST_PLACES);
    p->objects[place] |= store->access.objects;
    p->writes[store->id] = 1ULL << place;
}

static uint64_t places_read_by(const Places *p, const IrInstr *load)
{
    uint64_t read = 0;
    for (uint32_t place = 0; place <= MOST_PLACES; place++)
        read |= (uint64_t) !!(p->objects[place] & load->access.objects) << place;
    return read;
}

/* For each block, the places that may have been stored to when it starts. */
static uint64_t *find_written(Places *p, const IrFunction *fn, const IrBlock *round)
{
    uint64_t *at_start = ARENA_NEW(&p->polys.arena, uint64_t, fn->blocks.count);
    for (bool changed = true; changed;) {
        changed = false;
        IR_EACH_BLOCK (block, fn) {
            uint64_t written = at_start[block->index];
            IR_EACH_INSTR (instr, block)
                written |= p->writes[instr->id];
            for (uint32_t i = 0; i < block->succ_count; i++) {
                uint64_t added = block->succ[i] == round ? 0 : written & ~at_start[block->succ[i]->index];
                at_start[block->succ[i]->index] |= added;
                changed |= added != 0;
            }
        }
    }
    return at_start;
}

const bool *find_live_local_memory(IrFunction *fn, const IrBlock *round)
{
    Places p = {0};
    bool *is_live = ARENA_NEW(fn->arena, bool, fn->value_count);
    uint64_t *at_start = ARENA_NEW(&p.polys.arena, uint64_t, fn->blocks.count);
    p.writes = ARENA_NEW(&p.polys.arena, uint64_t, fn->value_count);
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INSTR (instr, block)
            if (is_local_access(instr) && instr->op != IR_LOAD)
                add_store(&p, instr, round);
    const uint64_t *written_before = find_written(&p, fn, round);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t at = fn->blocks.count; at--;) {
            const IrBlock *block = fn->blocks.items[at];
            uint64_t live = 0, written = written_before[at];
            IR_EACH_INSTR (instr, block)
                written |= p.writes[instr->id];
            for (uint32_t i = 0; i < block->succ_count; i++)
                live |= block->succ[i] == round ? 0 : at_start[block->succ[i]->index];
            for (const IrInstr *instr = block->last; instr; instr = instr->prev) {
                live &= ~p.writes[instr->id] | 1ULL << MOST_PLACES;
                live |= is_local_access(instr) && instr->op != IR_STORE ? places_read_by(&p, instr) : 0;
                is_live[instr->id] = live & written;
            }
            changed |= live != at_start[at];
            at_start[at] = live;
        }
    }
    arena_free(&p.polys.arena);
    return is_live;
}
