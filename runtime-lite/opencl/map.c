/* Mapping. The pointer is due before the command runs, so it is chosen here and not by vc4rt_buffer_map: the
 * application's own memory for CL_MEM_USE_HOST_PTR, GPU memory where the host can use it, or else a copy. */
#include "memory.h"

#include <stdlib.h>

typedef struct {
    Command command;
    cl_mem memory;
    Mapping mapping;
    Mapping *ended; /* what an unmap frees */
} MapCommand;

static cl_int run_map(Command *command)
{
    const MapCommand *map = (MapCommand *)command;
    const Mapping *mapping = &map->mapping;
    Vc4rtBuffer *buffer = map->memory->buffer;
    Vc4rtStatus status = VC4RT_OK;
    if (mapping->in_place)
        return CL_SUCCESS;
    if (map->ended && mapping->flags != CL_MAP_READ)
        status = vc4rt_buffer_write(buffer, mapping->offset, mapping->pointer, mapping->size);
    if (!map->ended && mapping->flags != CL_MAP_WRITE_INVALIDATE_REGION)
        status = vc4rt_buffer_read(buffer, mapping->offset, mapping->pointer, mapping->size);
    return context_status(map->memory->context, status);
}

static void release_map(Command *command)
{
    MapCommand *map = (MapCommand *)command;
    free(map->ended);
    object_drop(map->memory);
}

static cl_int submit(const Submission *submission, cl_mem memory, const Mapping *mapping, Mapping *ended)
{
    static const CommandKind kind = {run_map, release_map};
    MapCommand *map = malloc(sizeof *map);
    if (!map) {
        free(ended);
        return CL_OUT_OF_HOST_MEMORY;
    }
    *map = (MapCommand){.memory = object_hold(memory), .mapping = *mapping, .ended = ended};
    return scheduler_submit(submission, &kind, &map->command);
}

static Mapping *mapping_new(cl_mem memory, cl_map_flags flags, size_t offset, size_t size)
{
    _Static_assert(sizeof(Mapping) <= RT_BUFFER_ALIGNMENT, "a copy starts one alignment into the block");
    char *base = memory->host_pointer ? memory->host_pointer : rt_buffer_host_address(memory->buffer);
    size_t copy_start = RT_BUFFER_ALIGNMENT + (memory->origin + offset) % RT_BUFFER_ALIGNMENT;
    void *block;
    if (posix_memalign(&block, RT_BUFFER_ALIGNMENT, base ? sizeof(Mapping) : copy_start + size))
        return NULL;
    *(Mapping *)block = (Mapping){.pointer = base ? base + offset : (char *)block + copy_start,
                                  .offset = offset,
                                  .size = size,
                                  .flags = flags,
                                  .in_place = base && !memory->host_pointer};
    return block;
}

static cl_int check_map(const Submission *submission, cl_mem memory, cl_map_flags flags, size_t offset,
                        size_t size)
{
    const cl_map_flags writing = CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION;
    unsigned access = (flags & CL_MAP_READ ? VC4RT_MAP_READ : 0U) | (flags & writing ? VC4RT_MAP_WRITE : 0U);
    cl_int status = memory_check(submission, memory, access);
    if (status)
        return status;
    bool known =
        flags == CL_MAP_WRITE_INVALIDATE_REGION || !(flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE));
    return known && memory_has_range(memory, offset, size) ? CL_SUCCESS : CL_INVALID_VALUE;
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, cl_map_flags flags,
                         size_t offset, size_t size, cl_uint wait_count, const cl_event *waits,
                         cl_event *event, cl_int *status_out)
{
    Submission submission = {queue, CL_COMMAND_MAP_BUFFER, blocking, wait_count, waits, event};
    cl_int status = check_map(&submission, memory, flags, offset, size);
    Mapping *mapping = status ? NULL : mapping_new(memory, flags, offset, size);
    if (!mapping)
        return object_result(NULL, status ? status : CL_MAP_FAILURE, status_out);
    status = submit(&submission, memory, mapping, NULL);
    if (status) {
        free(mapping);
        return object_result(NULL, status, status_out);
    }

    void *pointer = mapping->pointer;
    pthread_mutex_lock(&memory->lock);
    mapping->next = memory->mappings;
    memory->mappings = mapping;
    pthread_mutex_unlock(&memory->lock);
    return object_result(pointer, CL_SUCCESS, status_out);
}

static Mapping *take_mapping(cl_mem memory, const void *pointer)
{
    pthread_mutex_lock(&memory->lock);
    Mapping **link = &memory->mappings;
    while (*link && (*link)->pointer != pointer)
        link = &(*link)->next;
    Mapping *mapping = *link;
    if (mapping)
        *link = mapping->next;
    pthread_mutex_unlock(&memory->lock);
    return mapping;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *pointer, cl_uint wait_count,
                               const cl_event *waits, cl_event *event)
{
    Submission submission = {queue, CL_COMMAND_UNMAP_MEM_OBJECT, CL_FALSE, wait_count, waits, event};
    cl_int status = memory_check(&submission, memory, 0);
    if (status)
        return status;
    Mapping *mapping = take_mapping(memory, pointer);
    return mapping ? submit(&submission, memory, mapping, mapping) : CL_INVALID_VALUE;
}
