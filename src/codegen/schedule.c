/* List scheduling, one instruction at a time, with registers assigned on the way.
 *
 * The candidates are the ready operations in a window that starts at the oldest one left. The block's own
 * order is known to fit the registers, so an operation may jump the queue only if the rest of that order
 * still fits.
 */
#include "codegen/dependences.h"
#include "codegen/phases.h"
#include "ir/cfg.h"
#include "regalloc/allocator.h"

enum { WINDOW = 96, GRAPH_BATCH = 4096, MOST_FAILURES = 10, PATIENCE = 8, MOST_IDLE_CYCLES = 64 };

typedef struct {
    uint32_t earliest; /* in instructions from the block's start */
    uint32_t arrives;  /* on the clock, which also counts stalls */
    uint32_t pressure; /* live values just before it, were the rest issued in order */
    uint32_t waits_for;
    uint32_t refused_in; /* the last attempt at which it did not fit */
    IssueResult refusal;
    int32_t score;
    bool issued;
} Pending;

/* When the last loads were requested, on a clock that runs on from block to block. */
typedef struct {
    uint32_t clock;
    uint32_t requested[2][QPU_TMU_DEPTH], count[2];
} Timeline;

typedef struct {
    Allocator *a;
    Timeline *timeline;
    const MachineOp *ops;
    DependenceGraph graph;
    Pending *pending;
    uint32_t ready[WINDOW], ready_count;
    uint32_t oldest, horizon; /* the window */
    uint32_t cycle, clock;
    uint32_t attempt; /* counts bundles and copies: more operations in a bundle make no room for another */
    uint32_t pressure_limit, most_failures;
    uint32_t careful_until; /* the cycle before which the back edge will borrow instructions */
    uint32_t slot_fillers;  /* operations left that the branch does not wait for */
} Scheduler;

static void measure_pressure(Scheduler *s)
{
    const Allocator *a = s->a;
    uint32_t live = 0;
    for (uint32_t reg = 0; reg < REG_COUNT; reg++)
        live += resident_of(a, reg) != 0;
    for (uint32_t i = 0; i < s->graph.count; i++) {
        const MachineOp *op = &s->ops[i];
        s->pending[i] = (Pending){.pressure = live, .waits_for = s->graph.nodes[i].waits_for};
        s->slot_fillers += !s->graph.nodes[i].before_branch;
        live += op->dst && op->kind != OP_RESULT;
        EACH_USE (use, op) {
            bool repeated = false;
            for (const Operand *earlier = op->src; earlier < use; earlier++)
                repeated |= operand_is(*earlier, use->n);
            live -= !repeated && a->values[use->n].uses_left < LIVE_OUT && a->values[use->n].last_use == i;
        }
    }
}

/* For each operand that would die in the operation, the first of the others that it would no longer be live
 * before. Returns how many there are. */
static uint32_t find_deaths(const Scheduler *s, uint32_t index, uint32_t from[OPERAND_COUNT],
                            uint32_t values[OPERAND_COUNT])
{
    uint32_t count = 0;
    const MachineOp *op = &s->ops[index];
    EACH_USE (use, op) {
        const ValueState *state = &s->a->values[use->n];
        bool repeated = false;
        for (uint32_t i = 0; i < count; i++)
            repeated |= values[i] == use->n;
        if (repeated || state->uses_left >= LIVE_OUT || state->last_use != index)
            continue;
        uint32_t user = s->graph.nodes[index].earlier_use[use - op->src];
        while (user > s->oldest && s->pending[user - 1].issued) {
            unsigned k = 0;
            while (!operand_is(s->ops[user - 1].src[k], use->n))
                k++;
            user = s->graph.nodes[user - 1].earlier_use[k];
        }
        values[count] = use->n;
        from[count++] = max_u32(user, s->oldest);
    }
    return count;
}

static bool keeps_pressure_low(const Scheduler *s, uint32_t index)
{
    uint32_t from[OPERAND_COUNT], values[OPERAND_COUNT], until = index;
    if (!s->ops[index].dst)
        return true;
    for (uint32_t i = find_deaths(s, index, from, values); i--;)
        until = min_u32(until, from[i]);
    for (uint32_t i = s->oldest; i < until; i++)
        if (!s->pending[i].issued && s->pending[i].pressure >= s->pressure_limit)
            return false;
    return true;
}

static void update_pressure(Scheduler *s, uint32_t index)
{
    uint32_t from[OPERAND_COUNT], values[OPERAND_COUNT];
    for (uint32_t k = find_deaths(s, index, from, values); k--;) {
        for (uint32_t i = from[k]; i < index; i++)
            s->pending[i].pressure--;
        if (from[k] > s->oldest)
            s->a->values[values[k]].last_use = from[k] - 1;
    }
    for (uint32_t i = s->oldest; s->ops[index].dst && i < index; i++)
        s->pending[i].pressure++;
}

