/* The GPU's memory, and what the checker knows of each line: who owns it, whether a cache may hold it, and
 * which of its bits are junk. */
#ifndef VC4CC_EMULATOR_RAM_H
#define VC4CC_EMULATOR_RAM_H

#include "runtime-lite/emulator_api.h"

typedef struct Gpu Gpu;
typedef struct Qpu Qpu;

enum {
    LINE_BYTES = 64,
    RAM_PAGE_BYTES = 4096,
    RAM_BASE = 0x02000000, /* the physical address of its first byte */
    RAM_MOST_BYTES = 0x20000000 - RAM_BASE,
    PHYSICAL_MASK = 0x3fffffff,
    ALIAS_SHIFT = 30,
};

/* An origin is one of these in its low four bits, and above them a word's physical address (for the first
 * four), an instruction's, or a slot. */
typedef enum {
    JUNK_OUTSIDE,
    JUNK_SCRATCH,
    JUNK_STALE,
    JUNK_UNFINISHED_STORE,
    JUNK_UNKNOWN_RESULT,
    JUNK_NARROW_READ,
    JUNK_IN_FIFO,
    JUNK_UNSET_VPM,
    JUNK_UNSET_REGISTER,
} JunkKind;

static inline uint32_t junk_origin(JunkKind kind, uint32_t address)
{
    return (address & PHYSICAL_MASK) / 4 << 4 | kind;
}

typedef struct {
    uint32_t marks, origin;
} Junk;

typedef enum { LINE_UNWRITABLE, LINE_OUTPUT, LINE_KEEPS_JUNK, LINE_MIXED } LineKind;

/* Filled in when a launch first touches the line. */
typedef struct {
    uint32_t stamp; /* that launch's, with the line's alias in the low two bits */
    uint8_t kind;
    bool fetched;   /* through a cache, in this launch */
    bool stored;    /* in this launch */
    bool marked;    /* Ram.marks holds its marks; otherwise it has none */
    uint64_t stale; /* the bytes stored since it was fetched */
} RamLine;

typedef struct {
    uint32_t line, instruction;
} JunkLoad;

typedef struct {
    uint32_t size;
    uint8_t *bytes, *marks;
    uint32_t *origins; /* for each word */
    RamLine *lines;
    uint8_t *page_alias; /* plus 1; 0 if not allocated */
    uint32_t launch_stamp, description_stamp;
    uint64_t stale_stores;
    JunkLoad junk_loads[1024]; /* the last instruction to load junk from a line, for reports */
} Ram;

bool ram_open(Ram *ram, uint32_t size);
void ram_close(Ram *ram);
void ram_set_owned(Ram *ram, uint32_t bus_address, uint32_t bytes, bool owned);
void ram_start_launch(Ram *ram, bool forget_marks);

static inline uint32_t ram_offset(uint32_t address)
{
    return (address & PHYSICAL_MASK) - RAM_BASE;
}

static inline uint8_t *ram_bytes(const Ram *ram, uint32_t address)
{
    return ram->bytes + ram_offset(address);
}

/* A line that this launch has touched. */
static inline RamLine *ram_known_line(const Ram *ram, uint32_t address)
{
    return &ram->lines[ram_offset(address) / LINE_BYTES];
}

/* Whether a load through a cache may give junk. */
static inline bool ram_line_suspect(const RamLine *line)
{
    return line->marked | line->stale;
}

bool ram_owns(const Ram *ram, uint32_t address);

/* NULL if the line is not allocated under that alias. Fetching also notes that a cache now holds it. */
RamLine *ram_line(Gpu *gpu, uint32_t address);
RamLine *ram_fetch_line(Gpu *gpu, uint32_t address);

/* The line if this launch has fetched it before, otherwise NULL. */
static inline RamLine *ram_fetched_line(const Ram *ram, uint32_t address)
{
    uint32_t offset = ram_offset(address);
    if (offset >= ram->size)
        return NULL;
    RamLine *line = &ram->lines[offset / LINE_BYTES];
    return line->stamp == (ram->launch_stamp | address >> ALIAS_SHIFT) && line->fetched ? line : NULL;
}

/* The junk in an aligned word, of a line that this launch has touched. `bad_bytes` covers the line. */
Junk ram_marks(const Ram *ram, uint32_t address, uint64_t bad_bytes, JunkKind why_bad);
Junk ram_cached_marks(const Gpu *gpu, uint32_t address);
void ram_note_junk_load(Qpu *q, uint32_t address);

/* Stores defined bytes. Returns how many it stored before it met one that may not be written. */
uint32_t ram_store(Gpu *gpu, uint32_t address, const uint8_t *data, uint32_t bytes);

/* Marks a just stored element of up to 4 bytes. False if junk may not go there. */
bool ram_store_junk(Gpu *gpu, uint32_t address, uint32_t bytes, Junk junk);

static inline uint64_t byte_range(uint32_t first, uint32_t count)
{
    return (count >= 64 ? ~0ULL : (1ULL << count) - 1) << first;
}

#endif
