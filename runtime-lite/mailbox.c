/* The firmware's property messages, and the lock that lets processes take turns with them. */
#include "firmware.h"
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define VCIO_PROPERTY _IOWR(100, 0, char *)
#define ANSWERED 0x80000000u

enum {
    /* Just under the second after which Linux abandons a call, so that the firmware answers first. */
    EXECUTE_TIMEOUT_MS = 980,

    /* Locks on bytes of /dev/vcio itself: all who may launch share that file, whatever their user, and the
     * locks die with their process. */
    LAUNCH_BYTE = 0, /* the process's own lock, so that no forked child can keep it after a death */
    USERS_BYTE = 1,  /* the open file's, since a process loses its own whenever it closes any /dev/vcio */
};

/* Words in the request, and in the larger of request and reply. */
static void tag_sizes(FirmwareTag tag, uint32_t *request, uint32_t *buffer)
{
    switch (tag) {
    case TAG_BOARD_REVISION: *request = 0, *buffer = 1; break;
    case TAG_GPU_MEMORY: *request = 0, *buffer = 2; break;
    case TAG_MAX_CLOCK:
    case TAG_TEMPERATURE: *request = 1, *buffer = 2; break;
    case TAG_ALLOCATE: *request = *buffer = 3; break;
    case TAG_EXECUTE: *request = *buffer = 4; break;
    default: *request = *buffer = 1;
    }
}

int firmware_call(Firmware *firmware, FirmwareTag tag, FirmwareValues *values)
{
    uint32_t request, buffer;
    tag_sizes(tag, &request, &buffer);
    uint32_t message[10] = {(6 + buffer) * 4, 0, tag, buffer * 4, request * 4};
    memcpy(&message[5], values, request * 4);

    int error;
    if (firmware->emulator)
        error = firmware->emulator->mailbox(firmware->pi, message);
    else
        error = ioctl(firmware->vcio, VCIO_PROPERTY, message) < 0 ? errno : 0;
    if (error)
        return error;
    if (message[1] != ANSWERED || !(message[4] & ANSWERED))
        return ENOTSUP;
    memcpy(values, &message[5], buffer * 4);
    return 0;
}

bool firmware_enable(Firmware *firmware, bool on)
{
    FirmwareValues values = {{on}};
    return firmware_call(firmware, TAG_ENABLE, &values) == 0 && values.words[0] == 0;
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000u + (uint64_t)time.tv_nsec;
}

static uint64_t modelled_time(const Firmware *firmware)
{
    return (uint64_t)((double)firmware->emulator->stats(firmware->pi)->cycles * 1e9 /
                      firmware->info.clock_hz);
}

Vc4rtStatus firmware_execute(Firmware *firmware, uint32_t qpu_count, uint32_t control_address,
                             uint64_t *nanoseconds)
{
    uint64_t start = now();
    FirmwareValues values = {{qpu_count, control_address, 0, EXECUTE_TIMEOUT_MS}};
    atomic_thread_fence(memory_order_seq_cst);
    int error = firmware_call(firmware, TAG_EXECUTE, &values);
    atomic_thread_fence(memory_order_seq_cst);
    *nanoseconds = firmware->emulator ? modelled_time(firmware) : now() - start;
    if (!error && values.words[0] == 0)
        return VC4RT_OK;

    const char *report = firmware->emulator ? firmware->emulator->report(firmware->pi) : NULL;
    if (report)
        return rt_fail(VC4RT_KERNEL_FAULT, "%s", report);
    if (error && error != ETIMEDOUT)
        return rt_fail(VC4RT_KERNEL_FAULT, "the firmware refused the launch: %s", strerror(error));
    return rt_fail(VC4RT_TIMEOUT, "the launch timed out: a work-group ran for over a second, or hung");
}

static bool lock_byte(const Firmware *firmware, int command, short type, off_t byte)
{
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return firmware->emulator || TEMP_FAILURE_RETRY(fcntl(firmware->vcio, command, &lock)) == 0;
}

/* Both failures pass: Linux's deadlock detection can mistake threads for a cycle. */
void firmware_lock(Firmware *firmware)
{
    while (!lock_byte(firmware, F_SETLKW, F_WRLCK, LAUNCH_BYTE) && (errno == EDEADLK || errno == ENOLCK))
        usleep(1000);
}

void firmware_unlock(Firmware *firmware)
{
    lock_byte(firmware, F_SETLK, F_UNLCK, LAUNCH_BYTE);
}

bool firmware_join_users(Firmware *firmware)
{
    return lock_byte(firmware, F_OFD_SETLKW, F_RDLCK, USERS_BYTE);
}

bool firmware_is_last_user(Firmware *firmware)
{
    lock_byte(firmware, F_OFD_SETLK, F_UNLCK, USERS_BYTE);
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = USERS_BYTE, .l_len = 1};
    return firmware->emulator || (fcntl(firmware->vcio, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK);
}
