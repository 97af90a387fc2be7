#include "reply.h"
#include "scheduler.h"

#include <stdlib.h>

static void destroy_event(void *object)
{
    cl_event event = object;
    while (event->callbacks) { /* of a user event that was never set */
        EventCallback *callback = event->callbacks;
        event->callbacks = callback->next;
        free(callback);
    }
    object_drop(event->queue);
    object_drop(event->context);
}

cl_event event_new(cl_context context, cl_command_queue queue, cl_command_type type)
{
    cl_event event = object_new(OBJECT_EVENT, sizeof *event, destroy_event);
    if (event) {
        event->context = object_hold(context);
        event->queue = object_hold(queue);
        event->type = type;
        atomic_init(&event->status, CL_SUBMITTED);
    }
    return event;
}

cl_event clCreateUserEvent(cl_context context, cl_int *status_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return object_result(NULL, CL_INVALID_CONTEXT, status_out);
    cl_event event = event_new(context, NULL, CL_COMMAND_USER);
    return object_result(event, event ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, status_out);
}

cl_int clSetUserEventStatus(cl_event event, cl_int status)
{
    if (!object_is(event, OBJECT_EVENT) || event->queue)
        return CL_INVALID_EVENT;
    if (status > CL_COMPLETE)
        return CL_INVALID_VALUE;
    return scheduler_set_user_event(event, status) ? CL_SUCCESS : CL_INVALID_OPERATION;
}

cl_int clSetEventCallback(cl_event event, cl_int trigger, EventNotify notify, void *user_data)
{
    if (!object_is(event, OBJECT_EVENT))
        return CL_INVALID_EVENT;
    if (!notify || (trigger != CL_SUBMITTED && trigger != CL_RUNNING && trigger != CL_COMPLETE))
        return CL_INVALID_VALUE;
    EventCallback *callback = malloc(sizeof *callback);
    if (!callback)
        return CL_OUT_OF_HOST_MEMORY;
    *callback = (EventCallback){.trigger = trigger, .notify = notify, .user_data = user_data};
    scheduler_add_callback(event, callback);
    return CL_SUCCESS;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    if (!count || !events)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        if (!object_is(events[i], OBJECT_EVENT))
            return CL_INVALID_EVENT;
        if (events[i]->context != events[0]->context)
            return CL_INVALID_CONTEXT;
    }
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        cl_event event = object_hold(events[i]); /* its callback may release it */
        if (scheduler_wait(event) != CL_COMPLETE)
            status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        object_drop(event);
    }
    return status;
}

cl_int clRetainEvent(cl_event event)
{
    return object_retain(event, OBJECT_EVENT, CL_INVALID_EVENT);
}

cl_int clReleaseEvent(cl_event event)
{
    return object_release(event, OBJECT_EVENT, CL_INVALID_EVENT);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t capacity, void *value, size_t *size)
{
    if (!object_is(event, OBJECT_EVENT))
        return CL_INVALID_EVENT;
    const Reply *reply = &(Reply){capacity, value, size};
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE: return reply_pointer(reply, event->queue);
    case CL_EVENT_CONTEXT: return reply_pointer(reply, event->context);
    case CL_EVENT_COMMAND_TYPE: return reply_uint(reply, event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS: return reply_uint(reply, (cl_uint)event->status);
    case CL_EVENT_REFERENCE_COUNT: return reply_uint(reply, event->object.references);
    default: return CL_INVALID_VALUE;
    }
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t capacity, void *value,
                               size_t *size)
{
    if (!object_is(event, OBJECT_EVENT))
        return CL_INVALID_EVENT;
    if (!event->queue || event->status != CL_COMPLETE || !event->times[TIME_QUEUED])
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    const Reply *reply = &(Reply){capacity, value, size};
    switch (name) {
    case CL_PROFILING_COMMAND_QUEUED: return reply_ulong(reply, event->times[TIME_QUEUED]);
    case CL_PROFILING_COMMAND_SUBMIT: return reply_ulong(reply, event->times[TIME_SUBMITTED]);
    case CL_PROFILING_COMMAND_START: return reply_ulong(reply, event->times[TIME_STARTED]);
    case CL_PROFILING_COMMAND_END: return reply_ulong(reply, event->times[TIME_ENDED]);
    default: return CL_INVALID_VALUE;
    }
}
