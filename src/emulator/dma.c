/* Transfers between the VPM and RAM. The data moves as soon as one starts; until its QPU has waited for it,
 * whatever could tell the difference is an error or gives junk. */
#include "emulator/report.h"

#include <string.h>

enum { LONGEST_PITCH = 8191, BLOCK_MODE = 1 << 16, COLUMN_BYTES = VPM_ROWS * 4 };

static uint32_t field(uint32_t word, unsigned low, unsigned width)
{
    return word >> low & ((1U << width) - 1);
}

/* A count in which 0 stands for the largest. */
static uint32_t count_field(uint32_t word, unsigned low, unsigned width)
{
    return field(word - (1U << low), low, width) + 1;
}

static void set_load_pitch(Qpu *q, uint32_t word)
{
    Gpu *gpu = q->gpu;
    q->load.pitch_word = word;
    gpu->pitch_varies |= gpu->pitch_writers && gpu->pitch_word != word;
    gpu->pitch_writers |= 1U << q->number;
    gpu->pitch_word = word;
    if (gpu->pitch_varies && gpu->pitch_writers != 1U << q->number)
        qpu_complain(q, NO_LANE,
                     "sets a second DMA load pitch in one launch; the QPUs may share that register");
}

void dma_set_up(Qpu *q, QpuSide side, uint32_t word)
{
    if (side == QPU_SIDE_B)
        *(word >> 30 == 3 ? &q->store.pitch_word : &q->store.setup) = word;
    else if (word >> 28 == 9)
        set_load_pitch(q, word);
    else
        q->load.setup = word;
}

void dma_wait(Qpu *q, QpuSide side)
{
    Transfer *transfer = side == QPU_SIDE_B ? &q->store : &q->load;
    qpu_stall_until(q, transfer->done, side == QPU_SIDE_B ? EMULATOR_CAUSE_STORE : EMULATOR_CAUSE_LOAD);
    transfer->running = false;
    if (side == QPU_SIDE_B)
        q->gpu->running_stores &= ~(1U << q->number);
}

/* Sets the element's size from MODEW, and returns the first element's byte within its word. */
static uint32_t set_width(const Qpu *q, Transfer *transfer, uint32_t mode)
{
    if (!transfer->setup)
        qpu_fail(q, NO_LANE, "starts a DMA transfer with no setup");
    if (mode == 1)
        qpu_fail(q, NO_LANE, "starts a DMA transfer with a reserved width");
    transfer->element_bytes = mode >= 4 ? 1 : mode >= 2 ? 2 : 4;
    return mode * transfer->element_bytes % 4;
}

static uint32_t vpm_offset(const Transfer *transfer, uint32_t row, uint32_t byte)
{
    uint32_t along = transfer->vpm_start + row * transfer->vpm_step + byte;
    if (!transfer->vertical)
        return along;
    return along / 4 * VPM_ROW_BYTES + (transfer->column + row * transfer->column_step) * 4 + along % 4;
}

static void find_area(const Qpu *q, Transfer *transfer)
{
    uint32_t last_row = transfer->rows - 1, start = transfer->vpm_start, bytes = transfer->row_bytes;
    uint32_t end = start + last_row * transfer->vpm_step + bytes;
    VpmArea area = {0, 0};
    bool inside;
    if (transfer->vertical) {
        uint32_t columns = last_row * transfer->column_step + 1;
        inside = end <= COLUMN_BYTES && transfer->column + columns <= QPU_LANES;
        area.columns = (uint16_t)byte_range(transfer->column, columns);
        for (uint32_t row = 0, at = start; inside && row <= (transfer->vpm_step ? last_row : 0);
             row++, at += transfer->vpm_step)
            area.rows |= byte_range(at / 4, (at % 4 + bytes + 3) / 4);
    } else {
        inside = end <= VPM_ROWS * VPM_ROW_BYTES;
        for (uint32_t row = 0, at = start; inside && row <= last_row; row++, at += transfer->vpm_step) {
            inside = at % VPM_ROW_BYTES + bytes <= VPM_ROW_BYTES;
            area.rows |= 1ULL << at / VPM_ROW_BYTES;
            area.columns |= (uint16_t)byte_range(at % VPM_ROW_BYTES / 4, (at % 4 + bytes + 3) / 4);
        }
    }
    if (!inside)
        qpu_fail(q, NO_LANE, "starts a DMA transfer that runs off the edge of the VPM (setup 0x%08x)",
                 transfer->setup);
    transfer->area = area;
}

