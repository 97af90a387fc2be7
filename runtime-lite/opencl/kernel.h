#ifndef VC4RT_OPENCL_KERNEL_H
#define VC4RT_OPENCL_KERNEL_H

#include "memory.h"
#include "program.h"

/* OpenCL has a kernel keep no reference to its buffers, and GPU memory is too scarce to keep one anyway. */
typedef struct {
    bool is_set;
    cl_mem memory;
    unsigned generation; /* of `memory`, to notice that it was released */
    size_t local_bytes;
} KernelArgument;

struct _cl_kernel { /* NOLINT(bugprone-reserved-identifier) */
    Object object;
    cl_program program;
    const BlobKernel *description;
    KernelArgument *arguments;
    uint32_t *words; /* the values, laid out as the description says */
};

/* Static __local arrays, and the local arguments set so far. */
uint64_t kernel_local_bytes(cl_kernel kernel);

#endif
