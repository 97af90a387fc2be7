/* The interpreter's loop. On x86-64 this file is built a second time for AVX2. */
#include "emulator/lanes.h"
#include "emulator/report.h"

#ifndef QPU_RUN
#define QPU_RUN qpu_run
#endif

static inline uint32_t defined_lane(const Qpu *q, unsigned slot, int lane, const char *use)
{
    const Value *value = &q->slots[slot];
    if (UNLIKELY(q->junk[slot] && value->marks.lane[lane]))
        report_junk(q, lane, use, value->origins.lane[lane]);
    return value->bits.lane[lane];
}

/* Junk lanes matter only if no defined lane has settled the vote. */
OUT_OF_LINE void check_vote(const Qpu *q, unsigned deciding)
{
    Vector unsure;
    Part settled = {0};
    EACH_PART (p) {
        PARTS(unsure)[p] = condition_marks(q, deciding, p);
        settled |= condition_part(q, deciding, p) & ~PARTS(unsure)[p];
    }
    for (int lane = 0; lane < QPU_LANES && !any_set(settled); lane++)
        if (unsure.lane[lane])
            report_junk(q, lane, "a branch condition", q->slots[condition_slot(deciding)].origins.lane[lane]);
}

/* "All lanes hold" is "no lane fails", so every vote looks for one lane of a deciding condition. */
INLINE bool vote(const Qpu *q, unsigned cond)
{
    bool needs_all = !(cond & 2);
    unsigned deciding = QPU_IF_Z + cond / 4 * 2 + ((cond & 1) ^ needs_all);
    Part found = {0};
    if (UNLIKELY(q->junk[condition_slot(deciding)]))
        check_vote(q, deciding);
    EACH_PART (p)
        found |= condition_part(q, deciding, p);
    return any_set(found) != needs_all;
}

/* Sources disagree on which lane a branch reads, so all must agree. */
OUT_OF_LINE uint32_t branch_register(const Qpu *q, unsigned slot)
{
    uint32_t target = q->slots[slot].bits.lane[QPU_LANES - 1];
    Part doubt = {0};
    EACH_PART (p)
        doubt |= (PARTS(q->slots[slot].bits)[p] ^ target) | marks_of(q, slot, p);
    for (int lane = 0; any_set(doubt) && lane < QPU_LANES; lane++)
        if (defined_lane(q, slot, lane, "a branch target") != target)
            qpu_complain(q, lane, "branches through a register whose lanes differ");
    return target;
}

INLINE void run_branch(Qpu *q, const Step *step)
{
    q->branch_taken = step->mode == QPU_BR_ALWAYS || vote(q, step->mode);
    q->next_address = step->immediate;
    if (step->a != SLOT_SMALL && q->branch_taken)
        q->next_address += branch_register(q, step->a);
}

INLINE bool fetch_line(Qpu *q, uint32_t line)
{
    CacheSet *set = &q->instruction_cache[line % INSTRUCTION_SETS];
    if (line != q->code_line && UNLIKELY(!cache_quiet_hit(set, line, qpu_now(q))) &&
        !read_in_turn(q, set, line, EMULATOR_CAUSE_INSTRUCTION_CACHE))
        return false;
    q->code_line = line;
    return true;
}

INLINE bool read_uniform(Qpu *q, const Step *step)
{
    if (!q->uniform_line && !uniforms_enter_line(q))
        return false;
    uint32_t address = q->uniform_address;
    set_constant(q, step, *(const uint32_t *)ram_bytes(&q->gpu->ram, address));
    if (UNLIKELY(ram_line_suspect(q->uniform_line))) {
        set_junk(q, step, ram_cached_marks(q->gpu, address));
        ram_note_junk_load(q, address);
    }
    q->uniform_address = address + 4;
    if (q->uniform_address % LINE_BYTES == 0)
        q->uniform_line = NULL;
    return true;
}

static bool write_control(Qpu *q, const Step *step)
{
    switch (step->immediate) {
    case QPU_WRITE_SETUP: vpm_set_up(q, step->mode, defined_lane(q, step->a, 0, "a VPM or DMA setup")); break;
    case QPU_WRITE_UNIFORM_ADDRESS:
        uniforms_restart(q, defined_lane(q, step->a, 0, "the address of uniforms"));
        break;
    case QPU_WRITE_TMU_NOSWAP: tmu_set_noswap(q, defined_lane(q, step->a, 0, "tmu_noswap")); break;
    default:
        if (qpu_must_yield(q))
            return false;
        host_interrupt(q, defined_lane(q, step->a, 0, "the host interrupt"));
    }
    return true;
}

static bool start_transfer(Qpu *q, const Step *step)
{
    dma_wait(q, step->mode);
    if (qpu_must_yield(q))
        return false;
    if (step->mode == QPU_SIDE_B)
        dma_store(q, defined_lane(q, step->a, 0, "the address of a store"));
    else
        dma_load(q, defined_lane(q, step->a, 0, "the address of a load"));
    return true;
}

INLINE void count_block(Qpu *q)
{
    Gpu *gpu = q->gpu;
    gpu->stats.instructions += q->block->instruction_count;
    if (UNLIKELY(gpu->profile))
        profile_block(q);
}

