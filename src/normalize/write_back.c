/* Turns `if (x[i] < 0) x[i] = 0` into a store that every item makes, of the old word where the test fails. A
 * partial mask takes a transfer for each run of lanes, and a full one takes one.
 *
 * Another item must not mind the extra store. So each item must keep to an element of its own in that buffer,
 * and the test must be of data, not of ids, which might be what keeps the items apart.
 *
 * Needs and leaves: one work-item's code.
 */
#include "ir/cfg.h"
#include "ir/flow.h"
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "normalize/passes.h"
#include "normalize/traits.h"

enum { LARGEST_ARM = 24, MOST_ACCESSES = 64, LOOK_DEPTH = 6 };

typedef struct {
    IrFunction *fn;
    PolyCache polys;
    IrInstrs accesses;
    uint32_t dimensions;
} Search;

static bool is_global_access(const IrInstr *instr)
{
    return ir_is(instr, IR_MEMORY) && instr->access.space == IR_GLOBAL;
}

/* The bytes from one item's element to the next one's, or 0 unless the address is an array indexed by all the
 * global ids. */
static uint32_t element_bytes(Search *s, IrValue address)
{
    const Poly *poly = poly_of(&s->polys, address);
    uint32_t ids_seen = 0, bytes = 0;
    for (const PolyTerm *term = poly->terms; term < poly->terms + poly->count; term++) {
        for (int i = 0; i < POLY_DEGREE && term->atoms[i]; i++) {
            IrValue atom = term->atoms[i];
            if (atom->op != IR_GLOBAL_ID && atom->op != IR_INPUT)
                return 0;
            ids_seen |= atom->op == IR_GLOBAL_ID ? 1U << atom->imm : 0;
        }
        if (!term->atoms[0] || term->atoms[0]->op != IR_GLOBAL_ID || term->atoms[1])
            continue;
        /* A sum such as x + y is no row and column. */
        if (bytes && max_u32(bytes, term->coefficient) / IR_LANES < min_u32(bytes, term->coefficient))
            return 0;
        bytes = bytes ? min_u32(bytes, term->coefficient) : term->coefficient;
    }
    return ids_seen + 1 == 1U << s->dimensions ? bytes : 0;
}

static bool has_own_element(Search *s, const IrInstr *store)
{
    int64_t lowest = 0, end = store->access.bytes;
    VEC_EACH (each, s->accesses) {
        const IrInstr *other = *each;
        uint32_t apart;
        if (!(other->access.objects & store->access.objects))
            continue;
        if (other->op == IR_ATOMIC || other->access.is_volatile ||
            !poly_values_apart(&s->polys, store->src[0], other->src[0], &apart))
            return false;
        int64_t from = (int32_t)apart, to = from + other->access.bytes;
        lowest = from < lowest ? from : lowest;
        end = to > end ? to : end;
    }
    return end - lowest <= (int32_t)element_bytes(s, store->src[0]);
}

/* The load in `head` that has what the store overwrites, with no store since. */
static IrValue old_value(Search *s, const IrBlock *head, const IrInstr *store)
{
    uint32_t apart;
    for (IrInstr *instr = head->last->prev; instr && !ir_is(instr, IR_EFFECT); instr = instr->prev)
        if (instr->op == IR_LOAD && is_global_access(instr) && instr->access.bytes == store->access.bytes &&
            poly_values_apart(&s->polys, instr->src[0], store->src[0], &apart) && !apart)
            return instr;
    return NULL;
}

static bool comes_from_a_load(IrValue value, int depth)
{
    bool found = value->op == IR_LOAD && value->access.space == IR_GLOBAL;
    for (uint32_t i = 0; !found && depth && ir_is(value, IR_PURE) && i < value->src_count; i++)
        found = comes_from_a_load(value->src[i], depth - 1);
    return found;
}

static bool tests_data(IrValue truth, int depth)
{
    if (ir_is_comparison(truth))
        return comes_from_a_load(truth, LOOK_DEPTH);
    bool is_logic = truth->op == IR_BNOT || truth->op == IR_BAND || truth->op == IR_BOR;
    return depth && is_logic && tests_data(truth->src[0], depth - 1) &&
           tests_data(truth->src[truth->src_count - 1], depth - 1);
}

static bool can_write_back(Search *s, const IrBlock *head, const IrBlock *arm)
{
    uint32_t size = 0, stores = 0;
    for (const IrInstr *instr = arm->first; instr != arm->last; instr = instr->next) {
        bool is_store = instr->op == IR_STORE && is_global_access(instr);
        if (++size > LARGEST_ARM ||
            !(is_store ? old_value(s, head, instr) && has_own_element(s, instr) : ir_is(instr, IR_PURE)))
            return false;
        stores += is_store;
    }
    return stores && tests_data(head->last->src[0], LOOK_DEPTH);
}

static void merge_arm(Search *s, IrBlock *head, IrBlock *arm)
{
    IrBuilder b = ir_before(s->fn, head->last);
    IrValue taken = arm == head->succ[0] ? head->last->src[0] : ir_op1(&b, IR_BNOT, head->last->src[0]);
    IR_EACH_INSTR (instr, arm) {
        IrBuilder before = ir_before(s->fn, instr);
        if (instr->op == IR_STORE)
            instr->src[1] = ir_select(&before, taken, instr->src[1], old_value(s, head, instr));
    }
    while (arm->first != arm->last) {
        IrInstr *instr = arm->first;
        ir_remove(instr);
        ir_insert(instr, head, head->last);
    }
}

void write_back(IrFunction *fn, Lowering *lowering)
{
    Search s = {fn, .accesses = ir_collect_backward(fn, is_global_access)};
    if (!lowering->rules.disjoint || s.accesses.count > MOST_ACCESSES)
        return;
    s.dimensions = find_traits(fn).dimensions;
    bool changed = false;
    IR_EACH_BLOCK (arm, fn) {
        IrBlock *head = arm->preds.count == 1 && arm->succ_count == 1 ? arm->preds.items[0] : NULL;
        if (head && head->succ_count == 2 && head->loop == arm->loop && can_write_back(&s, head, arm)) {
            merge_arm(&s, head, arm);
            changed = true;
        }
    }
    arena_free(&s.polys.arena);
    lowering->relies_on_disjoint |= changed;
    if (changed)
        ir_clean_up(fn);
}
