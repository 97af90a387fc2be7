/* The GPU cannot reach ordinary pages, so a CL_MEM_USE_HOST_PTR buffer lives in GPU memory like any other,
 * and meets the application's memory when it is mapped. */
#include "memory.h"

#include "reply.h"

#include <stdlib.h>

enum {
    KERNEL_ACCESS = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY,
    HOST_ACCESS = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
    HOST_POINTER = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR,
};

static void destroy_memory(void *object)
{
    cl_mem memory = object;
    vc4rt_buffer_release(memory->buffer);
    while (memory->callbacks) {
        MemoryCallback *callback = memory->callbacks;
        memory->callbacks = callback->next;
        callback->notify(memory, callback->user_data);
        free(callback);
    }
    while (memory->mappings) {
        Mapping *mapping = memory->mappings;
        memory->mappings = mapping->next;
        free(mapping);
    }
    pthread_mutex_destroy(&memory->lock);
    object_drop(memory->parent);
    object_drop(memory->context);
}

static cl_mem memory_new(cl_context context, cl_mem_flags flags, size_t size)
{
    cl_mem memory = object_new(OBJECT_BUFFER, sizeof *memory, destroy_memory);
    if (memory) {
        memory->context = object_hold(context);
        memory->flags = flags;
        memory->size = size;
        pthread_mutex_init(&memory->lock, NULL);
    }
    return memory;
}

static bool has_several(cl_mem_flags bits)
{
    return (bits & (bits - 1)) != 0;
}

static bool flags_are_valid(cl_mem_flags flags, cl_mem_flags allowed)
{
    return !(flags & ~allowed) && !has_several(flags & KERNEL_ACCESS) && !has_several(flags & HOST_ACCESS) &&
           !((flags & CL_MEM_USE_HOST_PTR) && has_several(flags & HOST_POINTER));
}

static cl_int check_buffer(cl_context context, cl_mem_flags flags, size_t size, const void *host_pointer)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (!flags_are_valid(flags, KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER))
        return CL_INVALID_VALUE;
    if (!size || size > device_largest_buffer())
        return CL_INVALID_BUFFER_SIZE;
    if (!host_pointer != !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
        return CL_INVALID_HOST_PTR;
    return CL_SUCCESS;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_pointer,
                      cl_int *status_out)
{
    cl_int status = check_buffer(context, flags, size, host_pointer);
    if (status)
        return object_result(NULL, status, status_out);
    cl_mem memory = memory_new(context, flags ? flags : CL_MEM_READ_WRITE, size);
    if (!memory)
        return object_result(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
    if (flags & CL_MEM_USE_HOST_PTR)
        memory->host_pointer = host_pointer;

    Vc4rtStatus made = vc4rt_buffer_create(context->runtime, size, &memory->buffer);
    if (made == VC4RT_OK && host_pointer)
        made = vc4rt_buffer_write(memory->buffer, 0, host_pointer, size);
    return object_result(memory, context_status(context, made), status_out);
}

/* A sub-buffer may narrow its parent's access, never widen it. */
static bool widens_access(cl_mem_flags parent, cl_mem_flags flags)
{
    cl_mem_flags kernel_limit = parent & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY),
                 host_limit = parent & HOST_ACCESS;
    return (kernel_limit && (flags & KERNEL_ACCESS & ~kernel_limit)) ||
           (host_limit && (flags & HOST_ACCESS & ~(host_limit | CL_MEM_HOST_NO_ACCESS)));
}

static cl_int check_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                               const cl_buffer_region *region)
{
    if (!object_is(parent, OBJECT_BUFFER) || parent->parent)
        return CL_INVALID_MEM_OBJECT;
    if (!flags_are_valid(flags, KERNEL_ACCESS | HOST_ACCESS) || widens_access(parent->flags, flags) ||
        type != CL_BUFFER_CREATE_TYPE_REGION || !region)
        return CL_INVALID_VALUE;
    if (!region->size)
        return CL_INVALID_BUFFER_SIZE;
    return memory_has_range(parent, region->origin, region->size) ? CL_SUCCESS : CL_INVALID_VALUE;
}

