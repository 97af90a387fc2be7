#include "context.h"

#include "reply.h"
#include "scheduler.h"

#include <stdio.h>
#include <string.h>

void context_report(cl_context context, const char *message)
{
    if (context->notify)
        context->notify(message, NULL, 0, context->user_data);
    else
        fprintf(stderr, "vc4rt: %s\n", message);
}

cl_int context_status(cl_context context, Vc4rtStatus status)
{
    if (status == VC4RT_OK)
        return CL_SUCCESS;
    context_report(context, vc4rt_error());
    switch (status) {
    case VC4RT_NO_HOST_MEMORY: return CL_OUT_OF_HOST_MEMORY;
    case VC4RT_NO_DEVICE_MEMORY: return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    case VC4RT_BAD_BLOB: return CL_INVALID_BINARY;
    default: return CL_OUT_OF_RESOURCES;
    }
}

static cl_int keep_properties(cl_context context, const cl_context_properties *properties)
{
    if (!properties)
        return CL_SUCCESS;
    bool has_platform = false, has_sync = false;
    size_t words = 0;
    for (; properties[words]; words += 2) {
        cl_context_properties name = properties[words], value = properties[words + 1];
        if (name == CL_CONTEXT_PLATFORM && !has_platform) {
            if (value != (cl_context_properties)&the_platform)
                return CL_INVALID_PLATFORM;
            has_platform = true;
        } else if (name == CL_CONTEXT_INTEROP_USER_SYNC && !has_sync &&
                   (value == CL_TRUE || value == CL_FALSE)) {
            has_sync = true;
        } else {
            return CL_INVALID_PROPERTY;
        }
    }
    context->property_words = words + 1;
    memcpy(context->properties, properties, context->property_words * sizeof *properties);
    return CL_SUCCESS;
}

static void destroy_context(void *object)
{
    cl_context context = object;
    vc4rt_device_release(context->runtime);
}

static cl_int open_runtime(cl_context context)
{
    scheduler_notice_fork();
    if (vc4rt_device_open(vc4rt_device_info(the_device.runtime)->kind, &context->runtime) == VC4RT_OK)
        return CL_SUCCESS;
    context_report(context, vc4rt_error());
    return CL_DEVICE_NOT_AVAILABLE;
}

/* `device_status` says whether the caller's choice of devices was ours. */
static cl_context create_context(const cl_context_properties *properties, cl_int device_status,
                                 ContextNotify notify, void *user_data, cl_int *status_out)
{
    if (!notify && user_data)
        return object_result(NULL, CL_INVALID_VALUE, status_out);
    cl_context context = object_new(OBJECT_CONTEXT, sizeof *context, destroy_context);
    if (!context)
        return object_result(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
    context->notify = notify;
    context->user_data = user_data;
    cl_int status = keep_properties(context, properties);
    if (!status)
        status = device_status ? device_status : open_runtime(context);
    return object_result(context, status, status_out);
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint device_count,
                           const cl_device_id *devices, ContextNotify notify, void *user_data,
                           cl_int *status_out)
{
    cl_int status = devices && device_count ? device_check_list(device_count, devices) : CL_INVALID_VALUE;
    return create_context(properties, status, notify, user_data, status_out);
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                   ContextNotify notify, void *user_data, cl_int *status_out)
{
    cl_device_id device;
    cl_int status = clGetDeviceIDs(&the_platform, type, 1, &device, NULL);
    return create_context(properties, status, notify, user_data, status_out);
}

cl_int clRetainContext(cl_context context)
{
    return object_retain(context, OBJECT_CONTEXT, CL_INVALID_CONTEXT);
}

cl_int clReleaseContext(cl_context context)
{
    return object_release(context, OBJECT_CONTEXT, CL_INVALID_CONTEXT);
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t capacity, void *value, size_t *size)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    const Reply *reply = &(Reply){capacity, value, size};
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT: return reply_uint(reply, context->object.references);
    case CL_CONTEXT_NUM_DEVICES: return reply_uint(reply, 1);
    case CL_CONTEXT_DEVICES: return reply_pointer(reply, &the_device);
    case CL_CONTEXT_PROPERTIES:
        return reply_bytes(reply, context->properties, context->property_words * sizeof *context->properties);
    default: return CL_INVALID_VALUE;
    }
}
