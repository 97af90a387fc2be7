/* Finds the loads that cannot go through the caches, which do not see stores.
 *
 * In a kernel without races, a load can only see a store of its own work-item, or one of its group's from
 * before a barrier. Barriers move local memory to fresh lines (lower_barriers.c), so there only the stores
 * since the last barrier count.
 *
 * Needs: one work-item's code.  Leaves: `coherent` set on each load that may read what the launch stored, and
 * `is_volatile` on just those accesses that may meet another QPU's.
 */
#include "ir/cfg.h"
#include "ir/flow.h"
#include "ir/polynomial.h"
#include "normalize/passes.h"

enum { MOST_COMPARED_STORES = 256 };

/* The objects that have been stored to. */
typedef struct {
    uint64_t global, local;
    uint64_t published; /* global ones, before a barrier */
} Stored;

typedef struct {
    Lowering *lowering;
    IrInstrs writes;
    Stored atomic;
    uint64_t exchanged_local;
    PolyCache polys;
} Staleness;

static bool is_write(const IrInstr *instr)
{
    return (instr->op == IR_STORE || instr->op == IR_ATOMIC) && instr->access.space != IR_PRIVATE;
}

static uint64_t *objects_in(Stored *stored, const IrInstr *access)
{
    return access->access.space == IR_LOCAL ? &stored->local : &stored->global;
}

static void pass_over(Stored *stored, const IrInstr *instr)
{
    if (is_write(instr))
        *objects_in(stored, instr) |= instr->access.objects;
    else if (instr->op == IR_BARRIER)
        *stored = (Stored){stored->global, 0, stored->global};
}

static Stored *find_stored_on_entry(IrFunction *fn, Arena *arena)
{
    Stored *entering = ARENA_NEW(arena, Stored, fn->blocks.count);
    for (bool changed = true; changed;) {
        changed = false;
        IR_EACH_BLOCK (block, fn) {
            Stored stored = entering[block->index];
            IR_EACH_INSTR (instr, block)
                pass_over(&stored, instr);
            for (uint32_t i = 0; i < block->succ_count; i++) {
                Stored *next = &entering[block->succ[i]->index];
                bool grows = stored.global & ~next->global || stored.local & ~next->local ||
                             stored.published & ~next->published;
                changed |= grows && block->succ[i]->index <= block->index;
                *next = (Stored){next->global | stored.global, next->local | stored.local,
                                 next->published | stored.published};
            }
        }
    }
    return entering;
}

static bool is_positive_size(IrValue atom)
{
    return ir_is_input(atom, INPUT_GLOBAL_SIZE) || ir_is_input(atom, INPUT_LOCAL_SIZE) ||
           ir_is_input(atom, INPUT_NUM_GROUPS);
}

/* If the polynomial is a constant plus multiples of the range's sizes, all of one sign, gives the value
 * nearest the constant that it can have, and that sign: 0 if it is only the constant. */
static bool nearest_value(const Poly *poly, int64_t *value, int *sign)
{
    *value = *sign = 0;
    for (const PolyTerm *term = poly->terms; term < poly->terms + poly->count; term++) {
        int own_sign = !term->atoms[0] ? *sign : (int32_t)term->coefficient < 0 ? -1 : 1;
        for (int i = 0; i < POLY_DEGREE && term->atoms[i]; i++)
            if (!is_positive_size(term->atoms[i]) || *sign == -own_sign)
                return false;
        *sign = own_sign;
        *value += (int32_t)term->coefficient;
    }
    return true;
}

/* Whether a load that far past a store cannot meet it. */
static bool is_clear(const Poly *distance, const IrInstr *store, const IrInstr *load, int direction)
{
    int64_t nearest;
    int sign;
    return nearest_value(distance, &nearest, &sign) &&
           ((sign >= 0 && direction >= 0 && nearest >= store->access.bytes) ||
            (sign <= 0 && direction <= 0 && -nearest >= load->access.bytes));
}

static const IrLoop *outermost(const IrLoop *loop)
{
    while (loop && loop->parent)
        loop = loop->parent;
    return loop;
}

