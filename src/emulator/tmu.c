/* Loads through the caches: the TMUs and the uniform stream. */
#include "emulator/report.h"
#include "emulator/vector.h"

#include <string.h>

/* A wild address is near no buffer, but the first lane's often shows which one was meant. */
static _Noreturn void bad_load(const Qpu *q, int lane, const Vector *addresses)
{
    Phrase first = lane ? describe_address(q->gpu, addresses->lane[0]) : (Phrase){""};
    qpu_fail(q, lane, "loads from memory that is not allocated: %s%s%s",
             describe_address(q->gpu, addresses->lane[lane]).text, lane ? "; lane 0 reads " : "", first.text);
}

/* Junk in an address is harmless if every address that it could make is allocated. */
static void check_junk_addresses(const Qpu *q, const Value *addresses)
{
    for (int lane = 0; lane < QPU_LANES; lane++) {
        uint32_t marks = addresses->marks.lane[lane] & ~3U, bits = addresses->bits.lane[lane];
        for (uint32_t page = (bits & ~marks) / RAM_PAGE_BYTES;
             marks && page <= (bits | marks) / RAM_PAGE_BYTES; page++)
            if (!ram_owns(&q->gpu->ram, page * RAM_PAGE_BYTES))
                report_junk(q, lane, "the address of a load", addresses->origins.lane[lane]);
    }
}

static void add_junk(TmuLoad *load, int lane, Junk junk)
{
    if (!load->junk)
        memset(&load->data.marks, 0, sizeof(Vector));
    load->junk = true;
    if (!load->data.marks.lane[lane])
        load->data.origins.lane[lane] = junk.origin;
    load->data.marks.lane[lane] |= junk.marks;
}

static void collect_marks(Qpu *q, TmuLoad *load)
{
    for (int lane = 0; lane < QPU_LANES; lane++) {
        uint32_t address = load->addresses.lane[lane];
        Junk junk = ram_cached_marks(q->gpu, address);
        if (junk.marks) {
            add_junk(load, lane, junk);
            ram_note_junk_load(q, address);
        }
    }
}

typedef struct {
    Qpu *q;
    TmuLoad *load;
    TmuTiming *unit;
    Clock start, arrival;
    bool suspect;
} Request;

/* Whether a lower lane reads the same line. */
static bool came_earlier(const Request *request, int lane)
{
    const Vector *addresses = &request->load->addresses, *lanes = &request->q->slots[SLOT_LANE_NUMBER].bits;
    Part same = {0};
    EACH_PART (p)
        same |= is_zero((PARTS(*addresses)[p] ^ addresses->lane[lane]) / LINE_BYTES) &
                signed_above(splat((uint32_t)lane), PARTS(*lanes)[p]);
    return any_set(same);
}

/* A request reads a line once, even if one of its own lanes has evicted it since. */
static inline void look_up(Request *request, int lane, bool may_evict_itself)
{
    Gpu *gpu = request->q->gpu;
    uint32_t address = request->load->addresses.lane[lane], number = address / LINE_BYTES,
             set = number % TMU_LINES;
    const RamLine *line = ram_fetched_line(&gpu->ram, address);
    if (!line && !(line = ram_fetch_line(gpu, address)))
        bad_load(request->q, lane, &request->load->addresses);
    request->suspect |= ram_line_suspect(line);
    TmuTiming *unit = request->unit;
    if (unit->line[set] != number) {
        if (may_evict_itself && came_earlier(request, lane))
            return;
        unit->line[set] = number;
        unit->arrival[set] = timing_l2c_read(&gpu->timing, number, request->start);
    }
    request->arrival = later_of(request->arrival, unit->arrival[set]);
}

/* A line that the TMU holds has been through look_up already, so most of that can be skipped. An empty
 * TMU seems to hold line 0. */
OUT_OF_LINE void gather_scattered(Request *request, bool may_evict_itself)
{
    const TmuTiming *unit = request->unit;
    const RamLine *lines = request->q->gpu->ram.lines;
    const uint8_t *bytes = request->q->gpu->ram.bytes;
    TmuLoad *load = request->load;
    Clock arrival = 0;
    uint64_t suspect = 0;
#pragma GCC unroll 4
    for (int lane = 0; lane < QPU_LANES; lane++) {
        uint32_t address = load->addresses.lane[lane], number = address / LINE_BYTES,
                 offset = ram_offset(address);
        if (UNLIKELY(unit->line[number % TMU_LINES] != number || !number)) {
            look_up(request, lane, may_evict_itself);
        } else {
            arrival = later_of(arrival, unit->arrival[number % TMU_LINES]);
            suspect |= ram_line_suspect(&lines[offset / LINE_BYTES]);
        }
        load->data.bits.lane[lane] = *(const uint32_t *)(bytes + offset);
    }
    request->arrival = later_of(request->arrival, arrival);
    request->suspect |= suspect;
}

static void gather(Request *request, const Vector *written)
{
    const Ram *ram = &request->q->gpu->ram;
    TmuLoad *load = request->load;
    uint32_t first = written->lane[0] & ~3U;
    Part not_consecutive = {0}, spread = {0};
    EACH_PART (p) {
        Part addresses = PARTS(load->addresses)[p] = PARTS(*written)[p] & ~3U;
        not_consecutive |= addresses ^ (first + 4 * PARTS(request->q->slots[SLOT_LANE_NUMBER].bits)[p]);
        spread |= addresses ^ first;
    }
    if (!any_set(not_consecutive)) {
        look_up(request, 0, false);
        if (first % LINE_BYTES)
            look_up(request, QPU_LANES - (int)(first % LINE_BYTES) / 4, false);
        memcpy(&load->data.bits, ram_bytes(ram, first), sizeof(Vector));
    } else if (!any_set(spread)) {
        look_up(request, 0, false);
        vector_fill(&load->data.bits, *(const uint32_t *)ram_bytes(ram, first));
    } else {
        gather_scattered(request, any_set(spread / (TMU_LINES * LINE_BYTES)));
    }
}

