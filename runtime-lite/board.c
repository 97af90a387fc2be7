#include "board.h"

#include "file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

enum { IDENTITY_FILE_LIMIT = 1024 * 1024 };

/* Older device trees use each chip's second name. */
static const struct {
    const char *name, *compatible[2];
} chips[] = {
    [BOARD_BCM2835] = {"BCM2835", {"brcm,bcm2835", "brcm,bcm2708"}},
    [BOARD_BCM2836] = {"BCM2836", {"brcm,bcm2836", "brcm,bcm2709"}},
    [BOARD_BCM2837] = {"BCM2837", {"brcm,bcm2837", "brcm,bcm2710"}},
    [BOARD_BCM2711] = {"BCM2711", {"brcm,bcm2711", "brcm,bcm2838"}},
    [BOARD_BCM2712] = {"BCM2712", {"brcm,bcm2712", "brcm,bcm2712"}},
};

static bool kernel_machine_starts(const char *prefix)
{
    struct utsname system;
    return uname(&system) == 0 && strncmp(system.machine, prefix, strlen(prefix)) == 0;
}

bool board_has_arm64_kernel(void)
{
    return kernel_machine_starts("aarch64") || kernel_machine_starts("armv8");
}

/* `names` is a run of strings, the board's first and the chip's after it. */
static BoardChip chip_of_compatible(const char *names, size_t size)
{
    for (const char *name = names; name < names + size; name += strlen(name) + 1)
        for (BoardChip chip = BOARD_BCM2835; chip <= BOARD_BCM2712; chip++)
            if (strcmp(name, chips[chip].compatible[0]) == 0 || strcmp(name, chips[chip].compatible[1]) == 0)
                return chip;
    return strstr(names, "raspberrypi,") ? BOARD_UNKNOWN_PI : BOARD_NOT_A_PI;
}

static BoardChip chip_of_cpuinfo(const char *text)
{
    const char *line = strstr(text, "\nRevision");
    const char *colon = line ? strchr(line, ':') : NULL;
    if (!colon || !strstr(text, "Raspberry Pi"))
        return BOARD_NOT_A_PI;
    return board_chip_of_revision((uint32_t)strtoul(colon + 1, NULL, 16));
}

BoardChip board_chip(void)
{
    size_t size;
    BoardChip chip = BOARD_NOT_A_PI;
    char *text = rt_read_file("/proc/device-tree/compatible", IDENTITY_FILE_LIMIT, &size);
    if (text) {
        chip = chip_of_compatible(text, size);
    } else if (kernel_machine_starts("arm") || board_has_arm64_kernel()) {
        /* Containers hide the device tree. */
        text = rt_read_file("/proc/cpuinfo", IDENTITY_FILE_LIMIT, NULL);
        if (text)
            chip = chip_of_cpuinfo(text);
    }
    free(text);
    return chip;
}

BoardChip board_chip_of_revision(uint32_t revision)
{
    bool has_fields = revision >> 23 & 1;
    uint32_t id = has_fields ? revision >> 12 & 15 : 0;
    return id <= BOARD_BCM2712 ? (BoardChip)id : BOARD_UNKNOWN_PI;
}

const char *board_chip_name(BoardChip chip)
{
    return chip >= BOARD_BCM2835 ? chips[chip].name : "unknown";
}

bool board_has_graphics_driver(void)
{
    char *status = rt_read_file("/proc/device-tree/soc/v3d@7ec00000/status", IDENTITY_FILE_LIMIT, NULL);
    bool enabled = status && strncmp(status, "ok", 2) == 0;
    free(status);
    return enabled;
}

uint64_t board_memory_figure(const char *label)
{
    char *text = rt_read_file("/proc/meminfo", IDENTITY_FILE_LIMIT, NULL);
    const char *line = text ? strstr(text, label) : NULL;
    uint64_t kibibytes = line ? strtoull(line + strlen(label), NULL, 10) : 0;
    free(text);
    return kibibytes * 1024;
}
