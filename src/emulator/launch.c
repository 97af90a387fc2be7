/* One launch: starts the QPUs, always runs the one that is furthest behind, and checks how they end. */
#include "emulator/report.h"
#include "emulator/vector.h"

#include <fenv.h>
#include <string.h>

#ifdef __SSE2_MATH__
#include <pmmintrin.h>
#endif

#define EVERY_LANE(x)                                      \
    {                                                      \
        {                                                  \
            x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x \
        }                                                  \
    }

const FloatLimits float_limits = {EVERY_LANE(0x7fffffff), EVERY_LANE(0x7f7ffffe), EVERY_LANE(0x007fffff)};

static void make_junk(Qpu *q, unsigned slot)
{
    vector_fill(&q->slots[slot].bits, slot == SLOT_CARRY ? 0 : 0x3badf00d);
    vector_fill(&q->slots[slot].marks, ~0U);
    vector_fill(&q->slots[slot].origins, slot << 4 | JUNK_UNSET_REGISTER);
    q->junk[slot] = true;
}

void gpu_init(Gpu *gpu)
{
    gpu->run_qpu = qpu_run;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        gpu->run_qpu = qpu_run_avx2;
#endif
    for (unsigned number = 0; number < QPU_COUNT; number++) {
        Qpu *q = &gpu->qpus[number];
        q->gpu = gpu;
        q->number = number;
        q->instruction_cache = gpu->timing.instructions[number / QPUS_PER_SLICE];
        q->uniform_cache = gpu->timing.uniforms[number / QPUS_PER_SLICE];
        make_junk(q, SLOT_UNDEFINED);
        vector_fill(&q->slots[SLOT_QPU_NUMBER].bits, number);
        for (uint32_t lane = 0; lane < QPU_LANES; lane++)
            q->slots[SLOT_LANE_NUMBER].bits.lane[lane] = lane;
        for (unsigned code = 0; SLOT_SMALL + code < SLOT_COUNT; code++)
            vector_fill(&q->slots[SLOT_SMALL + code].bits, qpu_small_immediate_value(code));
    }
}

static uint32_t random_below(Gpu *gpu, uint32_t limit)
{
    gpu->random = gpu->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((gpu->random >> 32) * limit >> 32);
}

/* Mostly nothing, sometimes long enough for the others to get well ahead. */
void qpu_jitter(Qpu *q)
{
    uint32_t roll = random_below(q->gpu, 64);
    if (roll < 16)
        q->block_start += random_below(q->gpu, roll ? 64 : 4096);
}

static void add_turn(Qpu *q)
{
    Turn *turns = q->gpu->turns, turn = qpu_turn(q);
    unsigned at = QPU_COUNT - 1;
    for (; at > 0 && turns[at - 1] > turn; at--)
        turns[at] = turns[at - 1];
    turns[at] = turn;
    q->state = QPU_RUNNING;
}

/* Replaces the first turn by a later one and keeps the order, with no branch for the host to mispredict. */
static void postpone_first_turn(Turn *turns, Turn later)
{
    for (unsigned i = 0; i < QPU_COUNT; i++) {
        Turn candidate = turns[i] > later ? turns[i] : later;
        turns[i] = candidate < turns[i + 1] ? candidate : turns[i + 1];
    }
}

void qpu_wake(Qpu *q, Clock time)
{
    Gpu *gpu = q->gpu;
    qpu_stall_until(q, time, EMULATOR_CAUSE_SYNC);
    if (gpu->launch.shuffle_seed)
        qpu_jitter(q);
    add_turn(q);
}

static void reset(Gpu *gpu)
{
    for (Qpu *q = gpu->qpus; q < gpu->qpus + QPU_COUNT; q++) {
        memset(&q->state, 0, offsetof(Qpu, tmu) - offsetof(Qpu, state));
        q->tmu[0].requested = q->tmu[0].popped = q->tmu[1].requested = q->tmu[1].popped = 0;
    }
    memset(gpu->turns, 0xff, sizeof gpu->turns);
    memset(&gpu->timing, 0, sizeof gpu->timing);
    memset(gpu->semaphores, 0, sizeof gpu->semaphores);
    vpm_reset(&gpu->vpm);
    block_cache_clear(&gpu->blocks);
    ram_start_launch(&gpu->ram, !gpu->launch.kernel || !gpu->stats.launches);
    gpu->mutex_holder = gpu->interrupter = NULL;
    gpu->running_stores = gpu->pitch_writers = 0;
    gpu->pitch_varies = false;
    gpu->end_time = 0;
    gpu->report.text[0] = 0;
}

static void start_qpus(Gpu *gpu)
{
    for (uint32_t i = 0; i < gpu->request->count; i++) {
        Qpu *q = &gpu->qpus[i];
        while (gpu->launch.shuffle_seed && (q = &gpu->qpus[random_below(gpu, QPU_COUNT)])->state != QPU_IDLE)
            continue;
        for (unsigned slot = 0; slot <= SLOT_CARRY; slot++)
            make_junk(q, slot);
        q->block_start = gpu->launch.shuffle_seed ? random_below(gpu, 2048) : 0;
        block_enter(q, gpu->request->programs[i].code);
        uniforms_restart(q, gpu->request->programs[i].uniforms);
        add_turn(q);
    }
}

