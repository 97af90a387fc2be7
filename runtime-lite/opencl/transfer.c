/* Reads, writes, copies and fills. The first three share one command: a plain range is a box of one row. */
#include "memory.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_PATTERN = 128 };

/* Where a box lies, in a buffer or else in the host's memory. */
typedef struct {
    cl_mem memory;
    char *host;
    size_t start, row_pitch, slice_pitch;
} Place;

typedef struct {
    Command command;
    Place to, from;
    size_t region[3];
} Transfer;

/* A place as the application gives it. */
typedef struct {
    bool is_buffer;
    cl_mem memory;
    const void *host;
    const size_t *origin;
    size_t row_pitch, slice_pitch;
} Side;

#define IN_BUFFER(memory, ...) ((Side){true, memory, NULL, __VA_ARGS__})
#define IN_HOST(pointer, ...) ((Side){false, NULL, pointer, __VA_ARGS__})
#define AT(offset) (size_t[]){offset, 0, 0}, 0, 0
#define ROW(size) ((size_t[]){size, 1, 1})

static size_t row_start(const Place *place, const size_t region[3], size_t row)
{
    return place->start + row % region[1] * place->row_pitch + row / region[1] * place->slice_pitch;
}

static cl_int run_transfer(Command *command)
{
    const Transfer *transfer = (Transfer *)command;
    const Place *to = &transfer->to, *from = &transfer->from;
    const size_t *region = transfer->region;
    Vc4rtStatus status = VC4RT_OK;
    for (size_t row = 0; row < region[1] * region[2] && status == VC4RT_OK; row++) {
        size_t to_offset = row_start(to, region, row), from_offset = row_start(from, region, row);
        if (to->host)
            status = vc4rt_buffer_read(from->memory->buffer, from_offset, to->host + to_offset, region[0]);
        else if (from->host)
            status = vc4rt_buffer_write(to->memory->buffer, to_offset, from->host + from_offset, region[0]);
        else
            status = vc4rt_buffer_copy(to->memory->buffer, to_offset, from->memory->buffer, from_offset,
                                       region[0]);
    }
    return context_status(command->event->context, status);
}

static void release_transfer(Command *command)
{
    Transfer *transfer = (Transfer *)command;
    object_drop(transfer->to.memory);
    object_drop(transfer->from.memory);
}

/* Adds the offset of (x, y, z) to `*sum`. Returns false on overflow. */
static bool add_offset(size_t *sum, const Place *place, size_t x, size_t y, size_t z)
{
    size_t rows, slices;
    return !(__builtin_mul_overflow(y, place->row_pitch, &rows) ||
             __builtin_mul_overflow(z, place->slice_pitch, &slices) || __builtin_add_overflow(*sum, x, sum) ||
             __builtin_add_overflow(*sum, rows, sum) || __builtin_add_overflow(*sum, slices, sum));
}

static bool find_place(Place *place, const Side *side, const size_t region[3])
{
    if (!side->origin || (!side->is_buffer && !side->host))
        return false;
    *place = (Place){side->memory, (char *)side->host, 0, side->row_pitch ? side->row_pitch : region[0], 0};
    size_t least_slice;
    if (place->row_pitch < region[0] || __builtin_mul_overflow(place->row_pitch, region[1], &least_slice))
        return false;
    place->slice_pitch = side->slice_pitch ? side->slice_pitch : least_slice;
    if (place->slice_pitch < least_slice)
        return false;

    if (!add_offset(&place->start, place, side->origin[0], side->origin[1], side->origin[2]))
        return false;
    size_t end = place->start;
    return add_offset(&end, place, region[0], region[1] - 1, region[2] - 1) &&
           (!side->is_buffer || end <= side->memory->size);
}

static cl_mem whole_buffer(cl_mem memory)
{
    return memory->parent ? memory->parent : memory;
}

/* Each box's rows come in ascending order, so the two lists are walked like a merge. */
static bool boxes_overlap(const Place *a, const Place *b, const size_t region[3])
{
    if (!a->memory || !b->memory || whole_buffer(a->memory) != whole_buffer(b->memory))
        return false;
    size_t rows = region[1] * region[2];
    for (size_t row_a = 0, row_b = 0; row_a < rows && row_b < rows;) {
        size_t start_a = a->memory->origin + row_start(a, region, row_a);
        size_t start_b = b->memory->origin + row_start(b, region, row_b);
        if (start_a + region[0] <= start_b)
            row_a++;
        else if (start_b + region[0] <= start_a)
            row_b++;
        else
            return true;
    }
    return false;
}

