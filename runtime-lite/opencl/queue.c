/* Queues are in order, so a barrier is a marker, and every command is submitted as soon as it is enqueued. */
#include "reply.h"
#include "scheduler.h"

static void destroy_queue(void *object)
{
    cl_command_queue queue = object;
    object_drop(queue->context);
}

static cl_int check_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties)
{
    const cl_command_queue_properties known =
        CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    if (!object_is(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (device != &the_device)
        return CL_INVALID_DEVICE;
    if (properties & ~known)
        return CL_INVALID_VALUE;
    return properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE ? CL_INVALID_QUEUE_PROPERTIES : CL_SUCCESS;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *status_out)
{
    cl_int status = check_queue(context, device, properties);
    if (status)
        return object_result(NULL, status, status_out);
    cl_command_queue queue = object_new(OBJECT_QUEUE, sizeof *queue, destroy_queue);
    if (!queue)
        return object_result(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
    queue->context = object_hold(context);
    queue->properties = properties;
    return object_result(queue, CL_SUCCESS, status_out);
}

/* OpenCL 2.0, but programs built against newer headers call it without asking for the version. */
cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties, cl_int *status_out)
{
    cl_command_queue_properties bits = 0;
    for (; properties && properties[0]; properties += 2) {
        if (properties[0] != CL_QUEUE_PROPERTIES)
            return object_result(NULL, CL_INVALID_VALUE, status_out);
        bits = properties[1];
    }
    return clCreateCommandQueue(context, device, bits, status_out);
}

cl_int clRetainCommandQueue(cl_command_queue queue)
{
    return object_retain(queue, OBJECT_QUEUE, CL_INVALID_COMMAND_QUEUE);
}

cl_int clReleaseCommandQueue(cl_command_queue queue)
{
    return object_release(queue, OBJECT_QUEUE, CL_INVALID_COMMAND_QUEUE);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t capacity, void *value,
                             size_t *size)
{
    if (!object_is(queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    const Reply *reply = &(Reply){capacity, value, size};
    switch (name) {
    case CL_QUEUE_CONTEXT: return reply_pointer(reply, queue->context);
    case CL_QUEUE_DEVICE: return reply_pointer(reply, &the_device);
    case CL_QUEUE_REFERENCE_COUNT: return reply_uint(reply, queue->object.references);
    case CL_QUEUE_PROPERTIES: return reply_ulong(reply, queue->properties);
    default: return CL_INVALID_VALUE;
    }
}

static cl_int mark(Submission submission)
{
    cl_int status = submission_check(&submission);
    return status ? status : scheduler_submit_marker(&submission);
}

cl_int clFlush(cl_command_queue queue)
{
    return submission_check(&(Submission){.queue = queue});
}

cl_int clFinish(cl_command_queue queue)
{
    return mark((Submission){.queue = queue, .type = CL_COMMAND_MARKER, .blocking = CL_TRUE});
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count, const cl_event *waits,
                                   cl_event *event)
{
    return mark((Submission){queue, CL_COMMAND_MARKER, CL_FALSE, wait_count, waits, event});
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint wait_count, const cl_event *waits,
                                    cl_event *event)
{
    return mark((Submission){queue, CL_COMMAND_BARRIER, CL_FALSE, wait_count, waits, event});
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
    return event ? clEnqueueMarkerWithWaitList(queue, 0, NULL, event) : CL_INVALID_VALUE;
}

cl_int clEnqueueBarrier(cl_command_queue queue)
{
    return clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    if (!count || !events)
        return CL_INVALID_VALUE;
    cl_int status = clEnqueueBarrierWithWaitList(queue, count, events, NULL);
    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}
