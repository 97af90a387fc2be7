/* Devices: one of each kind for the whole process. */
#include "board.h"
#include "objects.h"
#include "reset.h"
#include "setting.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t open_devices_mutex = PTHREAD_MUTEX_INITIALIZER;
static Vc4rtDevice *open_devices[VC4RT_DEVICE_EMULATOR + 1];

Vc4rtStatus device_default_kind(Vc4rtDeviceKind *kind)
{
    const char *name = rt_setting("VC4RT_DEVICE");
    if (!name)
        *kind = board_chip() == BOARD_NOT_A_PI ? VC4RT_DEVICE_EMULATOR : VC4RT_DEVICE_GPU;
    else if (strcmp(name, "gpu") == 0)
        *kind = VC4RT_DEVICE_GPU;
    else if (strcmp(name, "emulator") == 0)
        *kind = VC4RT_DEVICE_EMULATOR;
    else
        return rt_fail(VC4RT_NO_DEVICE, "VC4RT_DEVICE is '%s'; it must be gpu or emulator", name);
    return VC4RT_OK;
}

static void free_launch_memory(Vc4rtDevice *device)
{
    heap_free(&device->heap, device->control);
    heap_free(&device->heap, device->scratch);
    heap_free(&device->heap, device->print);
    device->control = device->scratch = device->print = NULL;
}

static void destroy(Vc4rtDevice *device)
{
    free_launch_memory(device);
    heap_free(&device->heap, device->probe);
    heap_trim(&device->heap);
    firmware_close(&device->firmware);
    pthread_mutex_destroy(&device->mutex);
    free(device);
}

static Vc4rtStatus create(Vc4rtDeviceKind kind, Vc4rtDevice **result)
{
    Vc4rtDevice *device = calloc(1, sizeof *device);
    if (!device)
        return rt_out_of_memory();
    Vc4rtStatus status = firmware_open(&device->firmware, kind);
    if (status) {
        free(device);
        return status;
    }
    device->process = getpid();
    pthread_mutex_init(&device->mutex, NULL);
    device->heap.firmware = &device->firmware;
    status = heap_allocate(&device->heap, RESET_PROBE_BYTES, HEAP_PAGE, &device->probe);
    if (status)
        destroy(device);
    else
        *result = device;
    return status;
}

/* A forked child shares its parent's GPU memory but not the heap's records, so both would hand out the same
 * bytes. The child opens a device of its own, and never closes its parent's. */
static bool is_inherited(const Vc4rtDevice *device)
{
    return device->process != getpid();
}

Vc4rtStatus vc4rt_device_open(Vc4rtDeviceKind kind, Vc4rtDevice **device)
{
    REQUIRE_GIVEN(device);
    *device = NULL;
    if ((unsigned)kind > VC4RT_DEVICE_EMULATOR)
        return rt_fail(VC4RT_BAD_VALUE, "there is no device of kind %u", (unsigned)kind);
    Vc4rtStatus status = kind == VC4RT_DEVICE_DEFAULT ? device_default_kind(&kind) : VC4RT_OK;
    if (status)
        return status;

    pthread_mutex_lock(&open_devices_mutex);
    if (open_devices[kind] && is_inherited(open_devices[kind]))
        open_devices[kind] = NULL;
    if (!open_devices[kind])
        status = create(kind, &open_devices[kind]);
    *device = open_devices[kind];
    if (*device)
        (*device)->references++;
    pthread_mutex_unlock(&open_devices_mutex);
    return status;
}

void device_retain(Vc4rtDevice *device)
{
    pthread_mutex_lock(&open_devices_mutex);
    device->references++;
    pthread_mutex_unlock(&open_devices_mutex);
}

void vc4rt_device_release(Vc4rtDevice *device)
{
    pthread_mutex_lock(&open_devices_mutex);
    /* A lost device stays, with the memory that its QPUs may still be writing. */
    if (device && --device->references == 0 && !device->firmware.lost && !is_inherited(device)) {
        open_devices[device->firmware.info.kind] = NULL;
        destroy(device);
    }
    pthread_mutex_unlock(&open_devices_mutex);
}

const Vc4rtDeviceInfo *vc4rt_device_info(const Vc4rtDevice *device)
{
    return &device->firmware.info;
}

Vc4rtStatus device_check_usable(const Vc4rtDevice *device)
{
    if (device->firmware.lost)
        return rt_fail(VC4RT_DEVICE_LOST,
                       "the GPU is lost: a launch hung, and a reset did not clear it. Reboot");
    return VC4RT_OK;
}

Vc4rtStatus device_allocate(Vc4rtDevice *device, uint64_t size, HeapPlacement placement, Span **span)
{
    Vc4rtStatus status = device_check_usable(device);
    if (!status)
        status = heap_allocate(&device->heap, size, placement, span);
    if (status == VC4RT_NO_DEVICE_MEMORY && !device->launching) {
        free_launch_memory(device);
        status = heap_allocate(&device->heap, size, placement, span);
    }
    return status;
}

void rt_device_enable_profile(Vc4rtDevice *device)
{
    pthread_mutex_lock(&device->mutex);
    device->profiling = true;
    pthread_mutex_unlock(&device->mutex);
}

const EmulatorStats *rt_device_emulator_stats(Vc4rtDevice *device)
{
    const Firmware *firmware = &device->firmware;
    return firmware->emulator ? firmware->emulator->stats(firmware->pi) : NULL;
}
