/* What misses and DMA transfers cost. */
#include "emulator/timing.h"

enum {
    PORT_CLOCKS = 4,
    L2C_LATENCY = 12,
    RAM_LINE_CLOCKS = 8,
    RAM_LATENCY = 32,
    PAGE_BUSY_CLOCKS = 4,
    PAGE_LATENCY = 16,
    PAGE_BYTES = 4096,
};

/* The `per_line` figures are for 64 bytes. */
typedef struct {
    Clock start, per_row, per_line, ram_per_line, latency;
} EngineCost;

static const EngineCost load_cost = {28, 10, 10, 8, 16}, store_cost = {22, 8, 6, 14, 0};

/* True if the page was not open. */
static bool open_page(Timing *timing, uint32_t address)
{
    uint32_t page = address / PAGE_BYTES, *open = &timing->open_page[page % RAM_BANKS];
    bool changes = *open != page;
    *open = page;
    return changes;
}

static Clock occupy_ram(Timing *timing, Clock now, Clock clocks)
{
    Clock start = later_of(now, timing->ram_free);
    timing->ram_free = start + clocks;
    timing->ram_busy += clocks;
    return start;
}

static int oldest_way(const CacheSet *set)
{
    int first = set->used[1] < set->used[0], second = 2 + (set->used[3] < set->used[2]);
    return set->used[second] < set->used[first] ? second : first;
}

Clock timing_l2c_read(Timing *timing, uint32_t line, Clock now)
{
    Clock start = later_of(now, timing->port_free);
    timing->port_free = start + PORT_CLOCKS;
    timing->port_busy += PORT_CLOCKS;
    CacheSet *set = &timing->l2c[line % L2C_SETS];
    int way = cache_find(set, line);
    if (way < 0) {
        Clock new_page = open_page(timing, line * 64);
        way = oldest_way(set);
        set->line[way] = line;
        set->arrival[way] = occupy_ram(timing, start, RAM_LINE_CLOCKS + PAGE_BUSY_CLOCKS * new_page) +
                            RAM_LATENCY + PAGE_LATENCY * new_page;
    }
    set->used[way] = start + 1;
    return later_of(start, set->arrival[way]) + L2C_LATENCY;
}

Clock timing_cached_read(Timing *timing, CacheSet *set, uint32_t line, Clock now, Clock miss_clocks)
{
    int way = cache_find(set, line);
    if (way < 0) {
        way = oldest_way(set);
        set->arrival[way] = timing_l2c_read(timing, line, now) + miss_clocks;
        set->quiet_from =
            later_of(set->quiet_from, set->arrival[way] + (set->line[way] ? 2 * RUN_AHEAD_CLOCKS : 0));
        set->line[way] = line;
    }
    set->used[way] = later_of(set->used[way], now + 1);
    return later_of(now, set->arrival[way]);
}

Clock timing_transfer(Timing *timing, bool stores, uint32_t address, uint32_t rows, uint32_t row_bytes,
                      uint32_t pitch, Clock now)
{
    const EngineCost *cost = stores ? &store_cost : &load_cost;
    Clock bytes = (Clock)rows * row_bytes, new_pages = 0;
    for (uint32_t row = 0; row < rows; row++)
        new_pages += open_page(timing, address + row * pitch);
    occupy_ram(timing, now, (cost->ram_per_line * bytes + 32) / 64 + PAGE_BUSY_CLOCKS * new_pages);

    Clock *engine_free = stores ? &timing->store_free : &timing->load_free;
    Clock start = later_of(now, *engine_free);
    Clock engine_clocks = cost->start + cost->per_row * rows + (cost->per_line * bytes + 32) / 64;
    *engine_free = later_of(start + engine_clocks, timing->ram_free);
    *(stores ? &timing->store_busy : &timing->load_busy) += *engine_free - start;
    return *engine_free + cost->latency;
}
