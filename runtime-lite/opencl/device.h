/* The one platform and its one device. */
#ifndef VC4RT_OPENCL_DEVICE_H
#define VC4RT_OPENCL_DEVICE_H

#include "../internal.h"
#include "object.h"

/* The OpenCL headers choose the names of the handles' structs. */
struct _cl_platform_id { /* NOLINT(bugprone-reserved-identifier) */
    Object object;
};

struct _cl_device_id { /* NOLINT(bugprone-reserved-identifier) */
    Object object;
    Vc4rtDevice *runtime; /* opened when devices are first listed */
};

extern struct _cl_platform_id the_platform;
extern struct _cl_device_id the_device;

#define OPENCL_PROFILE "EMBEDDED_PROFILE"
#define OPENCL_VERSION "OpenCL 1.2 vc4cc " VC4CC_VERSION

size_t device_largest_buffer(void);
/* CL_INVALID_DEVICE unless each of the devices is ours. */
cl_int device_check_list(cl_uint count, const cl_device_id *devices);

#endif
