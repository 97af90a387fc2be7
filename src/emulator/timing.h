/* The cycle model of the caches and RAM. It holds no data: only which lines are where, and when they arrive.
 * docs/hardware.md gives the basis of each figure. */
#ifndef VC4CC_EMULATOR_TIMING_H
#define VC4CC_EMULATOR_TIMING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint64_t Clock;

enum {
    CLOCKS_PER_MILLISECOND = 250000,
    INSTRUCTION_CLOCKS = 4,
    RELAUNCH_CLOCKS = 25000,
    SEMAPHORE_CLOCKS = 4,
    WAKE_CLOCKS = 4,
    VPM_READ_CLOCKS = 24,
    INSTRUCTION_MISS_CLOCKS = 6,
    UNIFORM_MISS_CLOCKS = 36,
    TMU_ISSUE_CLOCKS = 16,
    TMU_LATENCY_CLOCKS = 40,
};

enum {
    SLICE_COUNT = 3,
    CACHE_WAYS = 4,
    INSTRUCTION_SETS = 16,
    UNIFORM_SETS = 4,
    L2C_SETS = 128,
    TMU_LINES = 64,
    RAM_BANKS = 8,
    RUN_AHEAD_CLOCKS = 2048, /* how far a QPU may get ahead of the others between shared events */
};

/* Lines are numbered by bus address / 64. No line 0 is ever loaded, so zeroed caches are empty. */
typedef struct {
    uint32_t line[CACHE_WAYS];
    Clock quiet_from; /* before that a line is on its way, or was evicted so lately that more may be */
    Clock arrival[CACHE_WAYS], used[CACHE_WAYS];
} CacheSet;

typedef struct {
    uint32_t line[TMU_LINES];
    Clock arrival[TMU_LINES];
    Clock free, busy;
} TmuTiming;

typedef struct {
    CacheSet instructions[SLICE_COUNT][INSTRUCTION_SETS], uniforms[SLICE_COUNT][UNIFORM_SETS], l2c[L2C_SETS];
    TmuTiming tmus[2 * SLICE_COUNT];
    uint32_t open_page[RAM_BANKS];
    Clock port_free, ram_free, load_free, store_free;
    Clock port_busy, ram_busy, load_busy, store_busy;
} Timing;

static inline Clock later_of(Clock a, Clock b)
{
    return a > b ? a : b;
}

/* Each returns when the data is there. */
Clock timing_l2c_read(Timing *timing, uint32_t line, Clock now);
Clock timing_cached_read(Timing *timing, CacheSet *set, uint32_t line, Clock now, Clock miss_clocks);
Clock timing_transfer(Timing *timing, bool stores, uint32_t address, uint32_t rows, uint32_t row_bytes,
                      uint32_t pitch, Clock now);

/* The way that holds `line`, or -1. */
static inline int cache_find(const CacheSet *set, uint32_t line)
{
    return set->line[0] == line   ? 0
           : set->line[1] == line ? 1
           : set->line[2] == line ? 2
           : set->line[3] == line ? 3
                                  : -1;
}

/* A hit in an instruction or uniform cache that costs nothing, and that a QPU may take out of turn. */
static inline bool cache_quiet_hit(CacheSet *set, uint32_t line, Clock now)
{
    int way = cache_find(set, line);
    if (way < 0 || now < set->quiet_from)
        return false;
    set->used[way] = later_of(set->used[way], now + 1);
    return true;
}

#endif