static void widen_window(Scheduler *s)
{
    while (s->oldest < s->graph.count && s->pending[s->oldest].issued)
        s->oldest++;
    for (; s->horizon < min_u32(s->graph.count, s->oldest + WINDOW); s->horizon++)
        if (!s->pending[s->horizon].waits_for && !s->pending[s->horizon].issued)
            s->ready[s->ready_count++] = s->horizon;
}

static void retire(Scheduler *s, uint32_t index)
{
    s->pending[index].issued = true;
    s->slot_fillers -= !s->graph.nodes[index].before_branch;
    s->clock = max_u32(s->clock, s->pending[index].arrives);
    if (s->ops[index].port >= QPU_WRITE_TMU0) {
        unsigned tmu = s->ops[index].port == QPU_WRITE_TMU1;
        s->timeline->requested[tmu][s->timeline->count[tmu]++ % QPU_TMU_DEPTH] = s->clock;
    }
    EACH_DEPENDENCE (edge, &s->graph, index) {
        Pending *later = &s->pending[edge->to];
        later->earliest = max_u32(later->earliest, s->cycle + edge->distance);
        later->arrives = max_u32(later->arrives, edge->delay >= SHORTEST_STALL ? s->clock + edge->delay : 0);
        if (!--later->waits_for && edge->to < s->horizon)
            s->ready[s->ready_count++] = edge->to;
    }
    widen_window(s);
}

/* The critical path first, but with a lead for what reads accumulators, and so may free them. */
static int32_t score(const Scheduler *s, uint32_t index)
{
    enum {
        PER_CYCLE = 4,
        FREES_ACCUMULATOR = 10,
        READS_ACCUMULATOR = 7,
        FREES_REGISTER = 2,
        RECENT_TICKS = 6,
        FEW_FILLERS = 4,
        URGENT = 1000
    };
    const Allocator *a = s->a;
    int32_t total = (int32_t)s->graph.nodes[index].height * PER_CYCLE;
    if (s->graph.nodes[index].before_branch && s->slot_fillers <= FEW_FILLERS)
        total += URGENT;
    EACH_USE (use, &s->ops[index]) {
        const ValueState *state = &a->values[use->n];
        const Segment *home = segment_at(a, state->home);
        if (state->uses_left == 1)
            total += home->reg >= REG_R0 || home->start + RECENT_TICKS > a->tick ? FREES_ACCUMULATOR
                                                                                 : FREES_REGISTER;
        else if (home->reg >= REG_R0 || state->copy)
            total += READS_ACCUMULATOR;
    }
    return total;
}

static void rank_ready(Scheduler *s)
{
    for (uint32_t i = 0; i < s->ready_count; i++) {
        uint32_t index = s->ready[i], at = i;
        int32_t its = s->pending[index].score = score(s, index);
        for (; at && (s->pending[s->ready[at - 1]].score < its ||
                      (s->pending[s->ready[at - 1]].score == its && s->ready[at - 1] > index));
             at--)
            s->ready[at] = s->ready[at - 1];
        s->ready[at] = index;
    }
}

typedef struct {
    uint32_t blocked; /* 1 + the best candidate that a copy might help, or 0 */
    uint32_t stalled; /* 1 + the one that would stall for the shortest time, or 0 */
    bool more_soon;   /* some other one can issue within a few instructions */
} Outlook;

/* Whether it could also run on the way out of the loop that the block heads. */
static bool is_harmless_on_exit(const Scheduler *s, const MachineOp *op)
{
    const MachineFunction *fn = s->a->fn;
    const IrBlock *edge = ir_latch(s->a->block->ir->loop), *last = edge->preds.items[0];
    uint32_t goal = fn->values.items[op->dst].goal;
    if (machine_units(op) || (op->port && op->port != QPU_WRITE_R5))
        return false;
    VEC_EACH (value, machine_block(fn, last->succ[last->succ[0] == edge])->live_in)
        if (goal && fn->values.items[*value].goal == goal)
            return false;
    return true;
}

static bool issue_best(Scheduler *s, Outlook *outlook)
{
    *outlook = (Outlook){0};
    for (uint32_t i = 0, failures = 0; i < s->ready_count; i++) {
        uint32_t index = s->ready[i];
        Pending *pending = &s->pending[index];
        if (s->a->insisting && index != s->oldest)
            continue;
        if (s->cycle < s->careful_until && !is_harmless_on_exit(s, &s->ops[index]))
            continue;
        if (pending->earliest > s->cycle) {
            outlook->more_soon |= pending->arrives <= s->clock + 2;
            continue;
        }
        if (!bundle_has_room(s->a->bundle, &s->ops[index]) ||
            (failures > s->most_failures && s->a->bundle->count) || !keeps_pressure_low(s, index))
            continue;
        if (pending->arrives > s->clock) {
            if (!outlook->stalled || pending->arrives < s->pending[outlook->stalled - 1].arrives)
                outlook->stalled = index + 1;
            continue;
        }
        bool urgent = index == s->oldest || s->graph.nodes[index].before_branch;
        bool hopeless = pending->refused_in == s->attempt && pending->refusal == ISSUE_CONFLICT;
        IssueResult result = pending->refusal =
            hopeless ? ISSUE_CONFLICT : allocator_issue(s->a, index, urgent);
        pending->refused_in = s->attempt;
        if (result == ISSUE_DONE) {
            update_pressure(s, index);
            for (s->ready_count--; i < s->ready_count; i++)
                s->ready[i] = s->ready[i + 1];
            retire(s, index);
            return true;
        }
        failures++;
        if (result != ISSUE_LATER && !outlook->blocked)
            outlook->blocked = index + 1;
    }
    return false;
}