/* Returns a QPU that has passed the deadline, or NULL once none can run. */
static const Qpu *run_qpus(Gpu *gpu, Clock deadline)
{
    while (gpu->turns[0] != NO_TURN) {
        Qpu *q = &gpu->qpus[gpu->turns[0] % 16];
        Clock now = gpu->turns[0] / 16, next = gpu->turns[1] / 16;
        if (now > deadline)
            return q;
        gpu->run_limit = (next < deadline ? next : deadline) + RUN_AHEAD_CLOCKS;
        gpu->run_qpu(q);
        postpone_first_turn(gpu->turns, q->state == QPU_RUNNING ? qpu_turn(q) : NO_TURN);
    }
    return NULL;
}

static void check_ending(Gpu *gpu)
{
    for (const Qpu *q = gpu->qpus; q < gpu->qpus + QPU_COUNT; q++)
        if (q->state == QPU_AT_MUTEX)
            qpu_fail(q, NO_LANE, "deadlock: waits for ever for the mutex, which QPU %u holds",
                     gpu->mutex_holder->number);
    /* The QPU that has waited least is the likeliest to be where it should not. */
    const Qpu *stuck = NULL;
    for (const Qpu *q = gpu->qpus; q < gpu->qpus + QPU_COUNT; q++)
        if (q->state == QPU_AT_SEMAPHORE && (!stuck || qpu_now(q) > qpu_now(stuck)))
            stuck = q;
    if (stuck)
        qpu_fail(stuck, NO_LANE, "deadlock: waits for ever on semaphore %u",
                 stuck->step->immediate % QPU_SEMAPHORES);
    if (gpu->request->ends_at_interrupt && !gpu->interrupter)
        gpu_fail(gpu, "no QPU raised the host interrupt, so the firmware would wait until its timeout");
    for (unsigned i = 0; i < QPU_SEMAPHORES; i++)
        if (gpu->semaphores[i])
            qpu_complain(gpu->last_to_end, NO_LANE,
                         "ends the launch with semaphore %u at %u, which would upset the next one", i,
                         gpu->semaphores[i]);
}

static void add_to_stats(Gpu *gpu, uint32_t qpu_count)
{
    EmulatorStats *stats = &gpu->stats;
    const Timing *timing = &gpu->timing;
    stats->cycles += gpu->end_time + (stats->launches++ ? RELAUNCH_CLOCKS : 0);
    stats->qpus = qpu_count > stats->qpus ? qpu_count : stats->qpus;
    stats->total.instructions = stats->instructions;
    stats->total.clocks[EMULATOR_CAUSE_ISSUE] = stats->instructions * INSTRUCTION_CLOCKS;
    stats->busy[EMULATOR_UNIT_VDW] += timing->store_busy;
    stats->busy[EMULATOR_UNIT_VDR] += timing->load_busy;
    stats->busy[EMULATOR_UNIT_RAM] += timing->ram_busy;
    stats->busy[EMULATOR_UNIT_L2C] += timing->port_busy;
    Clock busiest = 0;
    for (size_t i = 0; i < COUNT_OF(timing->tmus); i++)
        busiest = later_of(busiest, timing->tmus[i].busy);
    stats->busy[EMULATOR_UNIT_TMU] += busiest;
}

static void run_launch(Gpu *gpu)
{
    Clock deadline = gpu->request->deadline;
    if (!gpu->request->clears_caches && !gpu->lenient)
        gpu_fail(gpu,
                 "the launch does not clear the GPU's caches, so it could run stale code on stale uniforms");
    start_qpus(gpu);
    const Qpu *late = run_qpus(gpu, deadline);
    if (late) {
        gpu->end_time = deadline;
        qpu_fail(late, NO_LANE,
                 "timed out: still running after %u modelled ms, in an endless loop or with too much work "
                 "for one launch",
                 (unsigned)(deadline / CLOCKS_PER_MILLISECOND));
    }
    check_ending(gpu);
}

LaunchResult gpu_launch(Gpu *gpu, const LaunchRequest *request)
{
    assert(request->count && request->deadline <= LATEST_DEADLINE);
    gpu->request = request;
    fenv_t host_environment;
    reset(gpu);
    fegetenv(&host_environment);
    fesetenv(FE_DFL_ENV);
    fesetround(FE_TOWARDZERO);
#ifdef __SSE2_MATH__
    _mm_setcsr(_mm_getcsr() | _MM_DENORMALS_ZERO_ON | _MM_FLUSH_ZERO_ON);
#endif
    if (!setjmp(gpu->report.stop))
        run_launch(gpu);
    fesetenv(&host_environment);
    add_to_stats(gpu, request->count);
    if (!gpu->report.text[0])
        return LAUNCH_DONE;
    return gpu->end_time >= request->deadline ? LAUNCH_TOO_LONG : LAUNCH_FAILED;
}
