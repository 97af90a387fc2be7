/* A QPU's own reads and writes of the VPM. */
#include "emulator/report.h"

#include <string.h>

enum { SETUP_HORIZONTAL = 1 << 11, SETUP_LANED = 1 << 10, SETUP_ADDRESS = 0xff };

/* Lane i is `bytes` wide and lies `first + i * spacing` bytes along a row, or down a column. */
typedef struct {
    uint32_t origin, first, spacing, bytes;
    bool horizontal;
    VpmArea area;
} Access;

void vpm_reset(Vpm *vpm)
{
    memset(vpm->bytes, 0xa5, sizeof vpm->bytes);
    memset(vpm->marks, 0xff, sizeof vpm->marks);
    memset(vpm->lane_bytes, 4, sizeof vpm->lane_bytes);
    for (uint32_t word = 0; word < COUNT_OF(vpm->origins); word++)
        vpm->origins[word] = word / QPU_LANES << 4 | JUNK_UNSET_VPM;
    vpm->marked_rows = ~0ULL;
    vpm->used_rows = vpm->shared_rows = 0;
}

void vpm_set_up(Qpu *q, QpuSide side, uint32_t word)
{
    VpmPort *port = &q->vpm;
    if (word >> 31) {
        dma_set_up(q, side, word);
    } else if (word >> 30 || (word >> 8 & 3) == 3) {
        qpu_fail(q, NO_LANE, "writes the reserved VPM setup 0x%08x", word);
    } else if (side == QPU_SIDE_B) {
        port->write_setup = word;
        port->write_set_up = true;
    } else {
        if (port->reads_left)
            qpu_fail(q, NO_LANE, "sets up a VPM read with %u vectors of the last one unread",
                     port->reads_left);
        port->read_setup = word;
        port->reads_left = ((word >> 20) - 1) % 16 + 1;
        port->read_ready = qpu_now(q) + VPM_READ_CLOCKS;
    }
}

/* Also moves the setup on by its stride. */
static inline Access next_access(uint32_t *setup)
{
    uint32_t size = *setup >> 8 & 3, part_bits = 2 - size, address = *setup & SETUP_ADDRESS;
    uint32_t part = address & ((1U << part_bits) - 1), word = address >> part_bits & 63;
    Access access = {.bytes = 1U << size, .horizontal = *setup & SETUP_HORIZONTAL};
    access.spacing = *setup & SETUP_LANED ? 4 : access.bytes;
    access.first = part * access.bytes * (*setup & SETUP_LANED ? 1 : QPU_LANES);
    uint64_t words = byte_range(access.first / 4, access.spacing * 4);
    if (access.horizontal) {
        access.origin = word * VPM_ROW_BYTES;
        access.area = (VpmArea){1ULL << word, (uint16_t)words};
    } else {
        access.origin = (word & 48) * VPM_ROW_BYTES + (word & 15) * 4;
        access.area = (VpmArea){words << (word & 48), (uint16_t)(1U << (word & 15))};
    }
    uint32_t stride = ((*setup >> 12) - 1) % 64 + 1;
    *setup = (*setup & ~(uint32_t)SETUP_ADDRESS) | ((address + stride) & SETUP_ADDRESS);
    return access;
}

static uint32_t lane_offset(const Access *access, uint32_t lane)
{
    uint32_t along = access->first + lane * access->spacing;
    return access->origin + (access->horizontal ? along : along / 4 * VPM_ROW_BYTES + along % 4);
}

static bool overlap(VpmArea a, VpmArea b)
{
    return (a.rows & b.rows) && (a.columns & b.columns);
}

static void check_against_dma(const Qpu *q, const Qpu *owner, VpmArea area, bool writes)
{
    if (owner->load.running && overlap(area, owner->load.area))
        qpu_complain(q, NO_LANE, "uses VPM row %d before QPU %u has waited for the DMA load that fills it",
                     __builtin_ctzll(area.rows & owner->load.area.rows), owner->number);
    if (writes && owner->store.running && overlap(area, owner->store.area))
        qpu_complain(q, NO_LANE,
                     "overwrites VPM row %d before QPU %u has waited for the DMA store that reads it",
                     __builtin_ctzll(area.rows & owner->store.area.rows), owner->number);
}

void vpm_check_access(Qpu *q, VpmArea area, bool writes)
{
    Vpm *vpm = &q->gpu->vpm;
    vpm->shared_rows |= area.rows & vpm->used_rows & ~q->vpm.rows_used;
    vpm->used_rows |= area.rows;
    q->vpm.rows_used |= area.rows;
    if (!(area.rows & vpm->shared_rows))
        check_against_dma(q, q, area, writes);
    else
        for (const Qpu *owner = q->gpu->qpus; owner < q->gpu->qpus + QPU_COUNT; owner++)
            check_against_dma(q, owner, area, writes);
}

