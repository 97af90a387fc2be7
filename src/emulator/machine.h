/* The simulated GPU's state, shared by the files of this folder. */
#ifndef VC4CC_EMULATOR_MACHINE_H
#define VC4CC_EMULATOR_MACHINE_H

#include "emulator/block.h"
#include "emulator/ram.h"
#include "emulator/timing.h"

#include <setjmp.h>

enum { QPUS_PER_SLICE = 4, QPU_COUNT = QPUS_PER_SLICE * SLICE_COUNT, VPM_ROWS = 64, VPM_ROW_BYTES = 64 };

typedef struct {
    _Alignas(64) uint32_t lane[QPU_LANES];
} Vector;

/* `marks` has a bit set for each bit that is junk, and `origins` says where each lane's junk came from. Both
 * mean something only while a flag kept beside the value says that it holds junk. */
typedef struct {
    Vector bits, marks, origins;
} Value;

typedef struct {
    Value data;
    Vector addresses;
    Clock ready;
    uint64_t stale_stores; /* Ram.stale_stores at the request */
    bool junk;
} TmuLoad;

typedef struct {
    TmuLoad loads[QPU_TMU_DEPTH];
    uint32_t requested, popped;
} TmuQueue;

/* The words of the VPM that an access touches. */
typedef struct {
    uint64_t rows;
    uint16_t columns;
} VpmArea;

/* A DMA transfer counts as running until its QPU has waited for it, whatever the clock says. */
typedef struct {
    uint32_t setup, pitch_word; /* as written; 0 until then */
    bool running;
    uint32_t address, rows, row_bytes, pitch, span;
    uint32_t element_bytes;
    uint32_t vpm_start, vpm_step; /* in bytes along a row, or down a column if `vertical` */
    uint32_t column, column_step; /* if `vertical` */
    bool vertical;
    VpmArea area;
    Clock done;
} Transfer;

typedef struct {
    uint32_t write_setup, read_setup, reads_left;
    bool write_set_up;
    Clock read_ready;
    VpmArea in_fifo[2]; /* writes that other QPUs may not see yet */
    uint64_t rows_used;
} VpmPort;

typedef enum { QPU_IDLE, QPU_RUNNING, QPU_AT_SEMAPHORE, QPU_AT_MUTEX } QpuState;

/* A QPU's time, then its number in the low four bits. */
typedef uint32_t Turn;
#define NO_TURN UINT32_MAX
enum { LATEST_DEADLINE = 1000 * CLOCKS_PER_MILLISECOND }; /* leaves a Turn room for any stall that follows */

typedef struct {
    uint32_t uniforms, code;
} UserProgram;

typedef struct {
    UserProgram programs[QPU_COUNT];
    uint32_t count;
    bool clears_caches;
    bool ends_at_interrupt; /* as the firmware's launches do; a host that polls the registers needs none */
    Clock deadline;
} LaunchRequest;

typedef struct Gpu Gpu;

struct Qpu {
    Value slots[SLOT_COUNT];
    bool junk[SLOT_COUNT];
    Gpu *gpu;
    unsigned number;
    CacheSet *instruction_cache, *uniform_cache; /* its slice's */

    /* A launch starts with these zeroed. */
    QpuState state;
    Block *block;
    const Step *step;
    Clock block_start; /* stalls move it on, so that steps need not count clocks */
    uint32_t next_address;
    bool branch_taken;
    uint32_t last_line; /* the last entry of the line table that an earlier block ran under, plus 1 */
    uint32_t code_line; /* the cache line being run */
    uint32_t uniform_address;
    const RamLine *uniform_line; /* NULL when the next read must look it up */
    bool tmu_noswap, tmu_used;
    VpmPort vpm;
    Transfer load, store;
    TmuQueue tmu[2];
};

typedef struct {
    _Alignas(64) uint8_t bytes[VPM_ROWS * VPM_ROW_BYTES];
    uint8_t marks[VPM_ROWS * VPM_ROW_BYTES]; /* always up to date */
    uint32_t origins[VPM_ROWS * QPU_LANES];
    uint8_t lane_bytes[VPM_ROWS]; /* the spacing of the lanes last written to each row, for reports */
    uint64_t marked_rows;         /* rows that may hold junk */
    uint64_t used_rows, shared_rows;
} Vpm;

typedef struct {
    char text[2560];
    const char *warned[32];
    unsigned warning_count;
    jmp_buf stop;
} Report;

struct Gpu {
    Qpu qpus[QPU_COUNT];
    Vpm vpm;
    Ram ram;
    Timing timing;
    BlockCache blocks;
    Report report;
    bool lenient;
    void (*run_qpu)(Qpu *q);