static void begin(Qpu *q, Transfer *transfer, uint32_t address)
{
    bool stores = transfer == &q->store;
    if (q->gpu->interrupter)
        qpu_complain(q, NO_LANE, "starts a DMA transfer after QPU %u told the host that the launch was over",
                     q->gpu->interrupter->number);
    if ((address | (transfer->rows > 1 ? transfer->pitch : 0)) % transfer->element_bytes)
        qpu_fail(q, NO_LANE, "starts a DMA transfer of %u-byte elements that are not aligned: %s",
                 transfer->element_bytes, describe_address(q->gpu, address).text);
    transfer->address = address;
    transfer->span = (transfer->rows - 1) * transfer->pitch + transfer->row_bytes;
    find_area(q, transfer);
    vpm_check_access(q, transfer->area, !stores);
    transfer->running = true;
    transfer->done = timing_transfer(&q->gpu->timing, stores, address, transfer->rows, transfer->row_bytes,
                                     transfer->pitch, qpu_now(q));
}

static uint64_t bytes_in_line(const Transfer *transfer, uint32_t line_address)
{
    int64_t line = (int64_t)line_address - transfer->address;
    uint64_t bytes = 0;
    if (line <= -LINE_BYTES || line >= transfer->span)
        return 0;
    for (int64_t row = line > 0 ? (uint32_t)line / transfer->pitch : 0; row < transfer->rows; row++) {
        int64_t first = row * transfer->pitch - line, end = first + transfer->row_bytes;
        if (first >= LINE_BYTES)
            break;
        first = first < 0 ? 0 : first;
        if (end > 0)
            bytes |= byte_range((uint32_t)first, (uint32_t)(end - first));
    }
    return bytes;
}

uint64_t dma_unfinished_bytes(const Gpu *gpu, uint32_t line_address)
{
    uint64_t bytes = 0;
    for (uint32_t qpus = gpu->running_stores; qpus; qpus &= qpus - 1)
        bytes |= bytes_in_line(&gpu->qpus[__builtin_ctz(qpus)].store, line_address);
    return bytes;
}

static void copy_element(uint8_t *to, const uint8_t *from, uint32_t bytes)
{
    if (bytes == 4)
        memcpy(to, from, 4);
    else if (bytes == 2)
        memcpy(to, from, 2);
    else
        *to = *from;
}

/* Loads the part of a row that lies in one line. */
static void load_piece(Qpu *q, uint32_t row, uint32_t first, uint32_t bytes)
{
    Gpu *gpu = q->gpu;
    Vpm *vpm = &gpu->vpm;
    const Transfer *load = &q->load;
    uint32_t address = load->address + row * load->pitch + first, size = load->element_bytes;
    const RamLine *line = ram_line(gpu, address);
    if (!line)
        qpu_fail(q, NO_LANE, "loads from memory that is not allocated: %s",
                 describe_address(gpu, address).text);
    const uint8_t *data = ram_bytes(&gpu->ram, address);
    uint64_t unfinished = line->stored ? dma_unfinished_bytes(gpu, address - address % LINE_BYTES) : 0;
    if (!load->vertical && !line->marked && !unfinished) {
        uint32_t offset = vpm_offset(load, row, first);
        memcpy(vpm->bytes + offset, data, bytes);
        if (vpm->marked_rows >> offset / VPM_ROW_BYTES & 1)
            memset(vpm->marks + offset, 0, bytes);
        if (bytes == VPM_ROW_BYTES)
            vpm->marked_rows &= ~(1ULL << offset / VPM_ROW_BYTES);
        return;
    }
    for (uint32_t i = 0; i < bytes; i += size) {
        uint32_t offset = vpm_offset(load, row, first + i);
        Junk junk = ram_marks(&gpu->ram, (address + i) & ~3U, unfinished, JUNK_UNFINISHED_STORE);
        uint32_t marks = junk.marks >> (address + i) % 4 * 8 & (uint32_t)byte_range(0, 8 * size);
        copy_element(vpm->bytes + offset, data + i, size);
        copy_element(vpm->marks + offset, (const uint8_t *)&marks, size);
        if (marks) {
            vpm->origins[offset / 4] = junk.origin;
            vpm->marked_rows |= 1ULL << offset / VPM_ROW_BYTES;
            ram_note_junk_load(q, address);
        }
    }
}

static void load_rows(Qpu *q)
{
    const Transfer *load = &q->load;
    for (uint32_t row = 0; row < load->rows; row++)
        for (uint32_t done = 0, bytes; done < load->row_bytes; done += bytes) {
            uint32_t room = LINE_BYTES - (load->address + row * load->pitch + done) % LINE_BYTES;
            bytes = load->row_bytes - done < room ? load->row_bytes - done : room;
            load_piece(q, row, done, bytes);
        }
}

static uint32_t load_pitch(const Qpu *q)
{
    const Transfer *load = &q->load;
    uint32_t exponent = field(load->setup, 24, 4), pitch = field(load->pitch_word, 0, 16);
    if (load->rows == 1)
        return load->row_bytes;
    if (exponent)
        return 8U << exponent;
    if (!load->pitch_word)
        qpu_fail(q, NO_LANE, "starts a DMA load of several rows with no pitch set");
    if (pitch > LONGEST_PITCH)
        qpu_complain(q, NO_LANE, "starts a DMA load with a pitch of %u bytes; more than %d is unreliable",
                     pitch, LONGEST_PITCH);
    return pitch;
}

