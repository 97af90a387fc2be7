/* The entry points of runtime-lite/emulator_api.h. */
#include "emulator/firmware.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_MEMORY_BYTES = 384 << 20, PI_2_REVISION = 0xa01041 };

EmulatorPi *pi_open(const EmulatorOptions *options, uint32_t extra_bytes)
{
    uint32_t bytes = options->memory_bytes ? options->memory_bytes / RAM_PAGE_BYTES * RAM_PAGE_BYTES
                                           : DEFAULT_MEMORY_BYTES;
    if ((uint64_t)bytes + extra_bytes > RAM_MOST_BYTES)
        return NULL;
    EmulatorPi *pi = aligned_alloc(_Alignof(EmulatorPi), sizeof *pi);
    if (!pi)
        return NULL;
    memset(pi, 0, sizeof *pi);
    if (!ram_open(&pi->gpu.ram, bytes + extra_bytes)) {
        free(pi);
        return NULL;
    }
    pi->pool = (Pool){.start = RAM_BASE, .bytes = bytes};
    pi->board_revision = options->board_revision ? options->board_revision : PI_2_REVISION;
    pi->gpu.lenient = options->lenient;
    gpu_init(&pi->gpu);
    return pi;
}

static EmulatorPi *open_pi(const EmulatorOptions *options)
{
    return pi_open(options ? options : &(EmulatorOptions){0}, 0);
}

static void close_pi(EmulatorPi *pi)
{
    if (!pi)
        return;
    block_cache_clear(&pi->gpu.blocks);
    ram_close(&pi->gpu.ram);
    arena_free(&pi->description);
    free(pi->pool.allocations);
    free(pi);
}

static int mailbox(EmulatorPi *pi, uint32_t *message)
{
    return firmware_message(pi, message, firmware_answer);
}

static void *map(EmulatorPi *pi, uint32_t physical_address, uint32_t bytes)
{
    const Ram *ram = &pi->gpu.ram;
    uint32_t offset = physical_address - RAM_BASE;
    return offset < ram->size && bytes <= ram->size - offset ? ram->bytes + offset : NULL;
}

static const char *copy_text(Arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text) + 1) : "?";
}

static int describe(EmulatorPi *pi, const EmulatorLaunch *launch)
{
    Gpu *gpu = &pi->gpu;
    Arena *arena = &pi->description;
    arena_free(arena);
    gpu->launch = launch ? *launch : (EmulatorLaunch){0};
    gpu->stats = (EmulatorStats){0};
    gpu->profile = gpu->line_profile = NULL;
    gpu->report.text[0] = 0;
    if (!launch)
        return 0;

    EmulatorRegion *regions = ARENA_NEW(arena, EmulatorRegion, launch->region_count);
    for (uint32_t i = 0; i < launch->region_count; i++) {
        regions[i] = launch->regions[i];
        regions[i].name = copy_text(arena, regions[i].name);
    }
    const char **files = ARENA_NEW(arena, const char *, launch->file_count);
    for (uint32_t i = 0; i < launch->file_count; i++)
        files[i] = copy_text(arena, launch->files[i]);
    gpu->launch.kernel = copy_text(arena, launch->kernel);
    gpu->launch.regions = regions;
    gpu->launch.files = files;
    if (launch->line_count)
        gpu->launch.lines = arena_copy(arena, launch->lines, launch->line_count * sizeof(BlobLine));
    gpu->random = launch->shuffle_seed;
    if (launch->profile) {
        gpu->stats.profile = gpu->profile = ARENA_NEW(arena, EmulatorCost, launch->code_count);
        gpu->stats.line_profile = gpu->line_profile = ARENA_NEW(arena, EmulatorCost, launch->line_count);
    }
    return 0;
}

static const char *report(EmulatorPi *pi)
{
    return pi->gpu.report.text[0] ? pi->gpu.report.text : NULL;
}

static const EmulatorStats *stats(EmulatorPi *pi)
{
    return &pi->gpu.stats;
}

const EmulatorApi vc4_emulator = {
    EMULATOR_API_VERSION, open_pi, close_pi, mailbox, map, describe, report, stats};