static cl_int transfer(Submission submission, Side to, Side from, const size_t region[3])
{
    static const CommandKind kind = {run_transfer, release_transfer};
    cl_int status = CL_SUCCESS;
    if (from.is_buffer)
        status = memory_check(&submission, from.memory, to.is_buffer ? 0 : VC4RT_MAP_READ);
    if (to.is_buffer && !status)
        status = memory_check(&submission, to.memory, from.is_buffer ? 0 : VC4RT_MAP_WRITE);
    if (status)
        return status;

    Place target, source;
    if (!region || !region[0] || !region[1] || !region[2] || !find_place(&target, &to, region) ||
        !find_place(&source, &from, region))
        return CL_INVALID_VALUE;
    if (to.memory == from.memory && target.row_pitch != source.row_pitch &&
        target.slice_pitch != source.slice_pitch)
        return CL_INVALID_VALUE;
    if (boxes_overlap(&target, &source, region))
        return CL_MEM_COPY_OVERLAP;

    Transfer *command = malloc(sizeof *command);
    if (!command)
        return CL_OUT_OF_HOST_MEMORY;
    *command = (Transfer){.to = target, .from = source, .region = {region[0], region[1], region[2]}};
    object_hold(to.memory);
    object_hold(from.memory);
    return scheduler_submit(&submission, &kind, &command->command);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
                           size_t size, void *pointer, cl_uint wait_count, const cl_event *waits,
                           cl_event *event)
{
    return transfer((Submission){queue, CL_COMMAND_READ_BUFFER, blocking, wait_count, waits, event},
                    IN_HOST(pointer, AT(0)), IN_BUFFER(memory, AT(offset)), ROW(size));
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
                            size_t size, const void *pointer, cl_uint wait_count, const cl_event *waits,
                            cl_event *event)
{
    return transfer((Submission){queue, CL_COMMAND_WRITE_BUFFER, blocking, wait_count, waits, event},
                    IN_BUFFER(memory, AT(offset)), IN_HOST(pointer, AT(0)), ROW(size));
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, cl_uint wait_count, const cl_event *waits,
                           cl_event *event)
{
    return transfer((Submission){queue, CL_COMMAND_COPY_BUFFER, CL_FALSE, wait_count, waits, event},
                    IN_BUFFER(to, AT(to_offset)), IN_BUFFER(from, AT(from_offset)), ROW(size));
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem memory, cl_bool blocking, const size_t *origin,
                               const size_t *host_origin, const size_t *region, size_t row_pitch,
                               size_t slice_pitch, size_t host_row_pitch, size_t host_slice_pitch,
                               void *pointer, cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    return transfer((Submission){queue, CL_COMMAND_READ_BUFFER_RECT, blocking, wait_count, waits, event},
                    IN_HOST(pointer, host_origin, host_row_pitch, host_slice_pitch),
                    IN_BUFFER(memory, origin, row_pitch, slice_pitch), region);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem memory, cl_bool blocking, const size_t *origin,
                                const size_t *host_origin, const size_t *region, size_t row_pitch,
                                size_t slice_pitch, size_t host_row_pitch, size_t host_slice_pitch,
                                const void *pointer, cl_uint wait_count, const cl_event *waits,
                                cl_event *event)
{
    return transfer((Submission){queue, CL_COMMAND_WRITE_BUFFER_RECT, blocking, wait_count, waits, event},
                    IN_BUFFER(memory, origin, row_pitch, slice_pitch),
                    IN_HOST(pointer, host_origin, host_row_pitch, host_slice_pitch), region);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                               const size_t *to_origin, const size_t *region, size_t from_row_pitch,
                               size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch,
                               cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    return transfer((Submission){queue, CL_COMMAND_COPY_BUFFER_RECT, CL_FALSE, wait_count, waits, event},
                    IN_BUFFER(to, to_origin, to_row_pitch, to_slice_pitch),
                    IN_BUFFER(from, from_origin, from_row_pitch, from_slice_pitch), region);
}

typedef struct {
    Command command;
    cl_mem memory;
    size_t offset, size, pattern_size;
    char pattern[LARGEST_PATTERN];
} Fill;

static cl_int run_fill(Command *command)
{
    const Fill *fill = (Fill *)command;
    return context_status(
        fill->memory->context,
        vc4rt_buffer_fill(fill->memory->buffer, fill->offset, fill->size, fill->pattern, fill->pattern_size));
}

static void release_fill(Command *command)
{
    object_drop(((Fill *)command)->memory);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem memory, const void *pattern, size_t pattern_size,
                           size_t offset, size_t size, cl_uint wait_count, const cl_event *waits,
                           cl_event *event)
{
    static const CommandKind kind = {run_fill, release_fill};
    Submission submission = {queue, CL_COMMAND_FILL_BUFFER, CL_FALSE, wait_count, waits, event};
    cl_int status = memory_check(&submission, memory, 0);
    if (status)
        return status;
    if (!pattern || !pattern_size || LARGEST_PATTERN % pattern_size || offset % pattern_size ||
        size % pattern_size)
        return CL_INVALID_VALUE;
    if (!size && offset <= memory->size)
        return scheduler_submit_marker(&submission);
    if (!memory_has_range(memory, offset, size))
        return CL_INVALID_VALUE;

    Fill *fill = malloc(sizeof *fill);
    if (!fill)
        return CL_OUT_OF_HOST_MEMORY;
    *fill =
        (Fill){.memory = object_hold(memory), .offset = offset, .size = size, .pattern_size = pattern_size};
    memcpy(fill->pattern, pattern, pattern_size);
    return scheduler_submit(&submission, &kind, &fill->command);
}
