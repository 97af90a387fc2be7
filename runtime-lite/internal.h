/* What the OpenCL driver and the cache use beyond the public API. */
#ifndef VC4RT_INTERNAL_H
#define VC4RT_INTERNAL_H

#include "blob.h"
#include "vc4rt.h"

enum { RT_BUFFER_ALIGNMENT = 128, RT_PRINTF_BYTES = 1024 * 1024 };

/* Sets the text that vc4rt_error returns, which may itself be among the arguments. Returns `status`. */
Vc4rtStatus rt_fail(Vc4rtStatus status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Makes a program without copying `blob`, which is 8-byte aligned. `dispose(owner)` is called when the
 * program dies, or at once on failure. */
Vc4rtStatus rt_program_adopt(Vc4rtDevice *device, const void *blob, size_t size, void (*dispose)(void *),
                             void *owner, Vc4rtProgram **program);
const BlobProgram *rt_program_description(const Vc4rtProgram *program);
const void *rt_program_bytes(const Vc4rtProgram *program, size_t *size);

const BlobKernel *rt_kernel_description(const Vc4rtKernel *kernel);
/* A new kernel with the same arguments, for a launch that must wait. */
Vc4rtStatus rt_kernel_clone(Vc4rtKernel *kernel, Vc4rtKernel **clone);
/* What vc4rt_kernel_launch would say of the arguments and the range, without running anything. */
Vc4rtStatus rt_kernel_check(Vc4rtKernel *kernel, const Vc4rtRange *range);
/* Static __local arrays and the local arguments set so far. */
size_t rt_kernel_local_bytes(Vc4rtKernel *kernel);

/* The host's address of the buffer's first byte, or NULL where maps_in_place is 0. */
void *rt_buffer_host_address(const Vc4rtBuffer *buffer);

#endif