/* Any origin will do: tensor views start at any element, whatever CL_DEVICE_MEM_BASE_ADDR_ALIGN says. */
cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type, const void *info,
                         cl_int *status_out)
{
    const cl_buffer_region *region = info;
    cl_int status = check_sub_buffer(parent, flags, type, region);
    if (status)
        return object_result(NULL, status, status_out);
    cl_mem_flags inherited = HOST_POINTER | (flags & KERNEL_ACCESS ? 0U : KERNEL_ACCESS) |
                             (flags & HOST_ACCESS ? 0U : HOST_ACCESS);
    cl_mem memory = memory_new(parent->context, flags | (parent->flags & inherited), region->size);
    if (!memory)
        return object_result(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
    memory->parent = object_hold(parent);
    memory->origin = region->origin;
    if (parent->host_pointer)
        memory->host_pointer = parent->host_pointer + region->origin;
    Vc4rtStatus made = vc4rt_buffer_view(parent->buffer, region->origin, region->size, &memory->buffer);
    return object_result(memory, context_status(parent->context, made), status_out);
}

cl_int memory_check(const Submission *submission, cl_mem memory, unsigned access)
{
    cl_int status = submission_check(submission);
    if (status)
        return status;
    if (!object_is(memory, OBJECT_BUFFER))
        return CL_INVALID_MEM_OBJECT;
    if (memory->context != submission->queue->context)
        return CL_INVALID_CONTEXT;
    cl_mem_flags barring = (access ? CL_MEM_HOST_NO_ACCESS : 0U) |
                           (access & VC4RT_MAP_READ ? CL_MEM_HOST_WRITE_ONLY : 0U) |
                           (access & VC4RT_MAP_WRITE ? CL_MEM_HOST_READ_ONLY : 0U);
    return memory->flags & barring ? CL_INVALID_OPERATION : CL_SUCCESS;
}

cl_int clRetainMemObject(cl_mem memory)
{
    return object_retain(memory, OBJECT_BUFFER, CL_INVALID_MEM_OBJECT);
}

cl_int clReleaseMemObject(cl_mem memory)
{
    return object_release(memory, OBJECT_BUFFER, CL_INVALID_MEM_OBJECT);
}

cl_int clSetMemObjectDestructorCallback(cl_mem memory, MemoryNotify notify, void *user_data)
{
    if (!object_is(memory, OBJECT_BUFFER))
        return CL_INVALID_MEM_OBJECT;
    if (!notify)
        return CL_INVALID_VALUE;
    MemoryCallback *callback = malloc(sizeof *callback);
    if (!callback)
        return CL_OUT_OF_HOST_MEMORY;
    pthread_mutex_lock(&memory->lock);
    *callback = (MemoryCallback){memory->callbacks, notify, user_data};
    memory->callbacks = callback;
    pthread_mutex_unlock(&memory->lock);
    return CL_SUCCESS;
}

static cl_uint count_mappings(cl_mem memory)
{
    cl_uint count = 0;
    pthread_mutex_lock(&memory->lock);
    for (const Mapping *mapping = memory->mappings; mapping; mapping = mapping->next)
        count++;
    pthread_mutex_unlock(&memory->lock);
    return count;
}

cl_int clGetMemObjectInfo(cl_mem memory, cl_mem_info name, size_t capacity, void *value, size_t *size)
{
    if (!object_is(memory, OBJECT_BUFFER))
        return CL_INVALID_MEM_OBJECT;
    const Reply *reply = &(Reply){capacity, value, size};
    switch (name) {
    case CL_MEM_TYPE: return reply_uint(reply, CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS: return reply_ulong(reply, memory->flags);
    case CL_MEM_SIZE: return reply_size(reply, memory->size);
    case CL_MEM_HOST_PTR: return reply_pointer(reply, memory->host_pointer);
    case CL_MEM_MAP_COUNT: return reply_uint(reply, count_mappings(memory));
    case CL_MEM_REFERENCE_COUNT: return reply_uint(reply, memory->object.references);
    case CL_MEM_CONTEXT: return reply_pointer(reply, memory->context);
    case CL_MEM_ASSOCIATED_MEMOBJECT: return reply_pointer(reply, memory->parent);
    case CL_MEM_OFFSET: return reply_size(reply, memory->origin);
    default: return CL_INVALID_VALUE;
    }
}

/* There is one place where a buffer can be, so a migration only waits. */
cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *memories,
                                  cl_mem_migration_flags flags, cl_uint wait_count, const cl_event *waits,
                                  cl_event *event)
{
    const cl_mem_migration_flags known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    Submission submission = {queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, CL_FALSE, wait_count, waits, event};
    cl_int status = count && memories && !(flags & ~known) ? CL_SUCCESS : CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count && !status; i++)
        status = memory_check(&submission, memories[i], 0);
    return status ? status : scheduler_submit_marker(&submission);
}
