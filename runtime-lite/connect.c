/* Reaches a real board or a simulated one; or says what is in the way, and how to clear it. */
#include "board.h"
#include "firmware.h"
#include "internal.h"
#include "reset.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EMULATOR_FILE "libvc4emu.so"
#define JOIN_VIDEO "Add this user to group video (sudo usermod -aG video $USER), and log in again"
#define REMOVE_OVERLAY                                                                                \
    "Remove dtoverlay=vc4-kms-v3d or vc4-fkms-v3d from config.txt (in /boot/firmware or /boot), and " \
    "reboot; "                                                                                        \
    "this costs the accelerated desktop"

enum {
    EMULATOR_MEMORY = 384 << 20,
    CUT_DOWN_FIRMWARE_MEMORY = 16 << 20,
    V3D_CLOCK = 5,

    /* A BCM2835's ARM sees memory through the GPU's L2 cache; later ones cannot. */
    ALLOCATE_THROUGH_L2 = 0xc,
    ALLOCATE_UNCACHED = 0x4,
    ALLOCATE_UNINITIALISED = 0x20,
};

/* The folder of the library or program that holds this code. */
static bool own_folder(char folder[PATH_MAX])
{
    Dl_info symbol;
    struct link_map *file;
    if (!dladdr1(EMULATOR_FILE, &symbol, (void **)&file, RTLD_DL_LINKMAP))
        return false;
    /* The loader recorded a library's folder before any change of directory. A link map is its handle. */
    if (file->l_name[0])
        return dlinfo(file, RTLD_DI_ORIGIN, folder) == 0;
    if (!realpath("/proc/self/exe", folder))
        return false;
    *strrchr(folder, '/') = '\0';
    return true;
}

/* It stays loaded, so that closing and opening a device is cheap. */
static void *load_emulator(void)
{
    char folder[PATH_MAX], path[PATH_MAX + 32];
    static const char *const places[] = {"", "../lib/"};
    for (size_t i = 0; i < 2 && own_folder(folder); i++) {
        snprintf(path, sizeof path, "%s/%s" EMULATOR_FILE, folder, places[i]);
        if (access(path, F_OK) == 0)
            return dlopen(path, RTLD_NOW);
    }
    return dlopen(EMULATOR_FILE, RTLD_NOW);
}

static Vc4rtStatus connect_emulator(Firmware *firmware)
{
    void *library = load_emulator();
    if (!library)
        return rt_fail(VC4RT_NO_DEVICE,
                       "cannot load the emulator (%s). Put " EMULATOR_FILE " beside libvc4rt.so", dlerror());
    const EmulatorApi *emulator = dlsym(library, EMULATOR_SYMBOL);
    if (!emulator || emulator->version != EMULATOR_API_VERSION)
        return rt_fail(VC4RT_NO_DEVICE, EMULATOR_FILE " is from another version of vc4cc than libvc4rt.so");
    firmware->pi = emulator->open(&(EmulatorOptions){.memory_bytes = EMULATOR_MEMORY});
    if (!firmware->pi)
        return rt_out_of_memory();
    firmware->emulator = emulator;
    return VC4RT_OK;
}

static Vc4rtStatus check_chip(BoardChip chip)
{
    if (chip == BOARD_NOT_A_PI)
        return rt_fail(VC4RT_NO_DEVICE, "this machine is not a Raspberry Pi. Set VC4RT_DEVICE=emulator");
    if (chip == BOARD_UNKNOWN_PI || chip > BOARD_BCM2837)
        return rt_fail(
            VC4RT_NO_DEVICE,
            "this Raspberry Pi's processor (%s) has no VideoCore IV GPU. Use a Pi 1, 2, 3, Zero or "
            "Zero 2 W, or set VC4RT_DEVICE=emulator",
            board_chip_name(chip));
    return VC4RT_OK;
}

static bool is_refusal(int error)
{
    return error == EACCES || error == EPERM;
}

static Vc4rtStatus connect_board(Firmware *firmware)
{
    Vc4rtStatus status = check_chip(board_chip());
    if (status)
        return status;
    if (board_has_graphics_driver())
        return rt_fail(VC4RT_NO_DEVICE, "Linux's graphics driver owns the GPU. " REMOVE_OVERLAY);

    firmware->vcio = open("/dev/vcio", O_RDWR | O_CLOEXEC);
    if (firmware->vcio < 0)
        return rt_fail(VC4RT_NO_DEVICE, "cannot open /dev/vcio: %s. %s", strerror(errno),
                       is_refusal(errno)
                           ? JOIN_VIDEO
                           : "Use a Raspberry Pi OS kernel, and pass the device to any container");
    if (!firmware_join_users(firmware))
        return rt_fail(VC4RT_NO_DEVICE, "cannot lock /dev/vcio: %s", strerror(errno));
    return VC4RT_OK;
}

