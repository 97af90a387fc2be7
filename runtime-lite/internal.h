/* What the OpenCL driver and the cache use beyond the public API. */
#ifndef VC4RT_INTERNAL_H
#define VC4RT_INTERNAL_H

#include "emulator_api.h"
#include "vc4rt.h"

enum { RT_BUFFER_ALIGNMENT = 128, RT_PRINTF_BYTES = 1024 * 1024 };

/* Sets the text that vc4rt_error returns, which may itself be among the arguments. Returns `status`. */
Vc4rtStatus rt_fail(Vc4rtStatus status, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline Vc4rtStatus rt_out_of_memory(void)
{
    rt_fail(VC4RT_NO_HOST_MEMORY, "out of host memory");
    return VC4RT_NO_HOST_MEMORY;
}

#define REQUIRE_GIVEN(pointers)                                                       \
    do {                                                                              \
        if (!(pointers))                                                              \
            return rt_fail(VC4RT_BAD_VALUE, "%s was given a null pointer", __func__); \
    } while (0)

/* For profilers, which launch from one thread. The figures are the latest launch's; NULL on a GPU. */
void rt_device_enable_profile(Vc4rtDevice *device);
const EmulatorStats *rt_device_emulator_stats(Vc4rtDevice *device);

/* Makes a program without copying `blob`, which is 8-byte aligned. `dispose(owner)` is called when the
 * program dies, or at once on failure. */
Vc4rtStatus rt_program_adopt(Vc4rtDevice *device, const void *blob, size_t size, void (*dispose)(void *),
                             void *owner, Vc4rtProgram **program);
const BlobProgram *rt_program_description(const Vc4rtProgram *program);
const void *rt_program_bytes(const Vc4rtProgram *program, size_t *size);

/* Fails with VC4RT_NOT_FOUND or VC4RT_NOT_COMPILED. */
Vc4rtStatus rt_program_find_kernel(const Vc4rtProgram *program, const char *name, const BlobKernel **kernel);

const BlobKernel *rt_kernel_description(const Vc4rtKernel *kernel);

/* The host's address of the buffer's first byte, or NULL where maps_in_place is 0. */
void *rt_buffer_host_address(const Vc4rtBuffer *buffer);

#endif
