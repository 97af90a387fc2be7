/* Turns `if (x[i] < 0) x[i] = 0` into a store that every item makes, of the old word where the test fails. A
 * partial mask takes a transfer for each run of lanes, and a full one takes one.
 *
 * Another item must not mind the extra store. So either each item keeps to an element of its own in that
 * buffer, or this is a sort's compare-and-exchange, which no two items may share. And the test must leave the
 * last word to the data, since a test of ids might be what keeps the items apart.
 *
 * Needs and leaves: one work-item's code.
 */
#include "ir/cfg.h"
#include "ir/flow.h"
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "ir/simplify.h"
#include "normalize/passes.h"
#include "normalize/traits.h"

enum { LARGEST_ARM = 24, MOST_ACCESSES = 64, LOOK_DEPTH = 6, MOST_OTHER_TESTS = 3 };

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

static bool comes_from(IrValue value, uint64_t objects, int depth)
{
    bool found = value->op == IR_LOAD && is_global_access(value) && value->access.objects & objects;
    for (uint32_t i = 0; !found && depth && ir_is(value, IR_PURE) && i < value->src_count; i++)
        found = comes_from(value->src[i], objects, depth - 1);
    return found;
}

/* Sets of outcomes. */
enum { MAY_FAIL = 1, MAY_HOLD = 2, EITHER = MAY_FAIL | MAY_HOLD };

/* One way for the tests that are not of data to come out. */
typedef struct {
    uint64_t objects; /* that hold the data */
    IrValue others[MOST_OTHER_TESTS + 1];
    uint32_t other_count, outcomes; /* a bit for each */
} Scenario;

static unsigned outcomes_of(Scenario *scenario, IrValue truth, int depth)
{
    bool is_logic = truth->op >= IR_BNOT && truth->op <= IR_BXOR;
    if (ir_is_comparison(truth) && comes_from(truth, scenario->objects, LOOK_DEPTH))
        return EITHER;
    if (!is_logic || !depth) {
        uint32_t index = 0;
        while (index < scenario->other_count && scenario->others[index] != truth)
            index++;
        if (index == scenario->other_count && index <= MOST_OTHER_TESTS)
            scenario->others[scenario->other_count++] = truth;
        return scenario->outcomes >> index & 1 ? MAY_HOLD : MAY_FAIL;
    }
    unsigned first = outcomes_of(scenario, truth->src[0], depth - 1), outcomes = 0;
    unsigned last = outcomes_of(scenario, truth->src[truth->src_count - 1], depth - 1);
    for (uint32_t pair = 0, result; pair < 4; pair++)
        if (first >> pair / 2 & last >> pair % 2 & 1 && ir_fold(truth->op, pair / 2, pair % 2, &result))
            outcomes |= 1U << result;
    return outcomes;
}

static bool is_decided_by_data(IrValue truth, uint64_t objects)
{
    for (Scenario scenario = {objects, {0}, 0, 0}; scenario.outcomes < 1U << MOST_OTHER_TESTS;
         scenario.outcomes++)
        if (outcomes_of(&scenario, truth, LOOK_DEPTH) != EITHER || scenario.other_count > MOST_OTHER_TESTS)
            return false;
    return true;
}

/* The buffers whose data must decide whether the arm runs, or 0 if it cannot be written back. */
static uint64_t deciding_objects(Search *s, const IrBlock *head, const IrBlock *arm)
{
    IrInstrs stores = {0};
    uint32_t size = 0;
    bool are_own = true;
    for (IrInstr *instr = arm->first; instr != arm->last; instr = instr->next) {
        bool is_store = instr->op == IR_STORE && is_global_access(instr) && !instr->access.is_volatile;
        if (++size > LARGEST_ARM || !(is_store ? old_value(s, head, instr) != NULL : ir_is(instr, IR_PURE)))
            return 0;
        if (is_store)
            VEC_PUSH(&s->polys.arena, stores, instr);
        are_own &= !is_store || has_own_element(s, instr);
    }
    if (stores.count && are_own)
        return IR_ANY_OBJECT;
    bool is_exchange = stores.count == 2 && stores.items[0]->src[1] == old_value(s, head, stores.items[1]) &&
                       stores.items[1]->src[1] == old_value(s, head, stores.items[0]);
    return is_exchange ? stores.items[0]->access.objects : 0;
}

/* Whether a few tests, of at most `room` instructions, are all that lies between the two. */
static bool follows_by_tests(const IrBlock *head, const IrBlock *block, int *room)
{
    VEC_EACH (each, block->preds) {
        const IrBlock *pred = *each;
        if (pred->loop != head->loop || pred->index >= block->index)
            return false;
        for (const IrInstr *instr = pred->first; pred != head && instr; instr = instr->next)
            if (--*room < 0 || !(ir_is(instr, IR_PURE) || instr == pred->last))
                return false;
        if (pred != head && !follows_by_tests(head, pred, room))
            return false;
    }
    return true;
}

static void move_to_head(IrBlock *head, IrBlock *block)
{
    while (block != head && block->first != block->last) {
        IrInstr *instr = block->first;
        ir_remove(instr);
        ir_insert(instr, head, head->last);
    }
}

/* Makes those tests in the head, and gives whether they lead to the block. */
static IrValue leads_to(IrBuilder *b, const IrBlock *block)
{
    IrValue leads = ir_truth(b->fn, block == b->block);
    for (uint32_t i = 0; block != b->block && i < block->preds.count; i++) {
        IrBlock *pred = block->preds.items[i];
        IrValue way = leads_to(b, pred);
        move_to_head(b->block, pred);
        if (pred->succ_count == 2)
            way =
                ir_op2(b, IR_BAND, way,
                       pred->succ[0] == block ? pred->last->src[0] : ir_op1(b, IR_BNOT, pred->last->src[0]));
        leads = ir_op2(b, IR_BOR, leads, way);
    }
    return leads;
}

static bool write_back_arm(Search *s, IrBlock *arm)
{
    IrBlock *head = arm->idom;
    int room = LARGEST_ARM;
    uint64_t objects = head && head->loop == arm->loop ? deciding_objects(s, head, arm) : 0;
    if (!objects || !follows_by_tests(head, arm, &room))
        return false;
    IrBuilder b = ir_before(s->fn, head->last);
    IrValue taken = leads_to(&b, arm);
    if (!is_decided_by_data(taken, objects))
        return false;
    IR_EACH_INSTR (instr, arm) {
        b = ir_before(s->fn, instr);
        if (instr->op == IR_STORE)
            instr->src[1] = ir_select(&b, taken, instr->src[1], old_value(s, head, instr));
    }
    move_to_head(head, arm);
    return true;
}

void write_back(IrFunction *fn, Lowering *lowering)
{
    Search s = {fn, .accesses = ir_collect_backward(fn, is_global_access)};
    if (!lowering->rules.disjoint || s.accesses.count > MOST_ACCESSES)
        return;
    s.dimensions = find_traits(fn).dimensions;
    IR_EACH_BLOCK (arm, fn)
        lowering->relies_on_disjoint |= write_back_arm(&s, arm);
    arena_free(&s.polys.arena);
    ir_clean_up(fn);
}
