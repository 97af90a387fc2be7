/* The copies that make each predecessor leave its values where the next block expects them.
 *
 * They are added last, when every segment has its final register, and take idle ALUs where they can. No edge
 * is critical, so they could always run on the edge alone; on a loop's back edge they go before the branch if
 * the exit does not mind.
 */
#include "regalloc/allocator.h"

#include "normalize/routines.h"

enum { FURTHEST_BACK = 16 };

/* One side of a parallel copy: a register or a constant. */
typedef struct {
    uint32_t to, from;
    const MachineOp *op;
} Transfer;

typedef struct {
    Transfer items[REG_COUNT];
    uint32_t count;
} Transfers;

static bool is_pending_source(const Transfers *transfers, uint32_t reg)
{
    for (uint32_t i = 0; i < transfers->count; i++)
        if (transfers->items[i].from == reg)
            return true;
    return false;
}

static bool accesses(const Allocator *a, const Bundle *bundle, uint32_t reg, bool reads_too)
{
    for (const Issued *item = bundle->items; item < bundle->items + bundle->count; item++)
        if (segment_at(a, item->dst)->reg == reg || (reads_too && (segment_at(a, item->src[0])->reg == reg ||
                                                                   segment_at(a, item->src[1])->reg == reg)))
            return true;
    return false;
}

static bool add_to(Allocator *a, Bundle *bundle, Transfer transfer)
{
    if (!bundle_has_room(bundle, transfer.op))
        return false;
    uint32_t source = transfer.from == NO_REG ? 0 : 1 + transfer.from;
    bundle->items[bundle->count++] = (Issued){transfer.op, 1 + transfer.to, {source, 0}};
    bool fits = !bundle_conflicts(bundle, a->segments.items);
    bundle->count -= !fits;
    return fits;
}

/* In the earliest bundle that has room, after the source is written and the destination is last used. */
static bool add_transfer(Allocator *a, Transfer transfer)
{
    Bundle *allowed[FURTHEST_BACK];
    const Bundle *first = a->blocks[a->block->ir->index].first;
    uint32_t count = 0;
    for (Bundle *bundle = a->bundle; count < FURTHEST_BACK; bundle = bundle->before) {
        if (accesses(a, bundle, transfer.to, false) ||
            (transfer.from != NO_REG && accesses(a, bundle, transfer.from, false)))
            break;
        allowed[count++] = bundle;
        if (!first || bundle == first || accesses(a, bundle, transfer.to, true))
            break;
    }
    while (count)
        if (add_to(a, allowed[--count], transfer))
            return true;
    return false;
}

/* Adds what fits, and returns whether any transfer was free to go. */
static bool add_ready_transfers(Allocator *a, Transfers *transfers)
{
    bool any_ready = false;
    for (uint32_t i = 0; i < transfers->count;) {
        bool ready = !is_pending_source(transfers, transfers->items[i].to);
        any_ready |= ready;
        if (ready && add_transfer(a, transfers->items[i])) {
            transfers->items[i] = transfers->items[--transfers->count];
            i = 0;
        } else {
            i++;
        }
    }
    return any_ready;
}

static void break_cycle(Transfers *transfers)
{
    uint32_t saved = transfers->items[0].to;
    for (uint32_t i = 0; i < transfers->count; i++)
        if (transfers->items[i].from == saved)
            transfers->items[i].from = REG_A0 + ROUTINE_TEMP_A;
}

static void add_transfers(Allocator *a, Transfers *transfers)
{
    a->bundle = ARENA_NEW(a->arena, Bundle, 1);
    a->bundle->before = a->blocks[a->block->ir->index].last;
    while (transfers->count) {
        if (!add_ready_transfers(a, transfers) &&
            add_transfer(a, (Transfer){REG_A0 + ROUTINE_TEMP_A, transfers->items[0].to, &bundle_copy}))
            break_cycle(transfers);
        else if (transfers->count || a->bundle->count)
            allocator_next_bundle(a);
    }
}

