/* Buffers, their views, and the host's access to them. */
#include "objects.h"
#include "transfer.h"

#include <stdlib.h>

static Vc4rtStatus check_range(const Vc4rtBuffer *buffer, size_t offset, size_t size)
{
    if (offset > buffer->size || size > buffer->size - offset)
        return rt_fail(VC4RT_BAD_VALUE, "%zu bytes at offset %zu do not fit in a buffer of %u", size, offset,
                       buffer->size);
    return VC4RT_OK;
}

Vc4rtStatus vc4rt_buffer_create(Vc4rtDevice *device, size_t size, Vc4rtBuffer **result)
{
    REQUIRE_GIVEN(device && result);
    *result = NULL;
    Vc4rtBuffer *buffer = malloc(sizeof *buffer);
    if (!buffer)
        return rt_out_of_memory();
    Span *span = NULL;
    pthread_mutex_lock(&device->mutex);
    Vc4rtStatus status = device_allocate(device, size, HEAP_BUFFER, &span);
    pthread_mutex_unlock(&device->mutex);
    if (status) {
        free(buffer);
        return status;
    }
    device_retain(device);
    *buffer = (Vc4rtBuffer){.references = 1,
                            .device = device,
                            .span = span,
                            .host = span->host,
                            .address = span->address,
                            .size = (uint32_t)size};
    *result = buffer;
    return VC4RT_OK;
}

Vc4rtStatus vc4rt_buffer_view(Vc4rtBuffer *buffer, size_t offset, size_t size, Vc4rtBuffer **view)
{
    REQUIRE_GIVEN(buffer && view);
    *view = NULL;
    Vc4rtStatus status = check_range(buffer, offset, size);
    if (status)
        return status;
    *view = malloc(sizeof **view);
    if (!*view)
        return rt_out_of_memory();
    **view = (Vc4rtBuffer){.references = 1,
                           .device = buffer->device,
                           .whole = buffer->whole ? buffer->whole : buffer,
                           .host = buffer->host + offset,
                           .address = buffer->address + (uint32_t)offset,
                           .size = (uint32_t)size};
    vc4rt_buffer_retain((*view)->whole);
    return VC4RT_OK;
}

void vc4rt_buffer_retain(Vc4rtBuffer *buffer)
{
    atomic_fetch_add(&buffer->references, 1);
}

static void end_mapping(const Vc4rtBuffer *buffer, Mapping *mapping)
{
    if (mapping->write_back)
        transfer_in(buffer->host + mapping->offset, mapping->copy, mapping->size);
    free(mapping->copy);
    free(mapping);
}

void vc4rt_buffer_release(Vc4rtBuffer *buffer)
{
    if (!buffer || atomic_fetch_sub(&buffer->references, 1) > 1)
        return;
    for (Mapping *mapping = buffer->mappings, *next; mapping; mapping = next) {
        next = mapping->next;
        end_mapping(buffer, mapping);
    }
    if (buffer->whole) {
        vc4rt_buffer_release(buffer->whole);
    } else {
        pthread_mutex_lock(&buffer->device->mutex);
        heap_free(&buffer->device->heap, buffer->span);
        pthread_mutex_unlock(&buffer->device->mutex);
        vc4rt_device_release(buffer->device);
    }
    free(buffer);
}

size_t vc4rt_buffer_size(const Vc4rtBuffer *buffer)
{
    return buffer->size;
}

void *rt_buffer_host_address(const Vc4rtBuffer *buffer)
{
    return buffer->device->firmware.info.maps_in_place ? buffer->host : NULL;
}

Vc4rtStatus vc4rt_buffer_write(Vc4rtBuffer *buffer, size_t offset, const void *data, size_t size)
{
    REQUIRE_GIVEN(buffer && (data || !size));
    Vc4rtStatus status = check_range(buffer, offset, size);
    if (!status)
        transfer_in(buffer->host + offset, data, size);
    return status;
}

