/* The board that a program sees under `vc4cc simulate`: one for each process, made on first use. */
#ifndef VC4CC_EMULATOR_SIMULATE_BOARD_H
#define VC4CC_EMULATOR_SIMULATE_BOARD_H

#include "emulator/machine.h"
#include "emulator/simulate/settings.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *name;
    uint32_t revision;
    const char *model, *chip;
    uint32_t peripherals;
} BoardModel;

enum { PERIPHERAL_BYTES = 0x1000000 };

/* The argument of vcsm-cma's allocating ioctl. */
typedef struct {
    uint32_t size, count, cache_mode, padding;
    char name[32];
    int32_t descriptor;
    uint32_t firmware_handle;
    uint64_t address;
} VcsmRequest;

/* board.c. Those that return int give 0 or an errno value. */
uint32_t board_setting(Setting setting);
const BoardModel *board_model(void);
uint32_t board_free_cma_bytes(void);
int board_mailbox(void *message);
bool board_has_power(void);
bool board_launch(const LaunchRequest *request);
void *board_map_physical(uint64_t address, size_t bytes); /* NULL outside the GPU's memory */

/* A vcsm-cma buffer lives while its descriptor is open or it is mapped. */
int board_allocate_buffer(void *vcsm_request);
void *board_map_buffer(uint32_t handle, uint64_t offset, size_t bytes);
bool board_unmap(const void *address); /* false if it is not the board's memory */
void board_note_close(int descriptor);

/* files.c. A simulated device or buffer is a file in memory that starts with a label. */
typedef struct {
    uint64_t magic;
    uint32_t device, buffer; /* the buffer's handle, or 0 for the device itself */
} FileLabel;

_Static_assert(sizeof(FileLabel) == SIMULATE_LABEL_BYTES, "the command tells a lock file by its size");

enum { NOT_SIMULATED = -2 };

int simulated_open(const char *path, int flags); /* a descriptor, -1 with errno set, or NOT_SIMULATED */
int labelled_file(SimulatedDevice device, uint32_t buffer, uint32_t bytes, int flags);
bool read_label(int descriptor, FileLabel *label);

/* registers.c */
void *registers_map(uint64_t offset, size_t bytes);
bool registers_hold(const void *address);

/* interpose.c */
int real_open(const char *path, int flags);

#endif