/* A slice's last two QPUs have the names of its TMUs swapped. */
static TmuTiming *unit_of(const Qpu *q, unsigned tmu)
{
    bool swapped = q->number % QPUS_PER_SLICE >= 2 && !q->tmu_noswap;
    return &q->gpu->timing.tmus[q->number / QPUS_PER_SLICE * 2 + (tmu ^ swapped)];
}

void tmu_request(Qpu *q, unsigned tmu, unsigned slot)
{
    TmuQueue *queue = &q->tmu[tmu];
    const Value *addresses = &q->slots[slot];
    if (queue->requested - queue->popped == QPU_TMU_DEPTH)
        qpu_fail(q, NO_LANE, "has more than %d loads outstanding on TMU%u", QPU_TMU_DEPTH, tmu);
    if (q->junk[slot])
        check_junk_addresses(q, addresses);
    q->tmu_used = true;

    TmuLoad *load = &queue->loads[queue->requested++ % QPU_TMU_DEPTH];
    TmuTiming *unit = unit_of(q, tmu);
    Clock start = later_of(qpu_now(q), unit->free);
    unit->free = start + TMU_ISSUE_CLOCKS;
    unit->busy += TMU_ISSUE_CLOCKS;
    Request request = {q, load, unit, start, start, false};
    gather(&request, &addresses->bits);
    load->ready = request.arrival + TMU_LATENCY_CLOCKS;
    load->stale_stores = q->gpu->ram.stale_stores;
    load->junk = false;
    for (int lane = 0; q->junk[slot] && lane < QPU_LANES; lane++)
        if (addresses->marks.lane[lane] & ~3U)
            add_junk(load, lane, (Junk){~0U, addresses->origins.lane[lane]});
    if (request.suspect)
        collect_marks(q, load);
}

static bool any_line_stale(const Ram *ram, const Vector *addresses)
{
    uint64_t stale = 0;
#pragma GCC unroll 16
    for (int lane = 0; lane < QPU_LANES; lane++)
        stale |= ram_known_line(ram, addresses->lane[lane])->stale;
    return stale;
}

const TmuLoad *tmu_pop(Qpu *q, unsigned tmu)
{
    TmuQueue *queue = &q->tmu[tmu];
    if (queue->requested == queue->popped)
        qpu_fail(q, NO_LANE, "waits for ever on TMU%u, which has no load outstanding", tmu);
    TmuLoad *load = &queue->loads[queue->popped++ % QPU_TMU_DEPTH];
    qpu_stall_until(q, load->ready, EMULATOR_CAUSE_TMU);
    /* Until now the load could still have been overtaken by a store. */
    if (load->stale_stores != q->gpu->ram.stale_stores && any_line_stale(&q->gpu->ram, &load->addresses))
        collect_marks(q, load);
    return load;
}

void tmu_set_noswap(Qpu *q, uint32_t value)
{
    if (q->tmu_used && q->tmu_noswap != (value & 1))
        qpu_fail(q, NO_LANE, "changes tmu_noswap after using a TMU");
    q->tmu_noswap = value & 1;
}

/* The hardware reads ahead, by an amount that is unknown; a line is assumed. */
static const RamLine *prefetch_uniforms(Qpu *q)
{
    Gpu *gpu = q->gpu;
    uint32_t address = q->uniform_address;
    const RamLine *line = ram_fetched_line(&gpu->ram, address);
    if (!line && !(line = ram_fetch_line(gpu, address)))
        qpu_fail(q, NO_LANE, "takes uniforms from memory that is not allocated: %s",
                 describe_address(gpu, address).text);
    if (!ram_fetched_line(&gpu->ram, address + LINE_BYTES) && !ram_fetch_line(gpu, address + LINE_BYTES))
        qpu_complain(q, NO_LANE,
                     "takes uniforms from the last 64 bytes of an allocation, which the hardware reads past");
    return line;
}

void uniforms_restart(Qpu *q, uint32_t address)
{
    if (address % 4)
        qpu_fail(q, NO_LANE, "takes uniforms from an unaligned address: %s",
                 describe_address(q->gpu, address).text);
    q->uniform_address = address;
    q->uniform_line = NULL;
    if (address)
        prefetch_uniforms(q);
}

bool read_in_turn(Qpu *q, CacheSet *set, uint32_t line, EmulatorCause cache)
{
    Clock miss_clocks = cache == EMULATOR_CAUSE_UNIFORMS ? UNIFORM_MISS_CLOCKS : INSTRUCTION_MISS_CLOCKS;
    if (qpu_must_yield(q))
        return false;
    qpu_stall_until(q, timing_cached_read(&q->gpu->timing, set, line, qpu_now(q), miss_clocks), cache);
    return true;
}

bool uniforms_enter_line(Qpu *q)
{
    uint32_t number = q->uniform_address / LINE_BYTES;
    CacheSet *set = &q->uniform_cache[number % UNIFORM_SETS];
    if (!cache_quiet_hit(set, number, qpu_now(q)) && !read_in_turn(q, set, number, EMULATOR_CAUSE_UNIFORMS))
        return false;
    q->uniform_line = prefetch_uniforms(q);
    return true;
}