/* Returns whether any of the block's own operations went into the bundle. */
static bool fill_bundle(Scheduler *s)
{
    bool progress = false;
    s->attempt++;
    rank_ready(s);
    for (uint32_t helps = 0; s->oldest < s->graph.count;) {
        Outlook outlook;
        uint32_t were_ready = s->ready_count;
        if (issue_best(s, &outlook)) {
            progress = true;
            if (s->ready_count >= were_ready)
                rank_ready(s);
        } else if (s->cycle < s->careful_until && !progress) {
            s->careful_until = 0;
        } else if (outlook.blocked && helps++ < 3 && allocator_unblock(s->a, outlook.blocked - 1)) {
            s->attempt++;
        } else if (outlook.stalled && !outlook.blocked && !outlook.more_soon && !s->a->bundle->count) {
            s->clock = s->pending[outlook.stalled - 1].arrives;
        } else {
            break;
        }
    }
    if (!s->a->insisting && s->oldest < s->graph.count)
        allocator_write_back(s->a);
    return progress;
}

/* Loads that the blocks just before requested may still be on their way. At a loop's head, most are old. */
static void expect_loads(Scheduler *s, const MachineBlock *block)
{
    uint32_t left[2] = {block->loads_outstanding[0], block->loads_outstanding[1]};
    for (uint32_t i = 0; i < s->graph.count && !machine_is_header(block); i++) {
        uint32_t tmu = s->ops[i].imm;
        if (s->ops[i].kind == OP_RECEIVE && left[tmu])
            s->pending[i].arrives =
                s->timeline->requested[tmu][(s->timeline->count[tmu] - left[tmu]--) % QPU_TMU_DEPTH] +
                TMU_DELAY;
    }
}

static void schedule_block(Allocator *a, MachineBlock *block, Timeline *timeline, uint32_t (*by_value)[2],
                           Arena *scratch)
{
    allocator_enter(a, block);
    Scheduler s = {.a = a,
                   .timeline = timeline,
                   .clock = timeline->clock,
                   .ops = block->ops.items,
                   .graph = find_dependences(scratch, block, by_value)};
    s.pending = ARENA_NEW(scratch, Pending, s.graph.count);
    s.pressure_limit = machine_register_count(a->fn) + 1;
    s.most_failures = block->frequency > 1 ? MOST_FAILURES : 1;
    s.careful_until = block->lent_slots;
    measure_pressure(&s);
    expect_loads(&s, block);
    if (s.ops[0].kind == OP_RESULT) {
        retire(&s, 0);
        s.cycle = 1;
    }
    widen_window(&s);
    for (uint32_t idle = 0; s.oldest < s.graph.count; s.cycle++, s.clock++) {
        idle = fill_bundle(&s) ? 0 : idle + 1;

        a->insisting = idle > PATIENCE;
        assert(idle < MOST_IDLE_CYCLES && "copies let the oldest operation issue");
        if (s.oldest < s.graph.count)
            allocator_next_bundle(a);
    }
    allocator_leave(a);
    timeline->clock = s.clock + 1;
}

static void count_outstanding_loads(MachineFunction *fn)
{
    EACH_BLOCK (block, fn) {
        uint8_t outstanding[2] = {block->loads_outstanding[0], block->loads_outstanding[1]};
        VEC_EACH (op, block->ops) {
            if (op->kind == OP_RECEIVE)
                outstanding[op->imm]--;
            else if (machine_units(op) & UNIT_TMU)
                outstanding[op->port == QPU_WRITE_TMU1]++;
        }
        for (uint32_t i = 0; i < block->ir->succ_count; i++)
            for (unsigned tmu = 0; tmu < 2; tmu++)
                machine_block(fn, block->ir->succ[i])->loads_outstanding[tmu] = outstanding[tmu];
    }
}

void schedule(MachineFunction *fn)
{
    Arena scratch = {0};
    Allocator a;
    count_outstanding_loads(fn);
    allocator_init(&a, fn, &scratch);

    uint32_t(*by_value)[2] = arena_alloc(&scratch, fn->values.count * sizeof *by_value);
    /* The blocks' graphs are freed in batches, since most are tiny. */
    Arena graphs = {0};
    Timeline timeline = {0};
    uint32_t batch = 0;
    EACH_BLOCK (block, fn) {
        schedule_block(&a, block, &timeline, by_value, &graphs);
        batch += block->ops.count;
        if (batch > GRAPH_BATCH) {
            arena_free(&graphs);
            batch = 0;
        }
    }
    arena_free(&graphs);
    allocator_finish(&a);
    allocator_encode(&a);
    arena_free(&scratch);
}
