/* Decides whether a kernel, its arguments and a range make a legal launch. */
#include "launch.h"

#include <string.h>

static Vc4rtStatus check_arguments(const Vc4rtKernel *kernel)
{
    const BlobKernel *description = kernel->description;
    uint64_t local_bytes = description->local_bytes;
    for (uint32_t i = 0; i < description->arg_count; i++) {
        const BlobArg *arg = &description->args[i];
        if (!kernel->is_set[i] && arg->kind != BLOB_ARG_UNUSED_OBJECT)
            return rt_fail(VC4RT_ARGUMENT_NOT_SET, "argument %u (%s %s) is not set", i, arg->type, arg->name);
        if (arg->kind == BLOB_ARG_LOCAL)
            local_bytes += kernel->bytes[i];
    }
    if (local_bytes > BLOB_MAX_LOCAL_BYTES)
        return rt_fail(VC4RT_OUT_OF_RESOURCES, "it needs %llu bytes of local memory; the limit is %d",
                       (unsigned long long)local_bytes, BLOB_MAX_LOCAL_BYTES);
    return VC4RT_OK;
}

static Vc4rtStatus take_extent(PlanRequest *request, const Vc4rtRange *range)
{
    if (range->dimensions < 1 || range->dimensions > 3)
        return rt_fail(VC4RT_BAD_RANGE, "a range has 1 to 3 dimensions, not %u", range->dimensions);
    request->dimensions = range->dimensions;
    for (uint32_t i = 0; i < 3; i++) {
        uint64_t size = i < range->dimensions ? range->global[i] : 1;
        uint64_t offset = i < range->dimensions ? range->offset[i] : 0;
        if (size == 0)
            return rt_fail(VC4RT_BAD_RANGE, "the range is empty in dimension %u", i);
        if (size > UINT32_MAX || offset > UINT32_MAX - size)
            return rt_fail(VC4RT_BAD_RANGE, "the range's ids do not fit 32 bits in dimension %u", i);
        request->global[i] = (uint32_t)size;
        request->offset[i] = (uint32_t)offset;
    }
    return VC4RT_OK;
}

static Vc4rtStatus take_group(PlanRequest *request, const Vc4rtRange *range)
{
    const uint32_t *required = request->kernel->required_group;
    bool given = false;
    for (uint32_t i = 0; i < range->dimensions; i++)
        given |= range->local[i] != 0;
    if (!given && !required[0])
        return VC4RT_OK;

    uint64_t items = 1;
    for (uint32_t i = 0; i < 3; i++) {
        size_t size = !given ? required[i] : i < range->dimensions ? range->local[i] : 1;
        if (required[0] && size != required[i])
            return rt_fail(VC4RT_BAD_GROUP_SIZE, "it requires work-groups of %ux%ux%u", required[0],
                           required[1], required[2]);
        if (size == 0 || request->global[i] % size)
            return rt_fail(VC4RT_BAD_GROUP_SIZE, "a group size of %zu does not divide %u in dimension %u",
                           size, request->global[i], i);
        items *= size;
        if (items > BLOB_MAX_GROUP_SIZE)
            return rt_fail(VC4RT_BAD_GROUP_SIZE, "a work-group holds at most %d items", BLOB_MAX_GROUP_SIZE);
        request->local[i] = (uint32_t)size;
    }
    return VC4RT_OK;
}

Vc4rtStatus launch_plan(Launch *launch, Vc4rtKernel *kernel, const Vc4rtRange *range)
{
    *launch = (Launch){
        .device = kernel->program->device,
        .kernel = kernel,
        .request = {.kernel = kernel->description, .words = kernel->words, .bytes = kernel->bytes},
    };
    Vc4rtStatus status = check_arguments(kernel);
    if (!status)
        status = take_extent(&launch->request, range);
    if (!status)
        status = take_group(&launch->request, range);
    const char *obstacle = status ? NULL : plan_make(&launch->plan, &launch->request);
    if (obstacle)
        status = rt_fail(VC4RT_OUT_OF_RESOURCES, "%s", obstacle);
    if (status)
        return rt_fail(status, "cannot launch kernel '%s': %s", kernel->description->name, vc4rt_error());
    launch->stats.variant = (uint32_t)(launch->plan.variant - kernel->description->variants);
    memcpy(launch->stats.local, launch->plan.local, sizeof launch->stats.local);
    return VC4RT_OK;
}
