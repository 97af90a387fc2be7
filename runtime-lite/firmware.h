/* The way to the GPU: mailbox messages and blocks of memory, on a real board or a simulated one.
 * One thread at a time may use a Firmware. */
#ifndef VC4RT_FIRMWARE_H
#define VC4RT_FIRMWARE_H

#include "emulator_api.h"
#include "ledger.h"
#include "vc4rt.h"

#include <sys/types.h>

enum { FIRMWARE_PAGE = 4096, FIRMWARE_QPU_COUNT = VARIANT_QPUS };

typedef enum {
    TAG_BOARD_REVISION = 0x10002,
    TAG_GPU_MEMORY = 0x10006,
    TAG_MAX_CLOCK = 0x30004,
    TAG_TEMPERATURE = 0x30006,
    TAG_ALLOCATE = 0x3000c,
    TAG_LOCK = 0x3000d,
    TAG_UNLOCK = 0x3000e,
    TAG_RELEASE = 0x3000f,
    TAG_EXECUTE = 0x30011,
    TAG_ENABLE = 0x30012,
    TAG_THROTTLING = 0x30046,
} FirmwareTag;

typedef struct {
    uint32_t words[4];
} FirmwareValues;

typedef struct {
    Vc4rtDeviceInfo info;
    const EmulatorApi *emulator; /* NULL on a real board */
    EmulatorPi *pi;
    int vcio, vcsm, mem; /* descriptors, or -1 */
    uint32_t allocation_flags;
    Ledger ledger;
    bool enabled;
    bool lost; /* QPUs may still be running, so no memory may be given back */
} Firmware;

/* Contiguous memory that both sides can reach. */
typedef struct {
    uint8_t *host;
    uint32_t address, size;
    uint32_t handle; /* the firmware's, or 0 */
    int descriptor;  /* vcsm-cma's, or -1 */
    pid_t process;   /* only this one may free it, and not a forked child */
} Block;

/* connect.c. On failure nothing is left open. */
Vc4rtStatus firmware_open(Firmware *firmware, Vc4rtDeviceKind kind);
void firmware_close(Firmware *firmware);

/* mailbox.c. Sends one tag and puts its reply in `values`. Returns 0 or an errno value. */
int firmware_call(Firmware *firmware, FirmwareTag tag, FirmwareValues *values);
bool firmware_enable(Firmware *firmware, bool on);

/* Excludes other processes from the QPUs. */
void firmware_lock(Firmware *firmware);
void firmware_unlock(Firmware *firmware);
/* Whether no other process has the device open. Needs the lock. */
bool firmware_is_last_user(Firmware *firmware);
bool firmware_join_users(Firmware *firmware);

/* Runs the programs of a control list, with caches cleared, and gives the time taken: on the emulator, that
 * modelled since the last `describe`. Needs the lock. After a failure the QPUs may still be running. */
Vc4rtStatus firmware_execute(Firmware *firmware, uint32_t qpu_count, uint32_t control_address,
                             uint64_t *nanoseconds);

/* block.c. `size` is a multiple of the page. */
Vc4rtStatus block_allocate(Firmware *firmware, uint32_t size, Block *block);
void block_free(Firmware *firmware, const Block *block);
void block_release_handle(Firmware *firmware, uint32_t handle);

#endif
