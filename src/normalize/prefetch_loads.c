/* Issues a loop's loads up to four iterations early. A QPU has no other thread to run while it waits.
 *
 * A second copy of the counters that the addresses depend on runs ahead of the loop. Past the last iteration
 * it must not stray from the buffers: either its steps are small, or it stops, or its mask has run out.
 *
 * Needs and leaves: only word loads that the TMU may serve.
 */
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "ir/trips.h"
#include "normalize/loads.h"
#include "normalize/passes.h"
#include "qpu/isa.h"

enum {
    MOST_LOADS = 2 * QPU_TMU_DEPTH,
    MOST_COUNTERS = 16,
    LARGEST_SLICE = 96,
    LATENCY = 48, /* in instructions, with all QPUs at work */
};

/* What some values need from the loop: phis of its header, and pure operations on them. */
typedef struct {
    IrInstr *counters[MOST_COUNTERS], *operations[LARGEST_SLICE];
    uint32_t counter_count, operation_count;
} Slice;

typedef struct {
    IrInstr *load;
    uint32_t tmu;
    bool is_masked;
} Early;

typedef struct {
    IrFunction *fn;
    const IrLoop *loop;
    IrInstr *countdown;
    IrShapes shapes;
    PolyCache *polys;
    Slice slice;
    Early early[MOST_LOADS];
    uint32_t count;
    bool stops; /* whether the counters that run ahead stay at the last iteration */
} Prefetch;

/* The counters' values in some iteration, and what has been computed from them. */
typedef struct {
    IrValue counters[MOST_COUNTERS], operations[LARGEST_SLICE];
} Iteration;

static int place_of(IrInstr *const *list, uint32_t count, IrValue value)
{
    for (uint32_t i = 0; i < count; i++)
        if (list[i] == value)
            return (int)i;
    return -1;
}

static bool extend_slice(Slice *slice, const IrLoop *loop, IrValue value)
{
    if (!ir_loop_contains(loop, value->block) ||
        place_of(slice->counters, slice->counter_count, value) >= 0 ||
        place_of(slice->operations, slice->operation_count, value) >= 0)
        return true;
    if (value->op == IR_PHI && value->block == loop->header && slice->counter_count < MOST_COUNTERS) {
        slice->counters[slice->counter_count++] = value;
        return extend_slice(slice, loop, value->src[1]);
    }
    if (!ir_is(value, IR_PURE) || slice->operation_count == LARGEST_SLICE)
        return false;
    slice->operations[slice->operation_count++] = value;
    for (uint32_t i = 0; i < value->src_count; i++)
        if (!extend_slice(slice, loop, value->src[i]))
            return false;
    return true;
}

static IrValue value_in(const Prefetch *p, IrBuilder *b, Iteration *iteration, IrValue value)
{
    int counter = place_of(p->slice.counters, p->slice.counter_count, value);
    int operation = place_of(p->slice.operations, p->slice.operation_count, value);
    if (operation < 0)
        return counter < 0 ? value : iteration->counters[counter];
    if (!iteration->operations[operation]) {
        IrValue src[3] = {0};
        for (uint32_t i = 0; i < value->src_count; i++)
            src[i] = value_in(p, b, iteration, value->src[i]);
        iteration->operations[operation] = ir_pure(b, value->op, src[0], src[1], src[2]);
    }
    return iteration->operations[operation];
}

/* The iteration after `now`, which will be `ahead` past the one in which the countdown holds `trips_left`. */
static Iteration advance(const Prefetch *p, IrBuilder *b, Iteration *now, IrValue trips_left, uint32_t ahead)
{
    const IrBlock *latch = ir_latch(p->loop);
    IrValue again = ir_truth(b->fn, true);
    if (p->stops && trips_left) {
        again = ir_op2(b, IR_ULT, ir_const(b->fn, ahead), trips_left);
    } else if (p->stops) {
        again = value_in(p, b, now, latch->last->src[0]);
        again = latch->succ[0] == p->loop->header ? again : ir_op1(b, IR_BNOT, again);
    }
    Iteration next = {0};
    for (uint32_t i = 0; i < p->slice.counter_count; i++)
        next.counters[i] =
            ir_select(b, again, value_in(p, b, now, p->slice.counters[i]->src[1]), now->counters[i]);
    return next;
}

static void request_all(const Prefetch *p, IrBuilder *b, Iteration *iteration)
{
    for (const Early *early = p->early; early < p->early + p->count; early++) {
        b->at = early->load->at;
        IrValue address = value_in(p, b, iteration, early->load->src[0]);
        load_request(b, early->tmu, address,
                     early->is_masked ? value_in(p, b, iteration, ir_mask_of(early->load))
                                      : ir_truth(b->fn, true));
    }
}

