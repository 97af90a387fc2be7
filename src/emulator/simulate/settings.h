/* What `vc4cc simulate` tells the library that it preloads, through the environment. */
#ifndef VC4CC_EMULATOR_SIMULATE_SETTINGS_H
#define VC4CC_EMULATOR_SIMULATE_SETTINGS_H

#include <stdint.h>

#define SIMULATE_LIBRARY "libvc4simulate.so"
/* Holds a decimal number for each Setting, separated by spaces. */
#define SIMULATE_SETTINGS_VARIABLE "VC4EMU_SETTINGS"
#define SIMULATE_LOG_VARIABLE "VC4EMU_LOG"
#define SIMULATE_LOCK_VARIABLE "VC4EMU_LOCK_FILE"

/* name, board revision, model, the chip's name in the device tree, physical address of the peripherals */
#define SIMULATED_BOARDS(X)                                                \
    X("pi1", 0x900032, "Raspberry Pi Model B Plus", "bcm2835", 0x20000000) \
    X("pi2", 0xa01041, "Raspberry Pi 2 Model B", "bcm2836", 0x3f000000)    \
    X("pi3", 0xa02082, "Raspberry Pi 3 Model B", "bcm2837", 0x3f000000)    \
    X("pi4", 0xc03111, "Raspberry Pi 4 Model B", "bcm2711", 0xfe000000)    \
    X("pi5", 0xc04170, "Raspberry Pi 5 Model B", "bcm2712", 0x7c000000)

enum { BOARD_PI_1, BOARD_PI_2, BOARD_PI_3, SIMULATED_MEBIBYTES = 480, SIMULATE_LABEL_BYTES = 16 };

typedef enum { DEVICE_VCIO, DEVICE_VCSM, DEVICE_MEM, DEVICE_COUNT } SimulatedDevice;
#define SIMULATED_DEVICE_NAMES "vcio", "vcsm-cma", "mem"

typedef enum { FAILURE_KERNEL_TIMEOUT, FAILURE_FIRMWARE_TIMEOUT, FAILURE_EARLY } LaunchFailure;
#define LAUNCH_FAILURE_NAMES "kernel-timeout", "firmware-timeout", "early"

typedef enum {
    SETTING_BOARD,
    SETTING_GPU_MEBIBYTES,
    SETTING_CMA_MEBIBYTES,
    SETTING_KMS,
    SETTING_MISSING, /* a bit for each device */
    SETTING_DENIED,
    SETTING_FAILING_LAUNCH, /* counting from 1 */
    SETTING_FAILURE,
    SETTING_RESET_FAILS,
    SETTING_STRICT,
    SETTING_COUNT,
} Setting;

#define DEFAULT_SETTINGS                                                                           \
    {                                                                                              \
        [SETTING_BOARD] = BOARD_PI_2, [SETTING_GPU_MEBIBYTES] = 128, [SETTING_CMA_MEBIBYTES] = 256 \
    }

#endif