    EmulatorLaunch launch; /* zeroed if there is no description */
    EmulatorStats stats;
    EmulatorCost *profile, *line_profile;
    uint64_t random;

    Turn turns[QPU_COUNT + 1]; /* of the QPUs that can run, in order; the first is running on the host */
    Clock run_limit, end_time;
    uint8_t semaphores[QPU_SEMAPHORES];
    const LaunchRequest *request;
    const Qpu *mutex_holder, *interrupter, *last_to_end;
    Clock mutex_taken;
    uint32_t running_stores; /* a bit for each QPU */
    uint32_t pitch_word, pitch_writers;
    bool pitch_varies;
};

static inline Clock qpu_now(const Qpu *q)
{
    return q->block_start + (Clock)q->step->instruction * INSTRUCTION_CLOCKS;
}

static inline uint32_t qpu_address(const Qpu *q)
{
    return q->block->address + (uint32_t)q->step->instruction * QPU_INSTRUCTION_BYTES;
}

static inline Turn qpu_turn(const Qpu *q)
{
    return (Turn)qpu_now(q) << 4 | q->number;
}

/* A QPU runs ahead of the others freely, but touches what they share only when it is the furthest behind. */
static inline bool qpu_must_yield(const Qpu *q)
{
    return qpu_turn(q) > q->gpu->turns[1];
}

#ifdef __SSE2_MATH__
enum { HOST_FLUSHES_DENORMALS = true }; /* during a launch */
#else
enum { HOST_FLUSHES_DENORMALS = false };
#endif

/* launch.c. The limits are out of the compiler's sight, which would build each anew for every operation. */
typedef struct {
    Vector magnitude, largest_easy, largest_denormal;
} FloatLimits;
extern const FloatLimits float_limits __attribute__((visibility("hidden")));

typedef enum { LAUNCH_DONE, LAUNCH_FAILED, LAUNCH_TOO_LONG } LaunchResult;
void gpu_init(Gpu *gpu);
LaunchResult gpu_launch(Gpu *gpu, const LaunchRequest *request);
void qpu_jitter(Qpu *q);
void qpu_wake(Qpu *q, Clock time);

/* execute.c, which x86-64 builds twice. Runs until the QPU must yield, blocks or ends. */
void qpu_run(Qpu *q);
void qpu_run_avx2(Qpu *q);

/* profile.c */
uint32_t line_entry(const Gpu *gpu, uint32_t address); /* plus 1; 0 in a shared routine */
uint32_t qpu_line_entry(const Qpu *q);
void profile_block(Qpu *q);
void profile_stall(Qpu *q, EmulatorCause cause, Clock clocks);

static inline void qpu_stall_until(Qpu *q, Clock time, EmulatorCause cause)
{
    Clock now = qpu_now(q);
    if (time <= now)
        return;
    q->block_start += time - now;
    q->gpu->stats.total.clocks[cause] += time - now;
    if (q->gpu->profile)
        profile_stall(q, cause, time - now);
}

/* tmu.c. A function that returns false has done nothing: its QPU must yield and try again. */
void tmu_request(Qpu *q, unsigned tmu, unsigned slot);
const TmuLoad *tmu_pop(Qpu *q, unsigned tmu);
void tmu_set_noswap(Qpu *q, uint32_t value);
void uniforms_restart(Qpu *q, uint32_t address);
bool uniforms_enter_line(Qpu *q);
bool read_in_turn(Qpu *q, CacheSet *set, uint32_t line, EmulatorCause cache);

/* vpm.c */
void vpm_reset(Vpm *vpm);
void vpm_set_up(Qpu *q, QpuSide side, uint32_t word);
void vpm_read(Qpu *q, unsigned slot);
void vpm_write(Qpu *q, unsigned slot);
void vpm_check_access(Qpu *q, VpmArea area, bool writes);

/* dma.c */
void dma_set_up(Qpu *q, QpuSide side, uint32_t word);
void dma_wait(Qpu *q, QpuSide side);
void dma_load(Qpu *q, uint32_t address);
void dma_store(Qpu *q, uint32_t address);
uint64_t dma_unfinished_bytes(const Gpu *gpu, uint32_t line_address);

/* sync.c */
bool semaphore_change(Qpu *q, uint32_t immediate);
bool mutex_acquire(Qpu *q);
void mutex_release(Qpu *q);
void host_interrupt(Qpu *q, uint32_t value);
void thread_end(Qpu *q);

#endif