static Vc4rtStatus identify(Firmware *firmware)
{
    FirmwareValues revision = {0}, memory = {0}, clock = {{V3D_CLOCK}};
    int error = firmware_call(firmware, TAG_BOARD_REVISION, &revision);
    if (!error)
        error = firmware_call(firmware, TAG_GPU_MEMORY, &memory);
    if (!error)
        error = firmware_call(firmware, TAG_MAX_CLOCK, &clock);
    if (error)
        return rt_fail(VC4RT_NO_DEVICE, "the firmware does not answer (%s). Reboot", strerror(error));
    BoardChip chip = board_chip_of_revision(revision.words[0]);
    Vc4rtStatus status = check_chip(chip);
    if (status)
        return status;
    if (memory.words[1] <= CUT_DOWN_FIRMWARE_MEMORY)
        return rt_fail(
            VC4RT_NO_DEVICE,
            "the GPU has only %u MiB, which selects firmware that cannot run QPU code. Set gpu_mem=64 "
            "or more in config.txt, and reboot",
            memory.words[1] >> 20);

    firmware->allocation_flags =
        ALLOCATE_UNINITIALISED | (chip == BOARD_BCM2835 ? ALLOCATE_THROUGH_L2 : ALLOCATE_UNCACHED);
    firmware->info.board = board_chip_name(chip);
    firmware->info.qpu_count = FIRMWARE_QPU_COUNT;
    firmware->info.clock_hz = clock.words[1];
    firmware->info.memory_bytes = memory.words[1];
    firmware->info.route = firmware->emulator ? "emulation" : "/dev/mem";
    firmware->info.maps_in_place = firmware->emulator != NULL;
    return VC4RT_OK;
}

static Vc4rtStatus open_memory(Firmware *firmware)
{
    firmware->vcsm = open("/dev/vcsm-cma", O_RDWR | O_CLOEXEC);
    if (firmware->vcsm >= 0) {
        uint64_t pool = board_memory_figure("CmaTotal:");
        firmware->info.route = "vcsm-cma";
        firmware->info.memory_bytes = pool ? pool : firmware->info.memory_bytes;
        firmware->info.maps_in_place = !board_has_arm64_kernel();
        return VC4RT_OK;
    }
    int vcsm_error = errno;
    firmware->mem = open("/dev/mem", O_RDWR | O_SYNC | O_CLOEXEC);
    if (firmware->mem >= 0)
        return ledger_open(&firmware->ledger);
    return rt_fail(VC4RT_NO_DEVICE, "cannot open /dev/vcsm-cma (%s) or /dev/mem (%s). %s",
                   strerror(vcsm_error), strerror(errno),
                   is_refusal(vcsm_error) ? JOIN_VIDEO
                                          : "Load the driver (sudo modprobe vc_sm_cma), or run as root");
}

static bool with_probe_memory(Firmware *firmware, bool (*test)(Firmware *, uint8_t *, uint32_t))
{
    Block block;
    if (firmware->lost || block_allocate(firmware, RESET_PROBE_BYTES, &block) != VC4RT_OK)
        return false;
    bool passed = test(firmware, block.host, block.address);
    block_free(firmware, &block);
    return passed;
}

/* Memory under a launch that hung may still be written to, until a reset has worked. */
static bool may_release(void *context, bool hung)
{
    return !hung || with_probe_memory(context, firmware_reset);
}

static void release(void *context, uint32_t handle)
{
    block_release_handle(context, handle);
}

static Vc4rtStatus start(Firmware *firmware)
{
    Vc4rtStatus status = firmware->emulator ? VC4RT_OK : open_memory(firmware);
    if (status)
        return status;
    /* Some firmware may give the same reply for "already on" as for a refusal. */
    firmware->enabled = firmware_enable(firmware, true) || with_probe_memory(firmware, firmware_probe);
    if (!firmware->enabled)
        return rt_fail(
            VC4RT_NO_DEVICE,
            "the firmware will not enable the QPUs, probably for Linux's graphics driver. " REMOVE_OVERLAY);
    ledger_reclaim(&firmware->ledger, &(LedgerHeir){may_release, release, firmware});
    if (firmware->lost)
        return rt_fail(VC4RT_NO_DEVICE,
                       "an earlier program hung the GPU, and a reset did not clear it. Reboot");
    return VC4RT_OK;
}

Vc4rtStatus firmware_open(Firmware *firmware, Vc4rtDeviceKind kind)
{
    *firmware = (Firmware){.info.kind = kind, .vcio = -1, .vcsm = -1, .mem = -1};
    Vc4rtStatus status = kind == VC4RT_DEVICE_EMULATOR ? connect_emulator(firmware) : connect_board(firmware);
    if (!status)
        status = identify(firmware);
    if (!status) {
        firmware_lock(firmware);
        status = start(firmware);
        firmware_unlock(firmware);
    }
    if (status)
        firmware_close(firmware);
    return status;
}

void firmware_close(Firmware *firmware)
{
    if (firmware->enabled) {
        firmware_lock(firmware);
        if (firmware_is_last_user(firmware))
            firmware_enable(firmware, false);
        firmware_unlock(firmware);
    }
    ledger_close(&firmware->ledger);
    if (firmware->emulator)
        firmware->emulator->close(firmware->pi);
    const int descriptors[] = {firmware->vcio, firmware->vcsm, firmware->mem};
    for (size_t i = 0; i < 3; i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
}
