/* The C library's functions that `vc4cc simulate` stands in front of. Each gets its public name from a label,
 * since the headers may redirect or wrap the plain one. */
#include "emulator/simulate/board.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define INTERPOSE(type, name, ...)                            \
    type simulated_##name##_call(__VA_ARGS__) __asm__(#name); \
    type simulated_##name##_call(__VA_ARGS__)

/* The definition that ours hides. */
#define NEXT(name)                                                                 \
    __extension__({                                                                \
        static __typeof__(simulated_##name##_call) *_Atomic next;                  \
        if (!next)                                                                 \
            next = (__typeof__(simulated_##name##_call) *)dlsym(RTLD_NEXT, #name); \
        atomic_load(&next);                                                        \
    })

#define MODE_AFTER(flags)                                                     \
    __extension__({                                                           \
        va_list arguments;                                                    \
        va_start(arguments, flags);                                           \
        bool creates = ((flags)&O_CREAT) || ((flags)&O_TMPFILE) == O_TMPFILE; \
        mode_t given = creates ? va_arg(arguments, mode_t) : 0;               \
        va_end(arguments);                                                    \
        given;                                                                \
    })

#define OPEN_OR(real_call)                                               \
    int descriptor = path ? simulated_open(path, flags) : NOT_SIMULATED; \
    return descriptor == NOT_SIMULATED ? (real_call) : descriptor

#define INTERPOSE_OPENS(open, openat, checked_open, fopen)                                               \
    INTERPOSE(int, open, const char *path, int flags, ...)                                               \
    {                                                                                                    \
        OPEN_OR(NEXT(open)(path, flags, MODE_AFTER(flags)));                                             \
    }                                                                                                    \
    INTERPOSE(int, openat, int folder, const char *path, int flags, ...)                                 \
    {                                                                                                    \
        OPEN_OR(NEXT(openat)(folder, path, flags, MODE_AFTER(flags)));                                   \
    }                                                                                                    \
    INTERPOSE(int, checked_open, const char *path, int flags)                                            \
    {                                                                                                    \
        OPEN_OR(NEXT(checked_open)(path, flags));                                                        \
    }                                                                                                    \
    INTERPOSE(FILE *, fopen, const char *path, const char *mode)                                         \
    {                                                                                                    \
        int descriptor = path ? simulated_open(path, strchr(mode, 'e') ? O_CLOEXEC : 0) : NOT_SIMULATED; \
        if (descriptor == NOT_SIMULATED)                                                                 \
            return NEXT(fopen)(path, mode);                                                              \
        return descriptor < 0 ? NULL : fdopen(descriptor, mode);                                         \
    }

INTERPOSE_OPENS(open, openat, __open_2, fopen)
INTERPOSE_OPENS(open64, openat64, __open64_2, fopen64)

int real_open(const char *path, int flags)
{
    return NEXT(open64)(path, flags);
}

INTERPOSE(int, close, int descriptor)
{
    board_note_close(descriptor);
    return NEXT(close)(descriptor);
}

enum { VCIO_TYPE = 100, VCSM_TYPE = 'J', DMA_BUF_TYPE = 'b', VCSM_ALLOCATE = 0x5a, VCSM_CLEAN = 0x5c };

/* The size in a request's number is ignored: /dev/vcio takes both a 32-bit and a 64-bit program's. */
static int simulated_ioctl(const FileLabel *label, unsigned long type, unsigned long number, void *argument)
{
    if (!argument)
        return EFAULT;
    if (label->buffer)
        return type == DMA_BUF_TYPE && number == 0 ? 0 : ENOTTY;
    if (label->device == DEVICE_VCIO && type == VCIO_TYPE && number == 0)
        return board_mailbox(argument);
    if (label->device == DEVICE_VCSM && type == VCSM_TYPE)
        return number == VCSM_ALLOCATE ? board_allocate_buffer(argument) : number == VCSM_CLEAN ? 0 : EINVAL;
    return ENOTTY;
}

INTERPOSE(int, ioctl, int descriptor, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    unsigned long type = _IOC_TYPE(request);
    FileLabel label;
    if ((type != VCIO_TYPE && type != VCSM_TYPE && type != DMA_BUF_TYPE) || !read_label(descriptor, &label))
        return NEXT(ioctl)(descriptor, request, argument);
    int error = simulated_ioctl(&label, type, _IOC_NR(request), argument);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

static void *simulated_mmap(const FileLabel *label, size_t bytes, int flags, uint64_t offset)
{
    void *start = NULL;
    if (!(flags & MAP_FIXED) && bytes && offset % 4096 == 0) {
        if (label->buffer)
            start = board_map_buffer(label->buffer, offset, bytes);
        else if (label->device == DEVICE_MEM)
            start = offset - board_model()->peripherals < PERIPHERAL_BYTES
                        ? registers_map(offset - board_model()->peripherals, bytes)
                        : board_map_physical(offset, bytes);
    }
    if (!start)
        errno = EINVAL;
    return start ? start : MAP_FAILED;
}

#define INTERPOSE_MMAP(mmap, Offset)                                                             \
    INTERPOSE(void *, mmap, void *hint, size_t bytes, int protection, int flags, int descriptor, \
              Offset offset)                                                                     \
    {                                                                                            \
        FileLabel label;                                                                         \
        if (descriptor >= 0 && !(flags & MAP_ANONYMOUS) && read_label(descriptor, &label))       \
            return simulated_mmap(&label, bytes, flags, offset);                                 \
        return NEXT(mmap)(hint, bytes, protection, flags, descriptor, offset);                   \
    }

INTERPOSE_MMAP(mmap, unsigned long)
INTERPOSE_MMAP(mmap64, uint64_t)

INTERPOSE(int, munmap, void *start, size_t bytes)
{
    return registers_hold(start) || board_unmap(start) ? 0 : NEXT(munmap)(start, bytes);
}

/* This library also answers to the name libbcm_host.so, which older programs load to find the board. */
INTERPOSE(unsigned, bcm_host_get_sdram_address, void)
{
    return board_setting(SETTING_BOARD) == BOARD_PI_1 ? 0x40000000 : 0xc0000000;
}

INTERPOSE(unsigned, bcm_host_get_peripheral_address, void)
{
    return board_model()->peripherals;
}

INTERPOSE(unsigned, bcm_host_get_peripheral_size, void)
{
    return PERIPHERAL_BYTES;
}