static void try_load(Prefetch *p, IrInstr *load)
{
    const IrInstr *end = ir_latch(p->loop)->last;
    IrValue mask = ir_mask_of(load);
    Early early = {load, 0, !load_needs_no_mask(load, p->shapes)};
    int32_t step;
    bool runs_out = load_mask_runs_out(p->loop, mask);
    bool stays_near = load->access.space != IR_LOCAL &&
                      (runs_out || !ir_loop_contains(p->loop, mask->block)) &&
                      poly_constant_step(p->polys, p->loop, load->src[0], &step) &&
                      llabs(step) <= LOAD_STRAY_BYTES / QPU_TMU_DEPTH;
    bool stops = !stays_near && end->op == IR_BRANCH;
    if (!ir_dominates(load->block, end->block) || (!stays_near && !stops && (!runs_out || load->uniform)))
        return;
    early.is_masked |= !stays_near && !stops;
    Slice slice = p->slice;
    if (!extend_slice(&slice, p->loop, load->src[0]) ||
        (early.is_masked && !extend_slice(&slice, p->loop, mask)) ||
        (stops && !p->countdown && !extend_slice(&slice, p->loop, end->src[0])))
        return;
    p->slice = slice;
    p->stops |= stops;
    p->early[p->count++] = early;
}

static uint32_t iterations_ahead(const Prefetch *p, uint32_t loads_per_tmu)
{
    uint32_t length = 1;
    for (uint32_t at = p->loop->header->index; at < p->loop->end; at++)
        IR_EACH_INSTR (instr, p->fn->blocks.items[at])
            length += !instr->block->cold && instr->op != IR_PHI;
    uint32_t wanted = (LATENCY + length - 1) / length, room = QPU_TMU_DEPTH / loads_per_tmu;
    return wanted < room ? wanted : room;
}

static void pipeline(Prefetch *p, uint32_t ahead, IrInstr *requests_before)
{
    IrBuilder b = ir_before(p->fn, ir_preheader(p->loop)->last);
    uint32_t counters = p->slice.counter_count;
    Iteration first = {0}, lead = {0};
    for (uint32_t i = 0; i < counters; i++)
        first.counters[i] = p->slice.counters[i]->src[0];
    for (uint32_t i = 0; i < ahead; i++) {
        first = i ? advance(p, &b, &first, p->countdown ? p->countdown->src[0] : NULL, i) : first;
        request_all(p, &b, &first);
    }
    for (uint32_t i = 0; i < counters; i++)
        lead.counters[i] =
            ahead > 1 ? ir_new_phi(p->fn, p->loop->header, p->slice.counters[i]->type) : p->slice.counters[i];
    b = ir_before(p->fn, requests_before);
    Iteration next = advance(p, &b, &lead, p->countdown, ahead);
    request_all(p, &b, &next);
    for (uint32_t i = 0; ahead > 1 && i < counters; i++) {
        lead.counters[i]->src[0] = first.counters[i];
        lead.counters[i]->src[1] = next.counters[i];
    }

    IrBlock *exit = ir_split_edge(p->fn, ir_latch(p->loop), ir_after_latch(p->loop));
    exit->index = UINT32_MAX;
    IrBuilder drain = ir_before(p->fn, exit->last);
    for (const Early *early = p->early; early < p->early + p->count; early++) {
        for (uint32_t i = 0; i < ahead; i++)
            ir_leaf(&drain, IR_TMU_RECEIVE, early->tmu);
        b = ir_before(p->fn, early->load);
        ir_replace(early->load, load_receive(&b, early->tmu, early->load));
    }
}

static void choose(Prefetch *p, IrInstrs loads, uint32_t most)
{
    p->slice.counter_count = p->slice.operation_count = p->count = 0;
    p->stops = false;
    for (uint32_t i = 0; i < loads.count && i < 2 * MOST_LOADS && p->count < most; i++)
        try_load(p, loads.items[i]);
}

static void prefetch_in_loop(Prefetch *p)
{
    IrInstrs loads = loads_of_loop(p->fn, p->loop);
    if (ir_latch(p->loop)->succ_count != 2)
        return;
    choose(p, loads, MOST_LOADS);
    if (!p->count)
        return;
    /* A TMU answers in order, so other loads can share it only between one iteration's early loads and the
     * next's. */
    bool is_alone = p->count == loads.count;
    bool shares =
        !is_alone && p->count > QPU_TMU_DEPTH && p->early[p->count - 1].load == loads.items[p->count - 1];
    uint32_t tmus = is_alone || shares ? 2 : 1;
    if (tmus == 1) {
        choose(p, loads, QPU_TMU_DEPTH);
        VEC_EACH (load, loads)
            (*load)->imm = LOAD_ON_TMU1;
    }
    for (uint32_t i = 0; i < p->count; i++)
        p->early[i].tmu = i % tmus;
    if (shares)
        pipeline(p, 1, ir_latch(p->loop)->last);
    else
        pipeline(p, iterations_ahead(p, (p->count + tmus - 1) / tmus), p->early[p->count - 1].load->next);
}

void prefetch_loads(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_remove_dead_code(fn);
    ir_hoist_invariants(fn);
    PolyCache polys = {0};
    Prefetch p = {.fn = fn, .shapes = ir_find_shapes(fn), .polys = &polys};
    VEC_EACH (loop, fn->loops) {
        p.loop = *loop;
        p.countdown = ir_countdown_of(*loop);
        prefetch_in_loop(&p);
    }
    arena_free(&polys.arena);
    ir_clean_up(fn);
}
