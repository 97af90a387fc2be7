/* Blocks of GPU memory: from vcsm-cma, or from the firmware and mapped through /dev/mem. */
#include "firmware.h"
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    uint32_t size, count, cache_mode, padding;
    char name[32];
    int32_t descriptor;
    uint32_t firmware_handle;
    uint64_t address;
} VcsmAllocation;

#define VCSM_ALLOCATE _IOR('J', 0x5a, VcsmAllocation)
#define PHYSICAL_BITS 0x3fffffffu

static unsigned mebibytes(uint64_t bytes)
{
    return (unsigned)((bytes + (1 << 20) - 1) >> 20);
}

static uint8_t *map_shared(int descriptor, uint32_t offset, uint32_t size)
{
    void *host = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)offset);
    return host == MAP_FAILED ? NULL : host;
}

/* Cache mode 0 is uncached, so the host never has a cache to clean. */
static Vc4rtStatus allocate_from_vcsm(Firmware *firmware, Block *block)
{
    VcsmAllocation request = {.size = block->size, .count = 1, .name = "vc4rt", .descriptor = -1};
    if (ioctl(firmware->vcsm, VCSM_ALLOCATE, &request) < 0 || request.descriptor < 0) {
        int cause = errno;
        return rt_fail(
            VC4RT_NO_DEVICE_MEMORY,
            "out of GPU memory: /dev/vcsm-cma cannot give %u MiB in one piece (%s), and the CMA pool "
            "holds %u MiB in all. Enlarge it with a line such as dtoverlay=cma,cma-256 in "
            "config.txt, and reboot",
            mebibytes(block->size), strerror(cause), mebibytes(firmware->info.memory_bytes));
    }
    block->descriptor = request.descriptor;
    block->address = (uint32_t)request.address;
    fcntl(block->descriptor, F_SETFD, FD_CLOEXEC);
    if (request.address == 0 || request.address + block->size > 1ull << 32)
        return rt_fail(VC4RT_NO_DEVICE_MEMORY, "/dev/vcsm-cma gave memory that the GPU cannot address");
    block->host = map_shared(block->descriptor, 0, block->size);
    if (!block->host)
        return rt_fail(VC4RT_NO_DEVICE_MEMORY, "cannot map memory from /dev/vcsm-cma: %s", strerror(errno));
    return VC4RT_OK;
}

static uint32_t ask(Firmware *firmware, FirmwareTag tag, FirmwareValues values)
{
    return firmware_call(firmware, tag, &values) == 0 ? values.words[0] : 0;
}

static Vc4rtStatus allocate_from_firmware(Firmware *firmware, Block *block)
{
    block->handle = ask(firmware, TAG_ALLOCATE,
                        (FirmwareValues){{block->size, FIRMWARE_PAGE, firmware->allocation_flags}});
    if (!block->handle)
        return rt_fail(VC4RT_NO_DEVICE_MEMORY,
                       "out of GPU memory: cannot take %u MiB in one piece from %u MiB%s",
                       mebibytes(block->size), mebibytes(firmware->info.memory_bytes),
                       firmware->emulator ? "" : ". Raise gpu_mem in config.txt, and reboot");
    if (!ledger_add(&firmware->ledger, block->handle))
        return rt_fail(VC4RT_NO_DEVICE_MEMORY, "cannot record a block of GPU memory: %s", strerror(errno));
    block->address = ask(firmware, TAG_LOCK, (FirmwareValues){{block->handle}});
    if (!block->address)
        return rt_fail(VC4RT_NO_DEVICE_MEMORY, "the firmware would not lock a block of GPU memory");

    uint32_t physical = block->address & PHYSICAL_BITS;
    block->host = firmware->emulator ? firmware->emulator->map(firmware->pi, physical, block->size)
                                     : map_shared(firmware->mem, physical, block->size);
    if (!block->host)
        return rt_fail(VC4RT_NO_DEVICE_MEMORY, "cannot map GPU memory through /dev/mem: %s", strerror(errno));
    return VC4RT_OK;
}

Vc4rtStatus block_allocate(Firmware *firmware, uint32_t size, Block *block)
{
    *block = (Block){.size = size, .descriptor = -1, .process = getpid()};
    Vc4rtStatus status =
        firmware->vcsm >= 0 ? allocate_from_vcsm(firmware, block) : allocate_from_firmware(firmware, block);
    if (status)
        block_free(firmware, block);
    return status;
}

void block_release_handle(Firmware *firmware, uint32_t handle)
{
    ask(firmware, TAG_UNLOCK, (FirmwareValues){{handle}});
    ask(firmware, TAG_RELEASE, (FirmwareValues){{handle}});
}

void block_free(Firmware *firmware, const Block *block)
{
    if ((firmware->lost && block->host) || block->process != getpid())
        return;
    if (block->host && !firmware->emulator)
        munmap(block->host, block->size);
    if (block->descriptor >= 0)
        close(block->descriptor);
    if (block->handle) {
        /* A death between these leaks a block. In the other order, a stranger's would later be freed. */
        ledger_remove(&firmware->ledger, block->handle);
        block_release_handle(firmware, block->handle);
    }
}
