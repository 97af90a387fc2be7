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
    Clock contended_until; /* it evicted a line lately, so even hits must come in order */
    Clock arrival[CACHE_WAYS], used[CACHE_WAYS];
} CacheSet;

typedef struct {
    uint32_t line[TMU_LINES];
    Clock arrival[TMU_LINES];
    Clock free, busy;
} TmuTiming;

typedef struct {
    CacheSet instructions[3][INSTRUCTION_SETS], uniforms[3][UNIFORM_SETS], l2c[L2C_SETS];
    TmuTiming tmus[6];
    uint32_t open_page[RAM_BANKS];
    Clock port_free, ram_free, load_free, store_free;
    Clock port_busy, ram_busy, load_busy, store_busy;
} Timing;

static inline Clock later_of(Clock a, Clock b)
{
    return a > b ? a : b;
}

/* The way that holds `line`, or -1. */
static inline int cache_find(const CacheSet *set, uint32_t line)
{
    int found = -1;
    for (int way = 0; way < CACHE_WAYS; way++)
        found = set->line[way] == line ? way : found;
    return found;
}

/* Each returns when the data is there. */
Clock timing_l2c_read(Timing *timing, uint32_t line, Clock now);
Clock timing_fill(Timing *timing, CacheSet *set, uint32_t line, Clock now, Clock miss_clocks);
Clock timing_transfer(Timing *timing, bool stores, uint32_t address, uint32_t rows, uint32_t row_bytes,
                      uint32_t pitch, Clock now);

/* Looks a line up in an instruction or uniform cache. False if that could disturb a QPU that is further
 * behind, and `in_turn` says that there is one. */
static inline bool timing_look_up(Timing *timing, CacheSet *set, uint32_t line, Clock *time,
                                  Clock miss_clocks, bool in_turn)
{
    int way = cache_find(set, line);
    if ((way < 0 || *time < set->contended_until) && !in_turn)
        return false;
    if (way < 0) {
        *time = timing_fill(timing, set, line, *time, miss_clocks);
    } else {
        set->used[way] = later_of(set->used[way], *time + 1);
        *time = later_of(*time, set->arrival[way]);
    }
    return true;
}

#endif