static bool may_read_back(Staleness *s, const IrInstr *store, const IrInstr *load, bool store_is_first)
{
    const IrLoop *loop = store->block->loop;
    bool repeats = loop && ir_loop_contains(outermost(loop), load->block);
    if (!store_is_first && !repeats)
        return false;
    const Poly *written = poly_of(&s->polys, store->src[0]);
    Poly distance = *poly_of(&s->polys, load->src[0]), step;
    if (!poly_add(&distance, written, UINT32_MAX) || (store_is_first && !is_clear(&distance, store, load, 0)))
        return true;
    bool moves = false;
    for (uint32_t i = 0; i < written->count; i++)
        moves |= poly_term_level(loop, &written->terms[i]) > 0;
    if (!loop || !moves)
        return !is_clear(&distance, store, load, 0);
    /* In later iterations the load must only get further away. */
    int64_t least;
    int sign;
    if (loop != load->block->loop || loop->parent || !poly_step(&s->polys, loop, written, &step) ||
        !nearest_value(&step, &least, &sign) || !least || sign * least < 0 || !poly_add(&distance, &step, 1))
        return true;
    return !is_clear(&distance, store, load, least > 0 ? 1 : -1);
}

static bool any_store_is_read_back(Staleness *s, const IrInstr *load, const uint32_t *position)
{
    uint32_t compared = 0;
    VEC_EACH (each, s->writes) {
        const IrInstr *store = *each;
        if ((store->access.space == IR_LOCAL) != (load->access.space == IR_LOCAL) ||
            !(store->access.objects & load->access.objects))
            continue;
        if (++compared > MOST_COMPARED_STORES ||
            may_read_back(s, store, load, position[store->id] < position[load->id]))
            return true;
    }
    return false;
}

static bool is_stale(Staleness *s, const IrInstr *load, Stored stored, const uint32_t *position)
{
    IrAccess access = load->access;
    if (access.space == IR_PRIVATE || access.space == IR_CONSTANT)
        return access.space == IR_PRIVATE;
    bool is_global = access.space == IR_GLOBAL;
    if (access.objects & *objects_in(&s->atomic, load) ||
        (is_global && (access.is_volatile || access.objects & stored.published)))
        return true;
    uint64_t written = *objects_in(&stored, load);
    if (access.objects & written && (access.is_volatile || any_store_is_read_back(s, load, position)))
        return true;
    if (!is_global || !written || (written == access.objects && !(written & (written - 1))))
        return false;
    s->lowering->relies_on_disjoint |= s->lowering->rules.disjoint;
    return !s->lowering->rules.disjoint;
}

static bool is_contended(Staleness *s, const IrInstr *instr)
{
    IrAccess access = instr->access;
    if (access.space == IR_LOCAL)
        return access.objects & (access.is_volatile ? s->atomic.local : s->exchanged_local);
    return access.space == IR_GLOBAL && (access.is_volatile || access.objects & s->atomic.global);
}

void mark_stale_loads(IrFunction *fn, Lowering *lowering)
{
    ir_normalize_loops(fn);
    Staleness s = {.lowering = lowering, .writes = ir_collect_backward(fn, is_write)};
    uint32_t *position = ARENA_NEW(&s.polys.arena, uint32_t, fn->value_count), count = 0;
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INSTR (instr, block) {
            position[instr->id] = count++;
            if (instr->op == IR_ATOMIC && is_write(instr))
                *objects_in(&s.atomic, instr) |= instr->access.objects;
            if (instr->op == IR_ATOMIC && instr->access.space == IR_LOCAL &&
                instr->imm == IR_ATOMIC_COMPARE_EXCHANGE)
                s.exchanged_local |= instr->access.objects;
        }
    }
    /* Atomics can be put off only if no other argument leads to their words. */
    lowering->relies_on_disjoint |= s.atomic.global && lowering->rules.disjoint;
    const Stored *entering = find_stored_on_entry(fn, &s.polys.arena);
    IR_EACH_BLOCK (block, fn) {
        Stored stored = entering[block->index];
        IR_EACH_INSTR (instr, block) {
            if (instr->op == IR_LOAD)
                instr->access.coherent = is_stale(&s, instr, stored, position);
            if (instr->op == IR_LOAD || instr->op == IR_STORE)
                instr->access.is_volatile = is_contended(&s, instr);
            pass_over(&stored, instr);
        }
    }
    arena_free(&s.polys.arena);
}