/* False if the QPU is now too far ahead of the others. */
INLINE bool next_block(Qpu *q)
{
    Block *block = q->block, **known = &block->next[q->branch_taken];
    uint32_t address =
        q->branch_taken ? q->next_address : block->address + block->instruction_count * QPU_INSTRUCTION_BYTES;
    count_block(q);
    q->branch_taken = false;
    q->block_start += (Clock)block->instruction_count * INSTRUCTION_CLOCKS;
    q->last_line = block->last_line ? block->last_line : q->last_line;
    if (UNLIKELY(!*known || (*known)->address != address)) {
        block_enter(q, address);
        *known = q->block;
    }
    q->block = *known;
    q->step = q->block->steps;
    if (UNLIKELY(q->gpu->launch.shuffle_seed))
        qpu_jitter(q);
    return q->block_start <= q->gpu->run_limit;
}

/* The steps that reach outside the QPU's registers. False if it must yield, and later try the step again. */
INLINE bool run_outward(Qpu *q, const Step *step, StepKind kind)
{
    q->step = step;
    switch (kind) {
    case STEP_FETCH: return fetch_line(q, step->immediate);
    case STEP_UNIFORM: return read_uniform(q, step);
    case STEP_BRANCH: run_branch(q, step); return true;
    case STEP_VPM_READ: vpm_read(q, step->dest); return true;
    case STEP_VPM_WRITE: vpm_write(q, step->a); return true;
    case STEP_CONTROL: return write_control(q, step);
    case STEP_DMA_START: return start_transfer(q, step);
    case STEP_DMA_WAIT: dma_wait(q, step->mode); return true;
    case STEP_SEMAPHORE: return !qpu_must_yield(q) && semaphore_change(q, step->immediate);
    case STEP_MUTEX_ACQUIRE: return !qpu_must_yield(q) && mutex_acquire(q);
    case STEP_MUTEX_RELEASE: return !qpu_must_yield(q) && (mutex_release(q), true);
    case STEP_TMU_REQUEST: return !qpu_must_yield(q) && (tmu_request(q, step->mode, step->a), true);
    case STEP_TMU_POP: {
        const TmuLoad *load = tmu_pop(q, step->mode);
        copy_value(q, step, &load->data, load->junk);
        return true;
    }
    case STEP_BROKEN_RULES: report_broken_rules(q, step->immediate); return true;
    case STEP_UNUSABLE: report_unusable(q, step->mode);
    default:
        count_block(q);
        thread_end(q);
        return false;
    }
}

/* clang-format off */
#define OUTWARD_STEPS(X)                                                                        \
    X(FETCH) X(UNIFORM) X(BRANCH) X(VPM_READ) X(VPM_WRITE) X(CONTROL) X(DMA_START) X(DMA_WAIT)  \
    X(SEMAPHORE) X(MUTEX_ACQUIRE) X(MUTEX_RELEASE) X(TMU_REQUEST) X(TMU_POP) X(BROKEN_RULES) X(UNUSABLE) X(END)
/* clang-format on */

#define LANE_STEPS(X)                                                           \
    X(MOVE, run_move(q, step))                                                  \
    X(MOVE_IF, run_move_if(q, step))                                            \
    X(CONSTANT, set_constant(q, step, step->immediate))                         \
    X(LINK, q->branch_taken ? set_constant(q, step, step->immediate) : (void)0) \
    X(LANE_CONSTANTS, run_lane_constants(q, step))                              \
    X(BROADCAST, run_broadcast(q, step))                                        \
    X(BROADCAST_QUADS, run_permute(q, step, 0, 0, 3))                           \
    X(ROTATE, run_rotate(q, step, QPU_LANES - 1))                               \
    X(ROTATE_QUADS, run_rotate(q, step, 3))                                     \
    X(UNPACK, run_unpack(q, step))                                              \
    X(PACK, run_pack(q, step))                                                  \
    X(SATURATING_ADD, run_alu(q, step, STEP_SATURATING_ADD))                    \
    X(MARK_OVERFLOW, run_mark_overflow(q, step))                                \
    X(SFU, run_sfu(q, step))

/* Each handler ends in a jump of its own, which the host predicts far better than one shared by all. */
#define AS_HANDLER(id, action) \
    step_##id : action;        \
    goto *handlers[(++step)->kind];
#define AS_ALU_HANDLER(id, ...) AS_HANDLER(id, run_alu(q, step, STEP_##id))
#define AS_CARRY_HANDLER(id) AS_ALU_HANDLER(CARRY_##id, )
#define AS_OUTWARD_HANDLER(id) AS_HANDLER(id, if (!run_outward(q, step, STEP_##id)) return )

#define AS_ENTRY(id, ...) [STEP_##id] = &&step_##id,
#define AS_CARRY_ENTRY(id) AS_ENTRY(CARRY_##id)

void QPU_RUN(Qpu *q)
{
    static const void *const handlers[] = {QPU_OPS(AS_ENTRY) CARRY_STEPS(AS_CARRY_ENTRY) LANE_STEPS(AS_ENTRY)
                                               OUTWARD_STEPS(AS_ENTRY) AS_ENTRY(NEXT_BLOCK)};
    const Step *step = q->step;
    goto *handlers[step->kind];

    QPU_OPS(AS_ALU_HANDLER)
    CARRY_STEPS(AS_CARRY_HANDLER)
    LANE_STEPS(AS_HANDLER)
    OUTWARD_STEPS(AS_OUTWARD_HANDLER)

step_NEXT_BLOCK:
    if (!next_block(q))
        return;
    step = q->step;
    goto *handlers[step->kind];
}
