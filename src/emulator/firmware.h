/* A simulated Pi: the firmware's mailbox in front of the GPU. */
#ifndef VC4CC_EMULATOR_FIRMWARE_H
#define VC4CC_EMULATOR_FIRMWARE_H

#include "emulator/machine.h"

enum {
    TAG_FIRMWARE_REVISION = 0x00000001,
    TAG_BOARD_REVISION = 0x00010002,
    TAG_GPU_MEMORY = 0x00010006,
    TAG_CLOCK = 0x00030002,
    TAG_HIGHEST_CLOCK = 0x00030004,
    TAG_TEMPERATURE = 0x00030006,
    TAG_ALLOCATE = 0x0003000c,
    TAG_LOCK = 0x0003000d,
    TAG_UNLOCK = 0x0003000e,
    TAG_RELEASE = 0x0003000f,
    TAG_EXECUTE = 0x00030011,
    TAG_ENABLE = 0x00030012,
    TAG_THROTTLED = 0x00030046,
};

#define MAILBOX_REPLY 0x80000000U
#define MAILBOX_FAILED 0x80000000U

typedef struct {
    uint32_t handle, address, bytes; /* a bus address */
} Allocation;

/* Part of the RAM, with its allocations in order of address. */
typedef struct {
    uint32_t start, bytes; /* a physical address */
    Allocation *allocations;
    uint32_t count;
} Pool;

typedef struct {
    uint32_t id, room; /* `room` counts the words of `values` */
    uint32_t *values;
    int error; /* for the ioctl to return */
} Tag;

/* Answers a tag in place, and returns the reply's length in words, or -1 if the tag is not known. */
typedef int TagHandler(EmulatorPi *pi, Tag *tag);

struct EmulatorPi {
    Gpu gpu;
    Pool pool;
    uint32_t board_revision, last_handle;
    bool enabled;
    Arena description;
};

/* The firmware's pool is followed by `extra_bytes` of RAM that it does not manage. */
EmulatorPi *pi_open(const EmulatorOptions *options, uint32_t extra_bytes);

/* NULL if there is no room. The result lasts until the pool next changes. */
const Allocation *pool_allocate(EmulatorPi *pi, Pool *pool, uint32_t bytes, uint32_t alignment,
                                uint32_t alias);
const Allocation *pool_find(const Pool *pool, uint32_t handle);
bool pool_release(EmulatorPi *pi, Pool *pool, uint32_t handle);

TagHandler firmware_answer;
int firmware_message(EmulatorPi *pi, uint32_t *message, TagHandler *answer);

#endif