Vc4rtStatus vc4rt_buffer_read(Vc4rtBuffer *buffer, size_t offset, void *data, size_t size)
{
    REQUIRE_GIVEN(buffer && (data || !size));
    Vc4rtStatus status = check_range(buffer, offset, size);
    if (!status)
        transfer_out(data, buffer->host + offset, size);
    return status;
}

Vc4rtStatus vc4rt_buffer_fill(Vc4rtBuffer *buffer, size_t offset, size_t size, const void *pattern,
                              size_t pattern_size)
{
    REQUIRE_GIVEN(buffer && pattern);
    if (pattern_size == 0 || size % pattern_size)
        return rt_fail(VC4RT_BAD_VALUE, "a pattern of %zu bytes cannot fill %zu", pattern_size, size);
    Vc4rtStatus status = check_range(buffer, offset, size);
    if (!status)
        transfer_pattern(buffer->host + offset, size, pattern, pattern_size);
    return status;
}

Vc4rtStatus vc4rt_buffer_copy(Vc4rtBuffer *to, size_t to_offset, Vc4rtBuffer *from, size_t from_offset,
                              size_t size)
{
    REQUIRE_GIVEN(to && from);
    if (check_range(to, to_offset, size) || check_range(from, from_offset, size))
        return VC4RT_BAD_VALUE;
    uintptr_t target = (uintptr_t)to->host + to_offset, source = (uintptr_t)from->host + from_offset;
    if (target < source + size && source < target + size)
        return rt_fail(VC4RT_BAD_VALUE, "the source and the destination of a copy overlap");
    transfer_within(to->host + to_offset, from->host + from_offset, size);
    return VC4RT_OK;
}

Vc4rtStatus vc4rt_buffer_map(Vc4rtBuffer *buffer, size_t offset, size_t size, unsigned access, void **pointer)
{
    REQUIRE_GIVEN(buffer && pointer);
    *pointer = NULL;
    if (access == 0 || access > (VC4RT_MAP_READ | VC4RT_MAP_WRITE))
        return rt_fail(VC4RT_BAD_VALUE, "a mapping needs VC4RT_MAP_READ, VC4RT_MAP_WRITE or both");
    Vc4rtStatus status = check_range(buffer, offset, size);
    if (status)
        return status;
    if (rt_buffer_host_address(buffer)) {
        *pointer = buffer->host + offset;
        return VC4RT_OK;
    }

    Mapping *mapping = malloc(sizeof *mapping);
    if (!mapping || posix_memalign(pointer, RT_BUFFER_ALIGNMENT, size ? size : 1) != 0) {
        free(mapping);
        return rt_out_of_memory();
    }
    if (access & VC4RT_MAP_READ)
        transfer_out(*pointer, buffer->host + offset, size);
    pthread_mutex_lock(&buffer->device->mutex);
    *mapping = (Mapping){buffer->mappings, *pointer, offset, size, (access & VC4RT_MAP_WRITE) != 0};
    buffer->mappings = mapping;
    pthread_mutex_unlock(&buffer->device->mutex);
    return VC4RT_OK;
}

static Mapping *take_mapping(Vc4rtBuffer *buffer, const void *pointer)
{
    pthread_mutex_lock(&buffer->device->mutex);
    Mapping **link = &buffer->mappings;
    while (*link && (*link)->copy != pointer)
        link = &(*link)->next;
    Mapping *mapping = *link;
    if (mapping)
        *link = mapping->next;
    pthread_mutex_unlock(&buffer->device->mutex);
    return mapping;
}

Vc4rtStatus vc4rt_buffer_unmap(Vc4rtBuffer *buffer, void *pointer)
{
    REQUIRE_GIVEN(buffer && pointer);
    if (rt_buffer_host_address(buffer) && (uintptr_t)pointer - (uintptr_t)buffer->host <= buffer->size)
        return VC4RT_OK;
    Mapping *mapping = take_mapping(buffer, pointer);
    if (!mapping)
        return rt_fail(VC4RT_BAD_VALUE, "the pointer is not a mapping of this buffer");
    end_mapping(buffer, mapping);
    return VC4RT_OK;
}
