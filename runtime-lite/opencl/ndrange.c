/* Kernel launches. Enqueueing copies the arguments, since they may be set again at once. */
#include "kernel.h"

#include <stdlib.h>
#include <string.h>

/* One block of the heap: the three arrays follow it. */
typedef struct {
    Command command;
    Vc4rtProgram *executable; /* not the kernel: once that is released, its program may be built again */
    const BlobKernel *description;
    Vc4rtRange range;
    Vc4rtValue *values;
    cl_mem *memories;
    uint32_t *words;
} LaunchCommand;

static cl_int run_launch(Command *command)
{
    const LaunchCommand *launch = (LaunchCommand *)command;
    const BlobKernel *description = launch->description;
    Vc4rtStats stats = {0};
    Vc4rtStatus status = vc4rt_program_launch(launch->executable, description->name, launch->values,
                                              description->arg_count, &launch->range, &stats);
    if (stats.cycles)
        command->modelled_nanoseconds = stats.nanoseconds;
    return context_status(command->event->context, status);
}

static void release_launch(Command *command)
{
    LaunchCommand *launch = (LaunchCommand *)command;
    for (uint32_t i = 0; i < launch->description->arg_count; i++)
        object_drop(launch->memories[i]);
    vc4rt_program_release(launch->executable);
}

static Vc4rtValue value_of(const BlobArg *parameter, const KernelArgument *argument, const uint32_t *words)
{
    switch (parameter->kind) {
    case BLOB_ARG_VALUE: return vc4rt_bytes(NULL, &words[parameter->word], parameter->size);
    case BLOB_ARG_LOCAL: return vc4rt_local(argument->local_bytes);
    case BLOB_ARG_UNUSED_OBJECT: return (Vc4rtValue){.kind = VC4RT_ARG_UNUSED};
    default: return vc4rt_pointer(argument->memory ? argument->memory->buffer : NULL);
    }
}

static LaunchCommand *launch_new(cl_kernel kernel, const Vc4rtRange *range)
{
    const BlobKernel *description = kernel->description;
    size_t count = description->arg_count, word_bytes = description->argument_words * sizeof(uint32_t);
    LaunchCommand *launch =
        malloc(sizeof *launch + count * (sizeof(Vc4rtValue) + sizeof(cl_mem)) + word_bytes);
    if (!launch)
        return NULL;
    *launch = (LaunchCommand){.executable = kernel->program->executable,
                              .description = description,
                              .range = *range,
                              .values = (Vc4rtValue *)(launch + 1)};
    vc4rt_program_retain(launch->executable);
    launch->memories = (cl_mem *)(launch->values + count);
    launch->words = memcpy(launch->memories + count, kernel->words, word_bytes);
    for (size_t i = 0; i < count; i++) {
        launch->values[i] = value_of(&description->args[i], &kernel->arguments[i], launch->words);
        launch->memories[i] = object_hold(kernel->arguments[i].memory);
    }
    return launch;
}

static cl_int check_arguments(cl_kernel kernel)
{
    for (uint32_t i = 0; i < kernel->description->arg_count; i++) {
        const KernelArgument *argument = &kernel->arguments[i];
        cl_mem memory = argument->memory;
        if (!argument->is_set && kernel->description->args[i].kind != BLOB_ARG_UNUSED_OBJECT)
            return CL_INVALID_KERNEL_ARGS;
        if (memory &&
            (!object_is(memory, OBJECT_BUFFER) || memory->object.generation != argument->generation))
            return CL_INVALID_KERNEL_ARGS;
    }
    return kernel_local_bytes(kernel) > BLOB_MAX_LOCAL_BYTES ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

static cl_int read_range(Vc4rtRange *range, cl_uint dimensions, const size_t *offset, const size_t *global)
{
    if (dimensions < 1 || dimensions > 3)
        return CL_INVALID_WORK_DIMENSION;
    if (!global)
        return CL_INVALID_GLOBAL_WORK_SIZE;
    *range = (Vc4rtRange){.dimensions = dimensions, .global = {1, 1, 1}};
    for (cl_uint i = 0; i < dimensions; i++) {
        range->global[i] = global[i];
        range->offset[i] = offset ? offset[i] : 0;
        if (!global[i] || global[i] != (uint32_t)global[i])
            return CL_INVALID_GLOBAL_WORK_SIZE;
        if (range->offset[i] > UINT32_MAX - global[i])
            return CL_INVALID_GLOBAL_OFFSET;
    }
    return CL_SUCCESS;
}

static cl_int read_group(Vc4rtRange *range, const size_t *local, const uint32_t required[3])
{
    if (!local)
        return required[0] ? CL_INVALID_WORK_GROUP_SIZE : CL_SUCCESS;
    size_t items = 1;
    for (cl_uint i = 0; i < 3; i++) {
        size_t size = range->local[i] = i < range->dimensions ? local[i] : 1;
        if (size > BLOB_MAX_GROUP_SIZE)
            return CL_INVALID_WORK_ITEM_SIZE;
        if (!size || range->global[i] % size || (required[0] && size != required[i]))
            return CL_INVALID_WORK_GROUP_SIZE;
        items *= size;
    }
    return items > BLOB_MAX_GROUP_SIZE ? CL_INVALID_WORK_GROUP_SIZE : CL_SUCCESS;
}

static cl_int enqueue(Submission submission, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                      const size_t *global, const size_t *local)
{
    static const CommandKind kind = {run_launch, release_launch};
    cl_int status = submission_check(&submission);
    if (status)
        return status;
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (kernel->program->context != submission.queue->context)
        return CL_INVALID_CONTEXT;
    Vc4rtRange range;
    status = read_range(&range, dimensions, offset, global);
    if (!status)
        status = read_group(&range, local, kernel->description->required_group);
    if (!status)
        status = check_arguments(kernel);
    return status ? status : scheduler_submit(&submission, &kind, (Command *)launch_new(kernel, &range));
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    return enqueue((Submission){queue, CL_COMMAND_NDRANGE_KERNEL, CL_FALSE, wait_count, waits, event}, kernel,
                   dimensions, offset, global, local);
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event *waits,
                     cl_event *event)
{
    const size_t one = 1;
    return enqueue((Submission){queue, CL_COMMAND_TASK, CL_FALSE, wait_count, waits, event}, kernel, 1, NULL,
                   &one, &one);
}
