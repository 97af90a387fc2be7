/* Sub-allocation, on the emulator's firmware. */
#include "runtime-lite/heap.h"
#include "runtime-lite/plan.h"
#include "runtime-lite/reset.h"
#include "test/check.h"

#include <stdlib.h>
#include <string.h>

static Firmware firmware;
static Heap heap = {.firmware = &firmware};

static Span *allocate(uint32_t size, HeapPlacement placement)
{
    Span *span = NULL;
    if (!CHECK_EQ(heap_allocate(&heap, size, placement, &span), VC4RT_OK))
        exit(1);
    return span;
}

static void check_all_returned(void)
{
    heap_trim(&heap);
    for (int bin = 0; bin < HEAP_BINS; bin++)
        CHECK(!heap.bins[bin]);
    heap_free(&heap, allocate((uint32_t)firmware.info.memory_bytes - (1 << 20), HEAP_BUFFER));
}

static void random_spans_are_aligned_apart_and_have_margins(void)
{
    enum { SLOTS = 200 };
    Span *spans[SLOTS] = {0};
    unsigned seed = 1;
    for (int step = 0; step < 20000; step++) {
        int slot = rand_r(&seed) % SLOTS;
        uint32_t size = (uint32_t)(rand_r(&seed) % (1 << rand_r(&seed) % 22));
        HeapPlacement placement = step % 5 ? HEAP_BUFFER : HEAP_PAGE;
        heap_free(&heap, spans[slot]);
        const Span *span = spans[slot] = allocate(size, placement);
        uint32_t offset = span->address - span->block->address;
        CHECK(span->size >= size + HEAP_GUARD_BYTES &&
              span->address % (placement == HEAP_PAGE ? 4096 : 128) == 0);
        CHECK(offset >= PLAN_READ_MARGIN && offset + span->size + PLAN_READ_MARGIN <= span->block->size);
        CHECK(span->host == span->block->host + offset);
        for (int i = 0; i < SLOTS; i++)
            CHECK(i == slot || !spans[i] || spans[i]->address >= span->address + span->size ||
                  span->address >= spans[i]->address + spans[i]->size);
    }
    for (int i = 0; i < SLOTS; i++)
        heap_free(&heap, spans[i]);
    check_all_returned();
}

static void equal_indices_of_large_buffers_share_no_bank_or_cache_set(void)
{
    Span *spans[7];
    for (uint32_t size = 4096; size <= 4 << 20; size *= 32) {
        for (int i = 0; i < 7; i++)
            spans[i] = allocate(size, HEAP_BUFFER);
        for (int i = 0; i < 7; i++) {
            for (int j = 0; j < i; j++) {
                for (uint32_t at = 0; at < 4096; at += 64) {
                    uint32_t a = spans[i]->address + at, b = spans[j]->address + at;
                    CHECK((a >> 12 & 7) != (b >> 12 & 7) && (a >> 6 & 63) != (b >> 6 & 63));
                }
            }
        }
        for (int i = 0; i < 7; i++)
            heap_free(&heap, spans[i]);
    }
    check_all_returned();
}

static void nearly_all_memory_is_usable_and_running_out_is_an_error(void)
{
    static Span *spans[100000];
    for (uint32_t size = 5000; size < 20 << 20; size *= 5) {
        uint64_t count = 0;
        while (heap_allocate(&heap, size, HEAP_BUFFER, &spans[count]) == VC4RT_OK)
            count++;
        CHECK(strstr(vc4rt_error(), "out of GPU memory"));
        if (!CHECK(count * size > firmware.info.memory_bytes / 10 * 8))
            fprintf(stderr, "    %u buffers of %u bytes\n", (unsigned)count, size);
        while (count)
            heap_free(&heap, spans[--count]);
    }
    CHECK_EQ(heap_allocate(&heap, UINT64_MAX, HEAP_BUFFER, spans), VC4RT_NO_DEVICE_MEMORY);
    check_all_returned();
}

static void the_reset_probe_passes_on_a_sound_gpu(void)
{
    Span *probe = allocate(RESET_PROBE_BYTES, HEAP_PAGE);
    if (!CHECK(firmware_reset(&firmware, probe->host, probe->address)))
        fprintf(stderr, "    %s\n", vc4rt_error());
    heap_free(&heap, probe);
    check_all_returned();
}

int main(void)
{
    if (firmware_open(&firmware, VC4RT_DEVICE_EMULATOR) != VC4RT_OK) {
        fprintf(stderr, "%s\n", vc4rt_error());
        return 1;
    }
    RUN(random_spans_are_aligned_apart_and_have_margins);
    RUN(equal_indices_of_large_buffers_share_no_bank_or_cache_set);
    RUN(nearly_all_memory_is_usable_and_running_out_is_an_error);
    RUN(the_reset_probe_passes_on_a_sound_gpu);
    firmware_close(&firmware);
    return check_summary();
}
