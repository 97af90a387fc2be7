/* Joins a work-item's DMA accesses to consecutive elements. The engines charge by the row far more than by
 * the byte, so four words a lane cost little more than one.
 *
 * Needs: one work-item's code, with stale loads marked.  Leaves: the same, with wider accesses.
 */
#include "ir/polynomial.h"
#include "normalize/passes.h"
#include "normalize/routines.h"

#include <string.h>

enum { LOOK_AHEAD = 600 };

typedef struct {
    IrFunction *fn;
    PolyCache polys;
    bool disjoint;
} Merging;

/* Accesses to consecutive elements, lowest first. */
typedef struct {
    IrInstr *members[ROUTINE_MOST_WORDS];
    IrInstr *latest;
    uint32_t count;
} Run;

static bool is_mergeable(const IrInstr *instr, IrOp op)
{
    if (instr->op != op || instr->access.space == IR_PRIVATE || instr->access.elements)
        return false;
    return op == IR_STORE ||
           (instr->access.coherent && !instr->access.is_volatile && instr->access.bytes == 4);
}

static bool distance_between(Merging *m, const IrInstr *from, const IrInstr *to, int32_t *bytes)
{
    uint32_t difference;
    bool known = from->access.space == to->access.space &&
                 poly_values_apart(&m->polys, from->src[0], to->src[0], &difference);
    *bytes = known ? (int32_t)difference : 0;
    return known;
}

/* Whether `other` may touch any of the `bytes` that start `below` bytes under the address of `access`. */
static bool may_touch(Merging *m, const IrInstr *access, int32_t below, int32_t bytes, const IrInstr *other)
{
    int32_t distance;
    if (distance_between(m, access, other, &distance))
        return distance < bytes - below && distance + (int64_t)ir_access_bytes(other->access) > -below;
    if (access->access.space != other->access.space)
        return false;
    return access->access.objects & other->access.objects ||
           (access->access.space == IR_GLOBAL && !m->disjoint);
}

static bool try_to_extend(Merging *m, Run *run, IrInstr *next, bool may_grow_down)
{
    int32_t distance, bytes = run->members[0]->access.bytes;
    if (next->access.bytes != bytes || !distance_between(m, run->members[0], next, &distance))
        return false;
    if (distance == -bytes && may_grow_down) {
        memmove(run->members + 1, run->members, run->count * sizeof(IrInstr *));
        run->members[0] = next;
    } else if (distance == bytes * (int32_t)run->count) {
        run->members[run->count] = next;
    } else {
        return false;
    }
    run->count++;
    run->latest = next;
    return true;
}

static bool is_fence(const IrInstr *instr)
{
    return instr->op == IR_BARRIER || instr->op == IR_ATOMIC ||
           (ir_is(instr, IR_MEMORY) && instr->access.is_volatile);
}

/* Stores sink to the last of their run, past whatever does not touch the ones already in it. */
static void merge_stores(Merging *m, IrInstr *first)
{
    Run run = {{first}, first, 1};
    uint32_t bytes = first->access.bytes, most = bytes == 2 ? 2 : ROUTINE_MOST_WORDS;
    IrInstr *instr = first->next;
    for (int i = 0; instr && i < LOOK_AHEAD && run.count < most && !is_fence(instr);
         i++, instr = instr->next) {
        if (is_mergeable(instr, IR_STORE) && try_to_extend(m, &run, instr, true))
            continue;
        bool is_ordered = instr->op == IR_STORE || (instr->op == IR_LOAD && instr->access.coherent);
        if (is_ordered && may_touch(m, run.members[0], 0, (int32_t)(run.count * bytes), instr))
            break;
    }
    if (run.count == 1)
        return;
    IrBuilder b = ir_before(m->fn, run.latest);
    IrValue src[ROUTINE_MOST_WORDS + 2] = {run.members[0]->src[0]};
    uint32_t words = bytes == 4 ? run.count : 1;
    IrAccess access = first->access;
    /* Bytes and halves share one word. */
    for (uint32_t i = 0; i < run.count; i++) {
        IrValue value = ir_opi(&b, IR_AND, run.members[i]->src[1], UINT32_MAX >> (32 - 8 * bytes));
        if (bytes < 4 && i)
            value = ir_op2(&b, IR_OR, src[1], ir_opi(&b, IR_SHL, value, 8 * bytes * i));
        src[1 + i % words] = value;
        access.objects |= run.members[i]->access.objects;
    }
    src[1 + words] = ir_mask_of(first);
    access.elements = (uint8_t)run.count;
    ir_emit(&b, IR_STORE, 0, words + 2, src)->access = access;
    for (uint32_t i = 0; i < run.count; i++)
        ir_remove(run.members[i]);
}

/* Loads rise to the first of their run, past stores that do not touch the next word that it could take. */
static void merge_loads(Merging *m, IrInstr *first)
{
    Run run = {{first}, first, 1};
    uint32_t most = ROUTINE_MOST_WORDS;
    IrInstr *instr = first->next;
    for (int i = 0; instr && i < LOOK_AHEAD && run.count < most && !is_fence(instr);
         i++, instr = instr->next) {
        if (is_mergeable(instr, IR_LOAD))
            try_to_extend(m, &run, instr, false);
        while (instr->op == IR_STORE && most > run.count &&
               may_touch(m, first, -4 * (int32_t)run.count, 4 * (int32_t)(most - run.count), instr))
            most--;
    }
    for (uint32_t i = 1; i < run.count; i++) {
        IrBuilder b = ir_before(m->fn, first->next);
        ir_replace(run.members[i], IR_EMIT(&b, IR_LOADED, i, first));
    }
    first->access.elements = run.count > 1 ? (uint8_t)run.count : 0;
}

void merge_accesses(IrFunction *fn, Lowering *lowering)
{
    Merging m = {.fn = fn, .disjoint = lowering->rules.disjoint && lowering->relies_on_disjoint};
    IR_EACH_BLOCK (block, fn) {
        for (IrInstr *instr = block->first; instr; instr = instr->next)
            if (is_mergeable(instr, IR_LOAD))
                merge_loads(&m, instr);
        for (IrInstr *instr = block->first, *previous = NULL; instr;
             instr = previous ? previous->next : block->first) {
            if (is_mergeable(instr, IR_STORE) && !is_fence(instr))
                merge_stores(&m, instr);
            previous = instr->block ? instr : previous;
        }
    }
    arena_free(&m.polys.arena);
    ir_resolve(fn);
}
