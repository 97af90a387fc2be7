#include "kernel.h"

#include "reply.h"

#include <stdlib.h>
#include <string.h>

enum { LANES = 16 };

static void destroy_kernel(void *object)
{
    cl_kernel kernel = object;
    free(kernel->arguments);
    free(kernel->words);
    program_unpin(kernel->program);
    object_drop(kernel->program);
}

static cl_kernel kernel_new(cl_program program, const BlobKernel *description)
{
    cl_kernel kernel = object_new(OBJECT_KERNEL, sizeof *kernel, destroy_kernel);
    if (!kernel)
        return NULL;
    kernel->program = object_hold(program);
    program_pin(program);
    kernel->description = description;
    kernel->arguments = calloc(description->arg_count + 1, sizeof *kernel->arguments);
    kernel->words = calloc(description->argument_words + 1, sizeof *kernel->words);
    if (kernel->arguments && kernel->words)
        return kernel;
    object_drop(kernel);
    return NULL;
}

static cl_int create_named(cl_program program, const char *name, cl_kernel *kernel)
{
    if (!name)
        return CL_INVALID_VALUE;
    const BlobKernel *found = NULL;
    Vc4rtStatus status = rt_program_find_kernel(program->executable, name, &found);
    if (status == VC4RT_NOT_FOUND)
        return CL_INVALID_KERNEL_NAME;
    if (status) {
        context_report(program->context, vc4rt_error());
        return CL_INVALID_PROGRAM_EXECUTABLE;
    }
    *kernel = kernel_new(program, found);
    return *kernel ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status_out)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return object_result(NULL, CL_INVALID_PROGRAM, status_out);
    cl_kernel kernel = NULL;
    cl_int status =
        program_pin(program) ? create_named(program, name, &kernel) : CL_INVALID_PROGRAM_EXECUTABLE;
    program_unpin(program);
    return object_result(kernel, status, status_out);
}

static cl_int create_all(cl_program program, const BlobProgram *description, cl_uint capacity,
                         cl_kernel *kernels, cl_uint *count_out)
{
    cl_uint count = 0;
    for (uint32_t i = 0; i < description->kernel_count; i++)
        count += !description->kernels[i].failure;
    if (kernels && capacity < count)
        return CL_INVALID_VALUE;
    for (uint32_t i = 0, made = 0; kernels && i < description->kernel_count; i++) {
        if (description->kernels[i].failure ||
            (kernels[made++] = kernel_new(program, &description->kernels[i])))
            continue;
        while (made)
            object_drop(kernels[--made]);
        return CL_OUT_OF_HOST_MEMORY;
    }
    if (count_out)
        *count_out = count;
    return CL_SUCCESS;
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint capacity, cl_kernel *kernels, cl_uint *count)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    const BlobProgram *description = program_pin(program);
    cl_int status = description ? create_all(program, description, capacity, kernels, count)
                                : CL_INVALID_PROGRAM_EXECUTABLE;
    program_unpin(program);
    return status;
}

cl_int clRetainKernel(cl_kernel kernel)
{
    return object_retain(kernel, OBJECT_KERNEL, CL_INVALID_KERNEL);
}

cl_int clReleaseKernel(cl_kernel kernel)
{
    return object_release(kernel, OBJECT_KERNEL, CL_INVALID_KERNEL);
}

static cl_int set_buffer(cl_kernel kernel, KernelArgument *argument, size_t size, const void *value)
{
    cl_mem memory = NULL;
    if (size != sizeof(cl_mem))
        return CL_INVALID_ARG_SIZE;
    if (value)
        memcpy(&memory, value, sizeof(cl_mem));
    if (memory && (!object_is(memory, OBJECT_BUFFER) || memory->context != kernel->program->context))
        return CL_INVALID_MEM_OBJECT;
    argument->memory = memory;
    argument->generation = memory ? memory->object.generation : 0;
    return CL_SUCCESS;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    const BlobArg *parameter = &kernel->description->args[index];
    switch (parameter->kind) {
    case BLOB_ARG_VALUE:
        if (!value)
            return CL_INVALID_ARG_VALUE;
        if (size != parameter->size)
            return CL_INVALID_ARG_SIZE;
        memcpy(&kernel->words[parameter->word], value, size);
        return CL_SUCCESS;
    case BLOB_ARG_LOCAL:
        if (value)
            return CL_INVALID_ARG_VALUE;
        if (!size)
            return CL_INVALID_ARG_SIZE;
        kernel->arguments[index].local_bytes = size < UINT32_MAX ? size : UINT32_MAX; /* sums cannot wrap */
        return CL_SUCCESS;
    case BLOB_ARG_UNUSED_OBJECT: /* no image or sampler can exist; a launch does without */
        if (size != sizeof(void *))
            return CL_INVALID_ARG_SIZE;
        return strcmp(parameter->base_type, "sampler_t") != 0 ? CL_INVALID_MEM_OBJECT : CL_INVALID_SAMPLER;
    default: return set_buffer(kernel, &kernel->arguments[index], size, value);
    }
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->description->arg_count)
        return CL_INVALID_ARG_INDEX;
    cl_int status = set_argument(kernel, index, size, value);
    kernel->arguments[index].is_set |= status == CL_SUCCESS;
    return status;
}

