#include "cli/launch.h"

#include "cli/options.h"

#include <string.h>

const char *find_kernel(Arena *arena, const BlobProgram *program, const char *name, const BlobKernel **kernel)
{
    Strings names = {0};
    for (uint32_t i = 0; i < program->kernel_count; i++) {
        *kernel = &program->kernels[i];
        if (name ? !strcmp((*kernel)->name, name) : program->kernel_count == 1)
            return NULL;
        VEC_PUSH(arena, names, (*kernel)->name);
    }
    if (name)
        return arena_printf(arena, "there is no kernel named '%s'%s", name, suggest(arena, name, names));
    if (!names.count)
        return "the program has no kernel";
    return arena_printf(arena, "the program has %u kernels; name one, such as '%s'", names.count,
                        names.items[0]);
}

/* By position too, since SPIR may leave parameters unnamed. */
static const char *find_parameter(Arena *arena, const BlobKernel *kernel, const char *name, uint32_t *index)
{
    Strings names = {0};
    size_t position = SIZE_MAX;
    if (!extents_parse(name, &position, 1))
        position = SIZE_MAX;
    for (*index = 0; *index < kernel->arg_count; ++*index) {
        if (*index == position || !strcmp(kernel->args[*index].name, name))
            return NULL;
        VEC_PUSH(arena, names, kernel->args[*index].name);
    }
    return arena_printf(arena, "kernel '%s' has no argument '%s'%s", kernel->name, name,
                        suggest(arena, name, names));
}

const char *launch_find_buffer(Arena *arena, const Launch *launch, const char *name, uint32_t *index)
{
    const char *problem = find_parameter(arena, launch->kernel, name, index);
    if (problem)
        return problem;
    *index = launch->arguments[*index].owner;
    if (launch->arguments[*index].kind != ARGUMENT_BUFFER)
        return arena_printf(arena, "argument '%s' holds no buffer", name);
    return NULL;
}

static const char *read_range(Arena *arena, const LaunchRequest *request, const BlobKernel *kernel,
                              Vc4rtRange *range)
{
    *range = (Vc4rtRange){0};
    if (!request->global)
        return "no global size is given";
    if (!(range->dimensions = extents_parse(request->global, range->global, 3)))
        return arena_printf(arena, "the global size '%s' is not one to three whole numbers", request->global);
    if (request->local && extents_parse(request->local, range->local, 3) != range->dimensions)
        return arena_printf(arena, "the local size '%s' needs one number for each dimension", request->local);
    if (request->offset && extents_parse(request->offset, range->offset, 3) != range->dimensions)
        return arena_printf(arena, "the offset '%s' needs one number for each dimension", request->offset);
    for (uint32_t i = 0; i < range->dimensions && !request->local; i++)
        range->local[i] = kernel->required_group[i];
    return NULL;
}

/* One number fills a vector. Anything else must have the parameter's size, or members would be misplaced. */
static const char *fit_value(Arena *arena, const BlobArg *parameter, Array *data)
{
    uint32_t lanes = 1;
    const ElementType *type = element_type_named(parameter->base_type, &lanes);
    size_t size = array_size(data);
    if (size == parameter->size)
        return NULL;
    if (!type)
        return arena_printf(arena,
                            "it has %u bytes, not %zu; give each member with its type: 'int:3 float2:1,2'",
                            parameter->size, size);
    if (data->count != 1)
        return arena_printf(arena, "%zu numbers are given", data->count);
    Array filled = array_new(arena, type, parameter->size / size);
    for (size_t lane = 0; lane < filled.count; lane++)
        memcpy(filled.bytes + lane * size, data->bytes, size);
    *data = filled;
    return NULL;
}

ValueContext value_context(const LaunchRequest *request, const Launch *launch, uint32_t argument)
{
    return (ValueContext){launch->kernel->args[argument].base_type, request->anchor,
                          (uint64_t)request->seed << 32 | argument};
}

static const char *read_argument(Arena *arena, const BlobKernel *kernel, const char *text,
                                 ValueContext context, Argument *argument)
{
    const BlobArg *parameter = &kernel->args[argument->owner];
    const char *count = after_prefix(text, "local:"), *other = after_prefix(text, "same:");
    if ((parameter->kind == BLOB_ARG_LOCAL) != (count != NULL))
        return count ? "it is no __local pointer" : "a __local pointer takes local:N, a count of elements";
    if (count) {
        argument->kind = ARGUMENT_LOCAL;
        return value_parse(arena, arena_printf(arena, "zeros:%s", count), context, &argument->data);
    }
    if (parameter->kind == BLOB_ARG_VALUE) {
        argument->kind = ARGUMENT_VALUE;
        const char *problem = value_parse(arena, text, context, &argument->data);
        return problem ? problem : fit_value(arena, parameter, &argument->data);
    }
    if (other) {
        argument->kind = ARGUMENT_SHARED;
        return find_parameter(arena, kernel, other, &argument->owner);
    }
    argument->kind = strcmp(text, "null") ? ARGUMENT_BUFFER : ARGUMENT_NULL;
    return argument->kind == ARGUMENT_NULL ? NULL : value_parse(arena, text, context, &argument->data);
}

