/* The platform, and the three functions by which the ICD loader finds it. */
#include "device.h"
#include "reply.h"

#include <string.h>

struct _cl_platform_id the_platform = {{.dispatch = &dispatch_table, .type = OBJECT_PLATFORM}};

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    if (platforms ? !capacity : !count)
        return CL_INVALID_VALUE;
    if (platforms)
        platforms[0] = &the_platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

VC4RT_API cl_int clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    return clGetPlatformIDs(capacity, platforms, count);
}

VC4RT_API cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t capacity,
                                   void *value, size_t *size)
{
    if (platform && platform != &the_platform)
        return CL_INVALID_PLATFORM;
    const Reply *reply = &(Reply){capacity, value, size};
    switch (name) {
    case CL_PLATFORM_PROFILE: return reply_string(reply, OPENCL_PROFILE);
    case CL_PLATFORM_VERSION: return reply_string(reply, OPENCL_VERSION);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR: return reply_string(reply, "vc4cc");
    case CL_PLATFORM_EXTENSIONS: return reply_string(reply, "cl_khr_icd cl_khr_il_program cl_khr_spir");
    case CL_PLATFORM_ICD_SUFFIX_KHR: return reply_string(reply, "VC4CC");
    default: return CL_INVALID_VALUE;
    }
}

VC4RT_API void *clGetExtensionFunctionAddress(const char *name)
{
    if (name && !strcmp(name, "clIcdGetPlatformIDsKHR"))
        return (void *)clIcdGetPlatformIDsKHR;
    if (name && !strcmp(name, "clCreateProgramWithILKHR"))
        return (void *)clCreateProgramWithIL;
    return NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    return platform == &the_platform ? clGetExtensionFunctionAddress(name) : NULL;
}

/* The compiler is a process of its own, so there is never one to unload. */
cl_int clUnloadCompiler(void)
{
    return CL_SUCCESS;
}

cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
    return platform == &the_platform ? CL_SUCCESS : CL_INVALID_PLATFORM;
}
