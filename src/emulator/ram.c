/* Memory and its shadows. They are reserved whole, and cost nothing until they are touched. */
#include "emulator/machine.h"

#include <string.h>
#include <sys/mman.h>

enum { STAMP_STEP = 4 };

static size_t line_table_bytes(uint32_t size)
{
    return size / LINE_BYTES * sizeof(RamLine);
}

static size_t reserved_bytes(uint32_t size)
{
    return 3 * (size_t)size + line_table_bytes(size) + size / RAM_PAGE_BYTES;
}

bool ram_open(Ram *ram, uint32_t size)
{
    uint8_t *all = mmap(NULL, reserved_bytes(size), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (all == MAP_FAILED)
        return false;
    ram->size = size;
    ram->bytes = all;
    ram->marks = ram->bytes + size;
    ram->origins = (uint32_t *)(ram->marks + size);
    ram->lines = (RamLine *)(ram->origins + size / 4);
    ram->page_alias = (uint8_t *)ram->lines + line_table_bytes(size);
    return true;
}

void ram_close(Ram *ram)
{
    munmap(ram->bytes, reserved_bytes(ram->size));
}

void ram_set_owned(Ram *ram, uint32_t bus_address, uint32_t bytes, bool owned)
{
    uint32_t offset = ram_offset(bus_address);
    memset(ram->page_alias + offset / RAM_PAGE_BYTES, owned ? (int)(bus_address >> ALIAS_SHIFT) + 1 : 0,
           bytes / RAM_PAGE_BYTES);
}

bool ram_owns(const Ram *ram, uint32_t address)
{
    uint32_t offset = ram_offset(address);
    return offset < ram->size && ram->page_alias[offset / RAM_PAGE_BYTES] == (address >> ALIAS_SHIFT) + 1;
}

void ram_start_launch(Ram *ram, bool forget_marks)
{
    if (forget_marks && ram->launch_stamp > UINT32_MAX / 2) {
        memset(ram->lines, 0, line_table_bytes(ram->size));
        ram->launch_stamp = 0;
    }
    ram->launch_stamp += STAMP_STEP;
    if (forget_marks)
        ram->description_stamp = ram->launch_stamp;
}

/* The bytes of one line that lie in a region of each kind. */
typedef struct {
    uint64_t of[EMULATOR_SCRATCH + 1];
} Coverage;

static inline Coverage coverage(const Gpu *gpu, uint32_t line_address)
{
    Coverage covered = {{0}};
    if (!gpu->launch.kernel)
        covered.of[EMULATOR_CONTROL] = ~0ULL;
    for (uint32_t i = 0; i < gpu->launch.region_count; i++) {
        const EmulatorRegion *region = &gpu->launch.regions[i];
        int64_t first = (int64_t)region->address - line_address, end = first + region->bytes;
        if (first < LINE_BYTES && end > 0) {
            first = first < 0 ? 0 : first;
            covered.of[region->kind] |= byte_range((uint32_t)first, (uint32_t)(end - first));
        }
    }
    return covered;
}

static uint64_t keeps_junk(const Coverage *covered)
{
    return covered->of[EMULATOR_CONTROL] | covered->of[EMULATOR_SCRATCH];
}

static uint32_t bits_of_bytes(uint64_t bytes)
{
    return (uint32_t)((bytes & 15) * 0x00204081 & 0x01010101) * 0xff;
}

/* Scratch keeps its marks between the launches of a kernel; the host may have written anything else. */
static void set_first_marks(Ram *ram, RamLine *line, uint32_t address, const Coverage *covered)
{
    uint64_t scratch = covered->of[EMULATOR_SCRATCH];
    uint64_t outside =
        ~(covered->of[EMULATOR_READ_ONLY] | covered->of[EMULATOR_OUTPUT] | keeps_junk(covered));
    bool seen = line->stamp >= ram->description_stamp;
    uint64_t kept = seen && line->marked ? scratch : 0, junk = outside | (seen ? 0 : scratch);
    line->marked = junk | kept;
    for (uint32_t i = 0; i < LINE_BYTES && line->marked; i += 4) {
        uint32_t *marks = (uint32_t *)(ram->marks + ram_offset(address + i));
        *marks = (*marks & bits_of_bytes(kept >> i)) | bits_of_bytes(junk >> i);
        if (junk >> i & 15)
            ram->origins[ram_offset(address + i) / 4] =
                junk_origin(outside >> i & 15 ? JUNK_OUTSIDE : JUNK_SCRATCH, address + i);
    }
}

RamLine *ram_line(Gpu *gpu, uint32_t address)
{
    Ram *ram = &gpu->ram;
    uint32_t offset = ram_offset(address), stamp = ram->launch_stamp | address >> ALIAS_SHIFT;
    if (!ram_owns(ram, address))
        return NULL;
    RamLine *line = &ram->lines[offset / LINE_BYTES];
    if (line->stamp == stamp)
        return line;
    address -= address % LINE_BYTES;
    Coverage covered = coverage(gpu, address);
    uint64_t output = covered.of[EMULATOR_OUTPUT], lax = keeps_junk(&covered);
    set_first_marks(ram, line, address, &covered);
    LineKind kind = !~lax          ? LINE_KEEPS_JUNK
                    : !~output     ? LINE_OUTPUT
                    : output | lax ? LINE_MIXED
                                   : LINE_UNWRITABLE;
    *line = (RamLine){.stamp = stamp, .kind = (uint8_t)kind, .marked = line->marked};
    return line;
}

RamLine *ram_fetch_line(Gpu *gpu, uint32_t address)
{
    RamLine *line = ram_line(gpu, address);
    if (line && !line->fetched) {
        line->fetched = true;
        if (line->stored)
            line->stale = dma_unfinished_bytes(gpu, address - address % LINE_BYTES);
    }
    return line;
}

Junk ram_marks(const Ram *ram, uint32_t address, uint64_t bad_bytes, JunkKind why_bad)
{
    uint32_t offset = ram_offset(address), bad = bits_of_bytes(bad_bytes >> address % LINE_BYTES);
    Junk junk = {0, 0};
    if (ram_known_line(ram, address)->marked)
        junk = (Junk){*(const uint32_t *)(ram->marks + offset), ram->origins[offset / 4]};
    return bad ? (Junk){junk.marks | bad, junk_origin(why_bad, address)} : junk;
}

Junk ram_cached_marks(const Gpu *gpu, uint32_t address)
{
    return ram_marks(&gpu->ram, address, ram_known_line(&gpu->ram, address)->stale, JUNK_STALE);
}

void ram_note_junk_load(Qpu *q, uint32_t address)
{
    Ram *ram = &q->gpu->ram;
    uint32_t line = (address & PHYSICAL_MASK) / LINE_BYTES;
    ram->junk_loads[line % COUNT_OF(ram->junk_loads)] = (JunkLoad){line, qpu_address(q)};
}

static uint64_t writable_bytes(const Gpu *gpu, const RamLine *line, uint32_t address)
{
    if (!line || line->kind == LINE_UNWRITABLE)
        return 0;
    if (line->kind != LINE_MIXED)
        return ~0ULL;
    Coverage covered = coverage(gpu, address - address % LINE_BYTES);
    return covered.of[EMULATOR_OUTPUT] | keeps_junk(&covered);
}

static void clear_marks(Ram *ram, RamLine *line, uint32_t address, uint32_t bytes)
{
    static const uint8_t none[LINE_BYTES];
    uint8_t *marks = ram->marks + ram_offset(address);
    if (bytes < LINE_BYTES)
        memset(marks, 0, bytes);
    line->marked = bytes < LINE_BYTES && memcmp(marks - address % LINE_BYTES, none, LINE_BYTES) != 0;
}

uint32_t ram_store(Gpu *gpu, uint32_t address, const uint8_t *data, uint32_t bytes)
{
    Ram *ram = &gpu->ram;
    for (uint32_t done = 0, count; done < bytes; done += count) {
        uint32_t at = address + done, first = at % LINE_BYTES;
        count = bytes - done < LINE_BYTES - first ? bytes - done : LINE_BYTES - first;
        RamLine *line = ram_line(gpu, at);
        uint64_t range = byte_range(first, count), forbidden = range & ~writable_bytes(gpu, line, at);
        if (!line || forbidden)
            return done + (uint32_t)__builtin_ctzll(forbidden) - first;
        memcpy(ram_bytes(ram, at), data + done, count);
        line->stored = true;
        if (line->fetched) {
            line->stale |= range;
            ram->stale_stores++;
        }
        if (line->marked)
            clear_marks(ram, line, at, count);
    }
    return bytes;
}

bool ram_store_junk(Gpu *gpu, uint32_t address, uint32_t bytes, Junk junk)
{
    Ram *ram = &gpu->ram;
    uint32_t offset = ram_offset(address), first = address % LINE_BYTES;
    RamLine *line = ram_known_line(ram, address);
    if (line->kind != LINE_KEEPS_JUNK) {
        Coverage covered = coverage(gpu, address - first);
        if (byte_range(first, bytes) & ~keeps_junk(&covered))
            return false;
    }
    if (!line->marked)
        memset(ram->marks + offset - first, 0, LINE_BYTES);
    line->marked = true;
    for (uint32_t i = 0; i < bytes; i++)
        ram->marks[offset + i] = (uint8_t)(junk.marks >> 8 * i);
    ram->origins[offset / 4] = junk.origin;
    return true;
}