/* The block before this one, if this is only an edge, by far the likelier of two, and the other does not
 * mind. */
static MachineBlock *block_to_rise_into(const Allocator *a, const Transfers *transfers)
{
    const IrBlock *edge = a->block->ir;
    if (a->block->ops.count > 1 || edge->preds.count != 1 || edge->preds.items[0]->succ_count != 2)
        return NULL;
    const IrBlock *pred = edge->preds.items[0], *other = pred->succ[pred->succ[0] == edge];
    if (edge->cold || !(other->cold || edge->succ[0]->index < edge->index) ||
        machine_block(a->fn, other)->bypassed)
        return NULL;
    VEC_EACH (binding, a->blocks[other->index].entry)
        for (uint32_t i = 0; i < transfers->count; i++)
            if (segment_at(a, binding->segment)->reg == transfers->items[i].to)
                return NULL;
    return machine_block(a->fn, pred);
}

static void want(Allocator *a, Transfers *transfers, uint32_t segment, Operand operand)
{
    Transfer transfer = {segment_at(a, segment)->reg, NO_REG, &bundle_copy};
    if (operand.kind == OPERAND_CONSTANT) {
        /* Two loads of one word can share an instruction, as can two moves of one small immediate. */
        MachineOp load = machine_constant(operand.n);
        transfer.op = arena_copy(a->fn->arena, &load, sizeof load);
    } else if (operand.kind == OPERAND_VALUE) {
        transfer.from = segment_at(a, a->values[operand.n].copy)->reg;
    }
    if (segment && operand.kind != OPERAND_NONE && transfer.from != transfer.to)
        transfers->items[transfers->count++] = transfer;
}

static void connect(Allocator *a, const MachineBlock *join)
{
    Bindings entry = a->blocks[join->ir->index].entry, exit = a->blocks[a->block->ir->index].exit;
    Transfers transfers = {.count = 0};
    allocator_note_exits(a, exit, true);
    VEC_EACH (binding, entry)
        a->values[binding->value].home = binding->segment;
    VEC_EACH (value, join->live_in)
        want(a, &transfers, a->values[*value].home, value_operand(*value));
    VEC_EACH (phi, join->phis)
        want(a, &transfers, a->values[phi->dst].home, phi->src[a->block->pred_index]);
    VEC_EACH (binding, entry)
        a->values[binding->value].home = 0;
    allocator_note_exits(a, exit, false);
    MachineBlock *pred = transfers.count ? block_to_rise_into(a, &transfers) : NULL;
    if (pred) {
        a->block->bypassed = true;
        a->block = pred;
    }
    if (transfers.count)
        add_transfers(a, &transfers);
}

void allocator_finish(Allocator *a)
{
    MachineFunction *fn = a->fn;
    EACH_BLOCK (block, fn) {
        a->block = block;
        if (machine_end(block)->kind == OP_JUMP)
            connect(a, machine_block(fn, block->ir->succ[0]));
    }
}

void allocator_encode(const Allocator *a)
{
    MachineFunction *fn = a->fn;
    EACH_BLOCK (block, fn) {
        const BlockState *state = &a->blocks[block->ir->index];
        for (const Bundle *bundle = state->first; bundle; bundle = bundle->next)
            block->code.capacity++;
        block->code.items = ARENA_NEW(fn->arena, MachineInstr, block->code.capacity);
        if (state->first)
            state->first->before = NULL; /* the layout sees to hazards between blocks */
        for (const Bundle *bundle = state->first; bundle; bundle = bundle->next) {
            assert(!bundle_conflicts(bundle, a->segments.items) && "no later change breaks a bundle");
            block->code.items[block->code.count++] = bundle_encode(bundle, a->segments.items);
        }
        VEC_EACH (binding, state->entry)
            VEC_PUSH(fn->arena, block->entry,
                     (Placement){binding->value, segment_at(a, binding->segment)->reg});
    }
    fn->scheduled = true;
}