uint64_t kernel_local_bytes(cl_kernel kernel)
{
    uint64_t bytes = kernel->description->local_bytes;
    for (uint32_t i = 0; i < kernel->description->arg_count; i++)
        bytes += kernel->arguments[i].local_bytes;
    return bytes;
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t capacity, void *value, size_t *size)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    const Reply *reply = &(Reply){capacity, value, size};
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME: return reply_string(reply, kernel->description->name);
    case CL_KERNEL_NUM_ARGS: return reply_uint(reply, kernel->description->arg_count);
    case CL_KERNEL_REFERENCE_COUNT: return reply_uint(reply, kernel->object.references);
    case CL_KERNEL_CONTEXT: return reply_pointer(reply, kernel->program->context);
    case CL_KERNEL_PROGRAM: return reply_pointer(reply, kernel->program);
    case CL_KERNEL_ATTRIBUTES: return reply_string(reply, kernel->description->attributes);
    default: return CL_INVALID_VALUE;
    }
}

static uint32_t private_bytes(const BlobKernel *description)
{
    uint32_t most = 0;
    for (uint32_t i = 0; i < description->variant_count; i++) {
        const VariantRules *rules = &description->variants[i].rules;
        uint32_t bytes = rules->private_bytes + rules->spill_bytes / LANES;
        most = bytes > most ? bytes : most;
    }
    return most;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                                size_t capacity, void *value, size_t *size)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (device && device != &the_device)
        return CL_INVALID_DEVICE;
    const Reply *reply = &(Reply){capacity, value, size};
    const uint32_t *required = kernel->description->required_group;
    switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE: return reply_size(reply, BLOB_MAX_GROUP_SIZE);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return reply_sizes(reply, required[0], required[1], required[2]);
    case CL_KERNEL_LOCAL_MEM_SIZE: return reply_ulong(reply, kernel_local_bytes(kernel));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return reply_size(reply, LANES);
    case CL_KERNEL_PRIVATE_MEM_SIZE: return reply_ulong(reply, private_bytes(kernel->description));
    default: return CL_INVALID_VALUE;
    }
}

static cl_uint address_qualifier(const BlobArg *parameter)
{
    switch (parameter->kind) {
    case BLOB_ARG_GLOBAL: return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    case BLOB_ARG_CONSTANT: return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    case BLOB_ARG_LOCAL: return CL_KERNEL_ARG_ADDRESS_LOCAL;
    default: return CL_KERNEL_ARG_ADDRESS_PRIVATE;
    }
}

static cl_ulong type_qualifiers(const BlobArg *parameter)
{
    return (parameter->flags & BLOB_ARG_CONST ? CL_KERNEL_ARG_TYPE_CONST : 0U) |
           (parameter->flags & BLOB_ARG_RESTRICT ? CL_KERNEL_ARG_TYPE_RESTRICT : 0U) |
           (parameter->flags & BLOB_ARG_VOLATILE ? CL_KERNEL_ARG_TYPE_VOLATILE : 0U);
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t capacity,
                          void *value, size_t *size)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->description->arg_count)
        return CL_INVALID_ARG_INDEX;
    const char *options = kernel->program->options; /* no build can change them while there is a kernel */
    if (!options || !strstr(options, "-cl-kernel-arg-info"))
        return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    const Reply *reply = &(Reply){capacity, value, size};
    const BlobArg *parameter = &kernel->description->args[index];
    switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER: return reply_uint(reply, address_qualifier(parameter));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER: return reply_uint(reply, CL_KERNEL_ARG_ACCESS_NONE);
    case CL_KERNEL_ARG_TYPE_NAME: return reply_string(reply, parameter->type);
    case CL_KERNEL_ARG_TYPE_QUALIFIER: return reply_ulong(reply, type_qualifiers(parameter));
    case CL_KERNEL_ARG_NAME: return reply_string(reply, parameter->name);
    default: return CL_INVALID_VALUE;
    }
}