void dma_load(Qpu *q, uint32_t address)
{
    Transfer *load = &q->load;
    uint32_t setup = load->setup, byte = set_width(q, load, field(setup, 28, 3));
    uint32_t y = field(setup, 4, 6), x = field(setup, 0, 4),
             step = count_field(setup, 12, 4) * load->element_bytes;
    load->rows = count_field(setup, 16, 4);
    load->row_bytes = count_field(setup, 20, 4) * load->element_bytes;
    load->pitch = load_pitch(q);
    load->vertical = field(setup, 11, 1);
    load->column = x;
    load->column_step = 0;
    load->vpm_start = load->vertical ? y * 4 + byte : y * VPM_ROW_BYTES + x * 4 + byte;
    load->vpm_step = load->vertical ? step : step / 4 * VPM_ROW_BYTES;
    if (!load->vertical && load->rows > 1 && step % 4)
        qpu_fail(q, NO_LANE, "starts a narrow DMA load that steps by part of a VPM row");
    begin(q, load, address);
    load_rows(q);
}

static int lane_at(const Vpm *vpm, uint32_t offset)
{
    return (int)(offset % VPM_ROW_BYTES / vpm->lane_bytes[offset / VPM_ROW_BYTES] % QPU_LANES);
}

static void store_junk(Qpu *q, uint32_t row)
{
    Gpu *gpu = q->gpu;
    const Transfer *store = &q->store;
    for (uint32_t i = 0; i < store->row_bytes; i += store->element_bytes) {
        uint32_t offset = vpm_offset(store, row, i), address = store->address + row * store->pitch + i;
        Junk junk = {0, gpu->vpm.origins[offset / 4]};
        copy_element((uint8_t *)&junk.marks, gpu->vpm.marks + offset, store->element_bytes);
        if (!junk.marks)
            continue;
        /* With no description there is no telling a buffer from scratch, so only stale data is reported. */
        bool doubtful = !gpu->launch.kernel && gpu->lenient && (junk.origin & 15) == JUNK_STALE;
        if (doubtful || !ram_store_junk(gpu, address, store->element_bytes, junk))
            report_stored_junk(q, lane_at(&gpu->vpm, offset), address, junk.origin);
    }
}

static void store_row(Qpu *q, uint32_t row)
{
    Gpu *gpu = q->gpu;
    const Transfer *store = &q->store;
    const uint8_t *data = gpu->vpm.bytes + vpm_offset(store, row, 0);
    uint8_t column[COLUMN_BYTES];
    if (store->vertical && store->row_bytes > store->element_bytes) {
        for (uint32_t i = 0; i < store->row_bytes; i += store->element_bytes)
            copy_element(column + i, gpu->vpm.bytes + vpm_offset(store, row, i), store->element_bytes);
        data = column;
    }
    uint32_t address = store->address + row * store->pitch,
             stored = ram_store(gpu, address, data, store->row_bytes);
    if (stored < store->row_bytes)
        qpu_fail(q, lane_at(&gpu->vpm, vpm_offset(store, row, stored)), "stores where it may not: %s",
                 describe_address(gpu, address + stored).text);
    if (gpu->vpm.marked_rows & store->area.rows)
        store_junk(q, row);
}

void dma_store(Qpu *q, uint32_t address)
{
    Transfer *store = &q->store;
    uint32_t setup = store->setup, byte = set_width(q, store, field(setup, 0, 3));
    uint32_t y = field(setup, 7, 7), x = field(setup, 3, 4);
    store->rows = count_field(setup, 23, 7);
    store->row_bytes = count_field(setup, 16, 7) * store->element_bytes;
    store->pitch = store->row_bytes + field(store->pitch_word, 0, 16);
    store->vertical = !field(setup, 14, 1);
    store->column = x;
    store->column_step = 1;
    store->vpm_start = store->vertical ? y * 4 + byte : y * VPM_ROW_BYTES + x * 4 + byte;
    store->vpm_step = store->vertical ? 0 : VPM_ROW_BYTES;
    if (store->rows > 1 && !store->pitch_word)
        qpu_complain(q, NO_LANE, "starts a DMA store of several rows with no stride set");
    if (field(setup, 15, 1) || (store->rows > 1 && (store->pitch_word & BLOCK_MODE)))
        qpu_fail(q, NO_LANE, "starts a DMA store in laned or block mode, whose behaviour is unknown");
    begin(q, store, address);
    q->gpu->running_stores |= 1U << q->number;
    q->vpm.in_fifo[0].rows = q->vpm.in_fifo[1].rows = 0;
    for (uint32_t row = 0; row < store->rows; row++)
        store_row(q, row);
    /* The store may overtake this QPU's own load of the same bytes. */
    const Transfer *load = &q->load;
    if (load->running && load->address < address + store->span && address < load->address + load->span)
        load_rows(q);
}
