/* Runs a launch that VC4RT_CAPTURE saved, and compares what it leaves in memory. */
#include "../capture.h"
#include "../file.h"
#include "../reset.h"
#include "../transfer.h"
#include "doctor.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_CAPTURE = 1 << 30, BLOCK_STEP = 1 << 20 };

typedef struct {
    const CaptureHeader *header;
    const CaptureRange *ranges;
    uint8_t *before;
    const uint8_t *after;
    uint32_t start, end; /* of all the ranges */
} Capture;

static bool parse(Capture *capture, uint8_t *bytes, size_t size)
{
    const CaptureHeader *header = (const CaptureHeader *)bytes;
    if (size < sizeof *header || memcmp(header->magic, CAPTURE_MAGIC, sizeof header->magic) != 0 ||
        header->qpu_count - 1 >= FIRMWARE_QPU_COUNT ||
        header->range_count - 1 >= (size - sizeof *header) / sizeof(CaptureRange))
        return false;
    const CaptureRange *ranges = (const CaptureRange *)(header + 1);
    uint64_t total = 0, end = 0;
    for (uint32_t i = 0; i < header->range_count; i++) {
        if (ranges[i].address < end)
            return false;
        total += ranges[i].size;
        end = (uint64_t)ranges[i].address + ranges[i].size;
    }
    size_t first = sizeof *header + header->range_count * sizeof *ranges;
    if (end > UINT32_MAX || first + 2 * total != size)
        return false;
    *capture =
        (Capture){header, ranges, bytes + first, bytes + first + total, ranges[0].address, (uint32_t)end};
    return true;
}

/* Pointers in a capture are absolute and no call asks for an address, so this takes all that it can. */
static bool take_memory(Firmware *firmware, const Capture *capture, Block *block)
{
    uint32_t size = (uint32_t)firmware->info.memory_bytes / BLOCK_STEP * BLOCK_STEP;
    while (size && block_allocate(firmware, size, block) != VC4RT_OK)
        size -= BLOCK_STEP;
    if (size && block->address <= capture->start && capture->end - block->address <= size)
        return true;
    printf("problem: the capture needs GPU memory from %08x to %08x, which is not free here\n",
           capture->start, capture->end);
    if (size)
        block_free(firmware, block);
    return false;
}

static bool execute(Firmware *firmware, const Capture *capture, const Block *block)
{
    uint64_t nanoseconds;
    firmware_lock(firmware);
    Vc4rtStatus status = firmware_execute(firmware, capture->header->qpu_count,
                                          capture->header->control_address, &nanoseconds);
    if (status) {
        printf("problem: %s\n", vc4rt_error());
        firmware_reset(firmware, block->host, block->address);
    } else {
        printf("the launch took %.1f us%s\n", (double)nanoseconds / 1000,
               firmware->emulator ? ", modelled" : "");
    }
    firmware_unlock(firmware);
    return status == VC4RT_OK;
}

static bool replay(Firmware *firmware, const Capture *capture, const Block *block)
{
    const CaptureRange *end = capture->ranges + capture->header->range_count;
    size_t at = 0, different = 0;
    for (const CaptureRange *range = capture->ranges; range < end; at += range++->size)
        transfer_in(block->host + (range->address - block->address), capture->before + at, range->size);
    if (!execute(firmware, capture, block))
        return false;

    at = 0;
    for (const CaptureRange *range = capture->ranges; range < end; at += range++->size) {
        uint8_t *got = capture->before + at;
        transfer_out(got, block->host + (range->address - block->address), range->size);
        for (uint32_t i = 0; i < range->size; i++)
            if (got[i] != capture->after[at + i] && different++ == 0)
                printf("first difference at %08x: got %02x, captured %02x\n", range->address + i, got[i],
                       capture->after[at + i]);
    }
    printf("%zu of %zu bytes differ from the capture\n", different, at);
    return different == 0;
}

bool replay_capture(Vc4rtDeviceKind kind, const char *path)
{
    size_t size;
    Capture capture;
    Firmware firmware;
    Block block;
    bool same = false;
    uint8_t *bytes = (uint8_t *)rt_read_file(path, LARGEST_CAPTURE, &size);
    if (!bytes || !parse(&capture, bytes, size)) {
        printf("problem: %s: %s\n", path, bytes ? "not a whole capture" : strerror(errno));
    } else if (firmware_open(&firmware, kind) != VC4RT_OK) {
        printf("problem: %s\n", vc4rt_error());
    } else {
        if (take_memory(&firmware, &capture, &block)) {
            same = replay(&firmware, &capture, &block);
            block_free(&firmware, &block);
        }
        firmware_close(&firmware);
    }
    free(bytes);
    return same;
}
