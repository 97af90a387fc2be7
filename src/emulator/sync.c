/* Semaphores, the mutex, the host interrupt and the end of a program. */
#include "emulator/report.h"

enum { SEMAPHORE_MOST = 15 };

static void wake_waiters(const Qpu *q, QpuState state, uint32_t semaphore)
{
    for (Qpu *other = q->gpu->qpus; other < q->gpu->qpus + QPU_COUNT; other++)
        if (other->state == state &&
            (state == QPU_AT_MUTEX || other->step->immediate % QPU_SEMAPHORES == semaphore))
            qpu_wake(other, qpu_now(q) + WAKE_CLOCKS);
}

bool semaphore_change(Qpu *q, uint32_t immediate)
{
    uint8_t *count = &q->gpu->semaphores[immediate % QPU_SEMAPHORES];
    bool acquires = immediate & QPU_SEMAPHORE_ACQUIRE;
    if (q->store.running)
        qpu_complain(q, NO_LANE,
                     "uses a semaphore before waiting for its DMA store, which can lock the GPU up");
    if (*count == (acquires ? 0 : SEMAPHORE_MOST)) {
        q->state = QPU_AT_SEMAPHORE;
        return false;
    }
    *count = (uint8_t)(*count + (acquires ? -1 : 1));
    wake_waiters(q, QPU_AT_SEMAPHORE, immediate % QPU_SEMAPHORES);
    qpu_stall_until(q, qpu_now(q) + SEMAPHORE_CLOCKS, EMULATOR_CAUSE_SYNC);
    return true;
}

bool mutex_acquire(Qpu *q)
{
    Gpu *gpu = q->gpu;
    if (!gpu->mutex_holder) {
        gpu->mutex_holder = q;
        gpu->mutex_taken = qpu_now(q);
    } else if (gpu->mutex_holder != q) {
        q->state = QPU_AT_MUTEX;
    }
    return gpu->mutex_holder == q;
}

void mutex_release(Qpu *q)
{
    Gpu *gpu = q->gpu;
    if (gpu->mutex_holder != q)
        qpu_fail(q, NO_LANE, "releases the mutex without holding it");
    gpu->mutex_holder = NULL;
    gpu->stats.busy[EMULATOR_UNIT_MUTEX] += qpu_now(q) + WAKE_CLOCKS - gpu->mutex_taken;
    wake_waiters(q, QPU_AT_MUTEX, 0);
}

void host_interrupt(Qpu *q, uint32_t value)
{
    Gpu *gpu = q->gpu;
    if (!value || !gpu->request->ends_at_interrupt)
        return;
    if (gpu->running_stores)
        qpu_complain(q, NO_LANE,
                     "tells the host that the launch is over before QPU %d has waited for its DMA store",
                     __builtin_ctz(gpu->running_stores));
    gpu->interrupter = q;
}

void thread_end(Qpu *q)
{
    if (q->tmu[0].requested != q->tmu[0].popped || q->tmu[1].requested != q->tmu[1].popped)
        qpu_fail(q, NO_LANE, "ends with a TMU load outstanding");
    if (q->vpm.reads_left)
        qpu_fail(q, NO_LANE, "ends with %u VPM vectors unread", q->vpm.reads_left);
    if (q->gpu->mutex_holder == q)
        qpu_fail(q, NO_LANE, "ends while holding the mutex");
    if (q->load.running || q->store.running)
        qpu_complain(q, NO_LANE, "ends without waiting for its DMA transfer");
    q->state = QPU_IDLE;
    q->gpu->last_to_end = q;
    q->gpu->end_time = later_of(q->gpu->end_time, later_of(qpu_now(q) + INSTRUCTION_CLOCKS, q->store.done));
}
