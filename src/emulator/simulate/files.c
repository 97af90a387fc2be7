/* The device nodes, and the files by which a program tells what board it is on. */
#include "emulator/simulate/board.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const uint64_t label_magic = 0x2d756d6534637600;

static int fail_with(int error)
{
    errno = error;
    return -1;
}

static int memory_file(int flags)
{
    return memfd_create("vc4emu", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
}

/* Passes the descriptor on, or closes it if filling it failed. */
static int if_filled(int descriptor, bool filled)
{
    int error = errno;
    if (descriptor < 0 || filled)
        return descriptor;
    close(descriptor);
    return fail_with(error);
}

int labelled_file(SimulatedDevice device, uint32_t buffer, uint32_t bytes, int flags)
{
    const char *shared = device == DEVICE_VCIO ? getenv(SIMULATE_LOCK_VARIABLE) : NULL;
    int descriptor = shared ? real_open(shared, O_RDWR | (flags & O_CLOEXEC)) : memory_file(flags);
    FileLabel label = {label_magic, device, buffer};
    return if_filled(descriptor, descriptor >= 0 &&
                                     pwrite(descriptor, &label, sizeof label, 0) == sizeof label &&
                                     (!bytes || ftruncate64(descriptor, bytes) == 0));
}

bool read_label(int descriptor, FileLabel *label)
{
    struct stat64 status;
    int error = errno;
    bool found = fstat64(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
                 pread(descriptor, label, sizeof *label, 0) == sizeof *label && label->magic == label_magic;
    errno = error;
    return found;
}

static int open_device(const char *name, int flags)
{
    static const char *const simulated[] = {SIMULATED_DEVICE_NAMES};
    static const char *const hidden[] = {"vcsm", "vchiq", "vcio2", "vc-mem", "gpiomem"};
    for (SimulatedDevice device = 0; device < DEVICE_COUNT; device++) {
        if (strcmp(name, simulated[device]) != 0)
            continue;
        if (board_setting(SETTING_MISSING) >> device & 1)
            return fail_with(ENOENT);
        if (board_setting(SETTING_DENIED) >> device & 1)
            return fail_with(EACCES);
        return labelled_file(device, 0, device == DEVICE_MEM ? UINT32_MAX : 0, flags);
    }
    for (size_t i = 0; i < sizeof hidden / sizeof *hidden; i++)
        if (strcmp(name, hidden[i]) == 0)
            return fail_with(ENOENT);
    return NOT_SIMULATED;
}

static bool append(int descriptor, const void *data, size_t bytes)
{
    return write(descriptor, data, bytes) == (ssize_t)bytes;
}

static int rewound(int descriptor, bool filled)
{
    return if_filled(descriptor, filled && lseek(descriptor, 0, SEEK_SET) == 0);
}

static int file_of(const void *data, size_t bytes, int flags)
{
    int descriptor = memory_file(flags);
    return rewound(descriptor, descriptor >= 0 && append(descriptor, data, bytes));
}

static int open_device_tree(const char *node, int flags)
{
    const BoardModel *model = board_model();
    char text[128];
    if (strcmp(node, "model") == 0)
        return file_of(model->model, strlen(model->model) + 1, flags);
    if (strcmp(node, "compatible") == 0)
        return file_of(
            text,
            (size_t)snprintf(text, sizeof text, "raspberrypi,%s%cbrcm,%s", model->name, 0, model->chip) + 1,
            flags);
    if (strcmp(node, "soc/v3d@7ec00000/status") == 0 && board_setting(SETTING_BOARD) <= BOARD_PI_3) {
        const char *status = board_setting(SETTING_KMS) ? "okay" : "disabled";
        return file_of(status, strlen(status) + 1, flags);
    }
    if (strcmp(node, "soc/ranges") == 0) {
        const uint32_t ranges[] = {htonl(0x7e000000), htonl(model->peripherals), htonl(PERIPHERAL_BYTES)};
        return file_of(ranges, sizeof ranges, flags);
    }
    return fail_with(ENOENT);
}

/* The host's own file, with the board's lines in place of any that start with `replaced`. */
static int open_amended(const char *path, const char *replaced, const char *lines, int flags)
{
    int descriptor = memory_file(flags);
    if (descriptor < 0)
        return -1;
    FILE *original = fdopen(real_open(path, O_RDONLY | O_CLOEXEC), "r");
    bool filled = true;
    for (char line[4096]; original && filled && fgets(line, sizeof line, original);)
        filled = strncmp(line, replaced, strlen(replaced)) == 0 || append(descriptor, line, strlen(line));
    if (original)
        fclose(original);
    return rewound(descriptor, filled && append(descriptor, lines, strlen(lines)));
}

static const char *after(const char *path, const char *prefix)
{
    return strncmp(path, prefix, strlen(prefix)) == 0 ? path + strlen(prefix) : NULL;
}

int simulated_open(const char *path, int flags)
{
    const char *device = after(path, "/dev/"), *node = after(path, "/proc/device-tree/");
    char lines[160];
    if (device)
        return open_device(device, flags);
    node = node ? node : after(path, "/sys/firmware/devicetree/base/");
    if (node)
        return open_device_tree(node, flags);
    if (strcmp(path, "/proc/meminfo") == 0) {
        snprintf(lines, sizeof lines, "CmaTotal:       %8u kB\nCmaFree:        %8u kB\n",
                 board_setting(SETTING_CMA_MEBIBYTES) << 10, board_free_cma_bytes() >> 10);
        return open_amended(path, "Cma", lines, flags);
    }
    if (strcmp(path, "/proc/cpuinfo") == 0) {
        snprintf(lines, sizeof lines, "Revision\t: %x\nModel\t\t: %s\n", board_model()->revision,
                 board_model()->model);
        return open_amended(path, "Revision", lines, flags);
    }
    return NOT_SIMULATED;
}
