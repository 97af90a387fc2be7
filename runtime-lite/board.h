/* What Linux says of this machine, read from files alone: no device is touched. */
#ifndef VC4RT_BOARD_H
#define VC4RT_BOARD_H

#include <stdbool.h>
#include <stdint.h>

/* From BOARD_BCM2835 on, the values are the revision code's processor ids. */
typedef enum {
    BOARD_NOT_A_PI = -2,
    BOARD_UNKNOWN_PI,
    BOARD_BCM2835,
    BOARD_BCM2836,
    BOARD_BCM2837,
    BOARD_BCM2711,
    BOARD_BCM2712,
} BoardChip;

BoardChip board_chip(void);
BoardChip board_chip_of_revision(uint32_t revision);
const char *board_chip_name(BoardChip chip);

/* Whether the device tree gives V3D to Linux's graphics driver, which makes the firmware refuse the QPUs. */
bool board_has_graphics_driver(void);
bool board_has_arm64_kernel(void);

/* A line of /proc/meminfo such as "CmaTotal:", in bytes; 0 if it is absent. */
uint64_t board_memory_figure(const char *label);

#endif