static bool in_another_fifo(const Qpu *q, VpmArea area)
{
    if (!(area.rows & q->gpu->vpm.shared_rows))
        return false;
    for (const Qpu *other = q->gpu->qpus; other < q->gpu->qpus + QPU_COUNT; other++)
        if (other != q && (overlap(area, other->vpm.in_fifo[0]) || overlap(area, other->vpm.in_fifo[1])))
            return true;
    return false;
}

static bool read_lanes(const Qpu *q, const Access *access, Value *value)
{
    const Vpm *vpm = &q->gpu->vpm;
    uint32_t mask = (uint32_t)byte_range(0, 8 * access->bytes), any = 0;
    for (uint32_t lane = 0; lane < QPU_LANES; lane++) {
        uint32_t offset = lane_offset(access, lane), word = offset / 4, shift = offset % 4 * 8;
        uint32_t marks = ((const uint32_t *)vpm->marks)[word] >> shift & mask;
        value->bits.lane[lane] = ((const uint32_t *)vpm->bytes)[word] >> shift & mask;
        value->origins.lane[lane] =
            marks ? vpm->origins[word] : junk_origin(JUNK_NARROW_READ, qpu_address(q));
        any |= value->marks.lane[lane] = marks | ~mask;
    }
    return any;
}

void vpm_read(Qpu *q, unsigned slot)
{
    VpmPort *port = &q->vpm;
    const Vpm *vpm = &q->gpu->vpm;
    Value *value = &q->slots[slot];
    if (!port->reads_left--)
        qpu_fail(q, NO_LANE, "waits for ever on a VPM read that was not set up");
    qpu_stall_until(q, port->read_ready, EMULATOR_CAUSE_VPM);
    Access access = next_access(&port->read_setup);
    vpm_check_access(q, access.area, false);
    port->in_fifo[0].rows = port->in_fifo[1].rows = 0;
    if (access.horizontal && access.bytes == 4 && !(vpm->marked_rows & access.area.rows)) {
        memcpy(&value->bits, vpm->bytes + access.origin, sizeof(Vector));
        q->junk[slot] = false;
    } else {
        q->junk[slot] = read_lanes(q, &access, value);
    }
    if (in_another_fifo(q, access.area) && !q->gpu->lenient) {
        q->junk[slot] = true;
        for (int lane = 0; lane < QPU_LANES; lane++) {
            value->marks.lane[lane] = ~0U;
            value->origins.lane[lane] = junk_origin(JUNK_IN_FIFO, qpu_address(q));
        }
    }
}

static void write_lanes(Vpm *vpm, const Access *access, const Value *value, bool junk)
{
    for (uint32_t lane = 0; lane < QPU_LANES; lane++) {
        uint32_t offset = lane_offset(access, lane), word = offset / 4, shift = offset % 4 * 8;
        uint32_t mask = (uint32_t)byte_range(shift, 8 * access->bytes);
        uint32_t *bits = (uint32_t *)vpm->bytes + word, *marks = (uint32_t *)vpm->marks + word;
        uint32_t new_marks = junk ? value->marks.lane[lane] << shift & mask : 0;
        *bits = (*bits & ~mask) | (value->bits.lane[lane] << shift & mask);
        *marks = (*marks & ~mask) | new_marks;
        if (new_marks)
            vpm->origins[word] = value->origins.lane[lane];
    }
}

void vpm_write(Qpu *q, unsigned slot)
{
    VpmPort *port = &q->vpm;
    Vpm *vpm = &q->gpu->vpm;
    const Value *value = &q->slots[slot];
    if (!port->write_set_up)
        qpu_fail(q, NO_LANE, "writes to the VPM with no write setup");
    Access access = next_access(&port->write_setup);
    vpm_check_access(q, access.area, true);
    port->in_fifo[1] = port->in_fifo[0];
    port->in_fifo[0] = access.area;
    vpm->lane_bytes[access.origin / VPM_ROW_BYTES] = (uint8_t)access.spacing;
    if (!access.horizontal || access.bytes != 4) {
        write_lanes(vpm, &access, value, q->junk[slot]);
    } else {
        memcpy(vpm->bytes + access.origin, &value->bits, sizeof(Vector));
        if (q->junk[slot]) {
            memcpy(vpm->marks + access.origin, &value->marks, sizeof(Vector));
            memcpy(vpm->origins + access.origin / 4, &value->origins, sizeof(Vector));
        } else if (vpm->marked_rows & access.area.rows) {
            memset(vpm->marks + access.origin, 0, sizeof(Vector));
            vpm->marked_rows &= ~access.area.rows;
        }
    }
    if (q->junk[slot])
        vpm->marked_rows |= access.area.rows;
}
