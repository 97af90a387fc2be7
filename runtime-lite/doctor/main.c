/* vc4rt-doctor: says whether this board can run kernels, and whether it behaves as the compiler assumes. */
#include "../board.h"
#include "../file.h"
#include "doctor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static const char usage[] =
    "usage: vc4rt-doctor                check this board, run the self-tests, and print a report\n"
    "       vc4rt-doctor --replay FILE  run a launch saved by VC4RT_CAPTURE, and compare its results\n"
    "The exit status is 0 if all is well, 1 if not, and 2 for wrong usage.\n";

static void describe_system(void)
{
    struct utsname system;
    if (uname(&system) == 0)
        printf("kernel:     %s %s, running a %zu-bit program%s\n", system.release, system.machine,
               sizeof(void *) * 8, geteuid() ? "" : " as root");
    BoardChip chip = board_chip();
    if (chip == BOARD_NOT_A_PI) {
        printf("board:      not a Raspberry Pi\n");
        return;
    }
    char *model = rt_read_file("/proc/device-tree/model", 4096, NULL);
    printf("board:      %s (%s)\n", model ? model : "Raspberry Pi", board_chip_name(chip));
    free(model);
    printf("V3D driver: %s\n", board_has_graphics_driver() ? "enabled in the device tree" : "off");
    printf("CMA pool:   %u MiB, %u MiB free\n", (unsigned)(board_memory_figure("CmaTotal:") >> 20),
           (unsigned)(board_memory_figure("CmaFree:") >> 20));
}

static void describe_device(Vc4rtDevice *device)
{
    const Vc4rtDeviceInfo *info = vc4rt_device_info(device);
    bool emulated = info->kind == VC4RT_DEVICE_EMULATOR;
    printf("device:     %s, %u QPUs at %u MHz\n", emulated ? "the emulator (times are modelled)" : "the GPU",
           info->qpu_count, info->clock_hz / 1000000);
    printf("memory:     %u MiB through %s\n", (unsigned)(info->memory_bytes >> 20), info->route);
    if (emulated)
        return;
    FirmwareValues revision = {0}, temperature = {0}, throttling = {0};
    if (firmware_call(&device->firmware, TAG_BOARD_REVISION, &revision) == 0)
        printf("revision:   %x\n", revision.words[0]);
    if (firmware_call(&device->firmware, TAG_TEMPERATURE, &temperature) == 0)
        printf("heat:       %.1f C\n", temperature.words[1] / 1000.0);
    if (firmware_call(&device->firmware, TAG_THROTTLING, &throttling) == 0)
        printf("throttling: %#x%s\n", throttling.words[0],
               throttling.words[0] ? " (check the power supply and the cooling)" : "");
}

static bool examine(Vc4rtDeviceKind kind)
{
    Vc4rtDevice *device;
    if (vc4rt_device_open(kind, &device) != VC4RT_OK) {
        printf("problem: %s\n", vc4rt_error());
        return false;
    }
    describe_device(device);
    printf("\n");
    bool passed = run_self_tests(device);
    vc4rt_device_release(device);
    return passed;
}

int main(int argc, char **argv)
{
    bool replaying = argc == 3 && strcmp(argv[1], "--replay") == 0;
    if (argc > 1 && !replaying) {
        bool asked = argc == 2 && strcmp(argv[1], "--help") == 0;
        fputs(usage, asked ? stdout : stderr);
        return asked ? 0 : 2;
    }
    /* If a test takes the board down, the lines before it have still been seen. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("vc4rt-doctor %s\n", VC4CC_VERSION);
    describe_system();
    Vc4rtDeviceKind kind;
    if (device_default_kind(&kind) != VC4RT_OK) {
        printf("problem: %s\n", vc4rt_error());
        return 1;
    }
    return (replaying ? replay_capture(kind, argv[2]) : examine(kind)) ? 0 : 1;
}
