/* Prepares for dissolve_local.c: with the group's shape fixed, unrolls the loops on which local addresses
 * depend, so that each address follows from the local id alone.
 *
 * If the kernel does not require the shape, it is a guess, which is dropped here unless it suits the kernel's
 * arrays. A wrong guess costs only time to compile, since the planner matches the shape exactly.
 *
 * Needs and leaves: one work-item's code.
 */
#include "ir/cfg.h"
#include "ir/flow.h"
#include "ir/optimize.h"
#include "ir/unroll.h"
#include "normalize/passes.h"
#include "normalize/rehearsal.h"

enum { MOST_LOOPS = 16, SHORT_ENOUGH = 4000, STEPS_PER_BARRIER = 60 };

typedef struct {
    const Lowering *lowering;
    bool reads_size, has_local_argument;
} Binding;

/* Each local argument lies far enough from the others to have any size. */
static IrValue bind(IrBuilder *b, IrInstr *instr, void *context)
{
    Binding *binding = context;
    const BlobKernel *kernel = binding->lowering->kernel;
    if (ir_is_input(instr, INPUT_LOCAL_SIZE)) {
        binding->reads_size = true;
        return ir_const(b->fn, binding->lowering->rules.group[ir_input_index(instr)]);
    }
    uint32_t address = VARIANT_POINTER_BIAS;
    for (uint32_t i = 0; ir_is_input(instr, INPUT_ARGUMENT) && i < kernel->arg_count; i++) {
        if (kernel->args[i].kind != BLOB_ARG_LOCAL)
            continue;
        address += BLOB_MAX_LOCAL_BYTES;
        if (kernel->args[i].word == ir_input_index(instr)) {
            binding->has_local_argument = true;
            return ir_const(b->fn, address);
        }
    }
    return NULL;
}

typedef struct {
    Arena *arena;
    bool *is_needed;
    IrInstrs work;
} Slice;

static void need(Slice *slice, IrValue value)
{
    if (!slice->is_needed[value->id])
        VEC_PUSH(slice->arena, slice->work, value);
    slice->is_needed[value->id] = true;
}

static void need_exits(Slice *slice, const IrFunction *fn, const IrLoop *loop)
{
    for (uint32_t at = loop->header->index; at < loop->end; at++) {
        const IrBlock *block = fn->blocks.items[at];
        if (block->succ_count == 2 &&
            !(ir_loop_contains(loop, block->succ[0]) && ir_loop_contains(loop, block->succ[1])))
            need(slice, block->last->src[0]);
    }
}

/* By the index of their headers. NULL if an address is sure to be unknown. */
static const bool *find_address_loops(IrFunction *fn, Arena *arena)
{
    bool *is_followed = ARENA_NEW(arena, bool, fn->blocks.count);
    Slice slice = {arena, ARENA_NEW(arena, bool, fn->value_count), {0}};
    IrInstrs accesses = ir_collect_backward(fn, is_local_access);
    VEC_EACH (access, accesses) {
        if ((*access)->op == IR_ATOMIC && (*access)->src[0]->op != IR_CONST)
            return NULL;
        need(&slice, (*access)->src[0]);
    }
    for (uint32_t loops = 0; slice.work.count;) {
        IrValue value = slice.work.items[--slice.work.count];
        const IrLoop *loop = value->op == IR_PHI ? value->block->loop : NULL;
        if (ir_is(value, IR_MEMORY) || value->op == IR_INPUT || value->op == IR_GLOBAL_ID ||
            value->op == IR_GROUP_ID)
            return NULL;
        for (uint32_t i = 0; i < value->src_count; i++)
            need(&slice, value->src[i]);
        if (loop && loop->header == value->block && !is_followed[value->block->index]) {
            is_followed[value->block->index] = true;
            need_exits(&slice, fn, loop);
            if (++loops > MOST_LOOPS)
                return NULL;
        }
    }
    return is_followed;
}

/* Whether the group stays within the static arrays and, if it is a guess for a kernel that cannot adapt to
 * its size, fills most of them. */
static bool suits_arrays(Rehearsal *rehearsal, const Binding *binding)
{
    uint32_t bytes = binding->lowering->kernel->local_bytes, filled = 0;
    bool *is_filled = ARENA_NEW(&rehearsal->arena, bool, bytes);
    VEC_EACH (visit, rehearsal->visits) {
        for (uint32_t item = 0; item < rehearsal_items(rehearsal); item++) {
            uint32_t offset = visit->addresses[item] - VARIANT_POINTER_BIAS;
            uint32_t end = offset + ir_access_bytes(visit->access->access);
            if (!visit->may_run[item] || offset >= BLOB_MAX_LOCAL_BYTES || visit->access->op != IR_STORE)
                continue;
            if (end > bytes)
                return false;
            for (; offset < end; offset++) {
                filled += !is_filled[offset];
                is_filled[offset] = true;
            }
        }
    }
    bool is_guess = !binding->lowering->kernel->required_group[0];
    return !is_guess || binding->reads_size || binding->has_local_argument || 4 * filled >= 3 * bytes;
}

/* Dissolving saves the most where barriers are frequent. Long stretches of arithmetic would only make long
 * code. */
static bool is_worth_its_size(const Rehearsal *rehearsal, uint32_t vectors)
{
    return rehearsal->steps * vectors <= SHORT_ENOUGH ||
           rehearsal->steps <= STEPS_PER_BARRIER * rehearsal->barriers;
}

/* Inner loops go first, each to the most trips that it ever makes. */
static bool unroll_all(IrFunction *fn, Rehearsal *rehearsal)
{
    VEC(IrBlock *) headers = {0};
    uint32_t trips[MOST_LOOPS];
    VEC_EACH (loop, fn->loops) {
        IrBlock *header = (*loop)->header;
        if (rehearsal->is_followed[header->index]) {
            trips[headers.count] = rehearsal->trips[header->index];
            VEC_PUSH(&rehearsal->arena, headers, header);
        }
    }
    for (uint32_t i = headers.count; i--;) {
        const IrLoop *loop = headers.items[i]->loop;
        uint32_t size = 0;
        for (uint32_t at = loop->header->index; at < loop->end; at++)
            IR_EACH_INSTR (instr, fn->blocks.items[at])
                size++;
        /* A loop that is never reached may not even have an exit. */
        if (!trips[i] || size * trips[i] > 4 * rehearsal->most_steps)
            return false;
        ir_unroll(fn, loop, trips[i]);
        ir_normalize_loops(fn);
    }
    return true;
}

void unroll_for_group(IrFunction *fn, Lowering *lowering)
{
    const VariantRules *rules = &lowering->rules;
    if (rules->local_place != LOCAL_DISSOLVED)
        return;
    Binding binding = {.lowering = lowering};
    ir_rewrite_each(fn, bind, &binding);
    ir_clean_up(fn);
    ir_normalize_loops(fn);
    Rehearsal rehearsal = {{rules->group[0], rules->group[1], rules->group[2]},
                           .most_steps = LARGEST_DISSOLVED / rules->vectors};
    rehearsal.is_followed = find_address_loops(fn, &rehearsal.arena);
    lowering->is_abandoned = !rehearsal.is_followed || !rehearse(&rehearsal, fn) ||
                             !is_worth_its_size(&rehearsal, rules->vectors) ||
                             !suits_arrays(&rehearsal, &binding) || !unroll_all(fn, &rehearsal);
    arena_free(&rehearsal.arena);
    ir_clean_up(fn);
}