static const char *read_arguments(Arena *arena, const LaunchRequest *request, const Launch *launch)
{
    const BlobKernel *kernel = launch->kernel;
    VEC_EACH (setting, request->arguments) {
        uint32_t index = 0;
        const char *problem = find_parameter(arena, kernel, setting->name, &index);
        if (problem)
            return problem;
        const BlobArg *parameter = &kernel->args[index];
        if (parameter->kind == BLOB_ARG_UNUSED_OBJECT)
            continue;
        ValueContext context = value_context(request, launch, index);
        launch->arguments[index] = (Argument){.owner = index};
        if ((problem = read_argument(arena, kernel, setting->text, context, &launch->arguments[index])))
            return arena_printf(arena, "argument '%s' (%s): %s", setting->name, parameter->type, problem);
    }
    return NULL;
}

static const char *check_complete(Arena *arena, const Launch *launch)
{
    const char *missing = "";
    for (uint32_t i = 0; i < launch->kernel->arg_count; i++) {
        const BlobArg *parameter = &launch->kernel->args[i];
        const Argument *argument = &launch->arguments[i];
        if (argument->kind == ARGUMENT_UNUSED && parameter->kind != BLOB_ARG_UNUSED_OBJECT)
            missing = arena_printf(arena, "%s, %s (%s)", missing, parameter->name, parameter->type);
        if (argument->kind == ARGUMENT_SHARED && launch->arguments[argument->owner].kind != ARGUMENT_BUFFER)
            return arena_printf(arena, "argument '%s': '%s' is given no buffer of its own", parameter->name,
                                launch->kernel->args[argument->owner].name);
    }
    return *missing
               ? arena_printf(arena, "kernel '%s' needs a value for%s", launch->kernel->name, missing + 1)
               : NULL;
}

const char *launch_prepare(Arena *arena, const BlobProgram *program, const LaunchRequest *request,
                           Launch *launch)
{
    const char *problem = find_kernel(arena, program, request->kernel, &launch->kernel);
    if (problem || (problem = read_range(arena, request, launch->kernel, &launch->range)))
        return problem;
    launch->arguments = ARENA_NEW(arena, Argument, launch->kernel->arg_count + 1);
    for (uint32_t i = 0; i < launch->kernel->arg_count; i++)
        launch->arguments[i].owner = i;
    problem = read_arguments(arena, request, launch);
    return problem ? problem : check_complete(arena, launch);
}

static Vc4rtStatus upload(const Launch *launch, Vc4rtDevice *device, Vc4rtBuffer **buffers)
{
    Vc4rtStatus status = VC4RT_OK;
    for (uint32_t i = 0; i < launch->kernel->arg_count && !status; i++) {
        const Array *data = &launch->arguments[i].data;
        if (launch->arguments[i].kind == ARGUMENT_BUFFER &&
            !(status = vc4rt_buffer_create(device, array_size(data), &buffers[i])))
            status = vc4rt_buffer_write(buffers[i], 0, data->bytes, array_size(data));
    }
    return status;
}

static Vc4rtStatus set_and_launch(const Launch *launch, Vc4rtProgram *program, Vc4rtBuffer **buffers,
                                  Vc4rtStats *stats)
{
    Vc4rtKernel *kernel = NULL;
    Vc4rtStatus status = vc4rt_kernel_create(program, launch->kernel->name, &kernel);
    if (status)
        return status;
    for (uint32_t i = 0; i < launch->kernel->arg_count && !status; i++) {
        const Argument *argument = &launch->arguments[i];
        Vc4rtValue value = vc4rt_pointer(buffers[argument->owner]);
        if (argument->kind == ARGUMENT_VALUE)
            value = vc4rt_bytes(NULL, argument->data.bytes, array_size(&argument->data));
        if (argument->kind == ARGUMENT_LOCAL)
            value = vc4rt_local(array_size(&argument->data));
        if (argument->kind != ARGUMENT_UNUSED)
            status = vc4rt_kernel_set_at(kernel, i, value);
    }
    if (!status)
        status = vc4rt_kernel_launch(kernel, &launch->range, stats);
    vc4rt_kernel_release(kernel);
    return status;
}

const char *launch_run(Arena *arena, const Launch *launch, Vc4rtDevice *device, Bytes blob, Array **results,
                       Vc4rtStats *stats)
{
    uint32_t count = launch->kernel->arg_count;
    Vc4rtBuffer **buffers = ARENA_NEW(arena, Vc4rtBuffer *, count + 1);
    *results = ARENA_NEW(arena, Array, count + 1);
    Vc4rtProgram *program = NULL;
    Vc4rtStatus status = vc4rt_program_from_memory(device, blob.data, blob.size, &program);
    if (!status)
        status = upload(launch, device, buffers);
    if (!status)
        status = set_and_launch(launch, program, buffers, stats);
    for (uint32_t i = 0; i < count && !status; i++)
        if (buffers[i]) {
            Array *result = &(*results)[i];
            *result = launch->arguments[i].data;
            result->bytes = arena_alloc(arena, array_size(result));
            status = vc4rt_buffer_read(buffers[i], 0, result->bytes, array_size(result));
        }
    const char *problem = status ? arena_printf(arena, "%s", vc4rt_error()) : NULL;
    for (uint32_t i = 0; i < count; i++)
        if (buffers[i])
            vc4rt_buffer_release(buffers[i]);
    if (program)
        vc4rt_program_release(program);
    return problem;
}
