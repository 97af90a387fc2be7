/* Programs: a checked blob, and the parts of it that have reached GPU memory. */
#include "blob_reader.h"
#include "file.h"
#include "objects.h"
#include "transfer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

Vc4rtStatus rt_program_adopt(Vc4rtDevice *device, const void *blob, size_t size, void (*dispose)(void *),
                             void *owner, Vc4rtProgram **result)
{
    const char *problem;
    BlobProgram *description = blob_read(blob, size, &problem);
    Vc4rtProgram *program =
        description ? calloc(1, sizeof *program + description->kernel_count * sizeof(LoadedKernel *)) : NULL;
    *result = program;
    if (!program) {
        Vc4rtStatus status = description ? rt_out_of_memory() : rt_fail(VC4RT_BAD_BLOB, "%s", problem);
        free(description);
        dispose(owner);
        return status;
    }
    device_retain(device);
    atomic_init(&program->references, 1);
    program->device = device;
    program->description = description;
    program->bytes = blob;
    program->size = size;
    program->dispose = dispose;
    program->owner = owner;
    return VC4RT_OK;
}

Vc4rtStatus vc4rt_program_from_memory(Vc4rtDevice *device, const void *blob, size_t size,
                                      Vc4rtProgram **program)
{
    REQUIRE_GIVEN(device && blob && program);
    *program = NULL;
    if (!blob_has_magic(blob, size) || size > BLOB_MAX_BYTES)
        return rt_fail(VC4RT_BAD_BLOB, "not a vc4cc blob");
    void *copy = malloc(size);
    if (!copy)
        return rt_out_of_memory();
    return rt_program_adopt(device, memcpy(copy, blob, size), size, free, copy, program);
}

Vc4rtStatus vc4rt_program_from_file(Vc4rtDevice *device, const char *path, Vc4rtProgram **program)
{
    REQUIRE_GIVEN(device && path && program);
    *program = NULL;
    size_t size;
    char *bytes = rt_read_file(path, BLOB_MAX_BYTES, &size);
    if (!bytes)
        return rt_fail(VC4RT_FILE_ERROR, "%s: %s", path, strerror(errno));
    Vc4rtStatus status = rt_program_adopt(device, bytes, size, free, bytes, program);
    return status ? rt_fail(status, "%s: %s", path, vc4rt_error()) : VC4RT_OK;
}

void vc4rt_program_retain(Vc4rtProgram *program)
{
    atomic_fetch_add(&program->references, 1);
}

void vc4rt_program_release(Vc4rtProgram *program)
{
    if (!program || atomic_fetch_sub(&program->references, 1) > 1)
        return;
    Vc4rtDevice *device = program->device;
    pthread_mutex_lock(&device->mutex);
    for (uint32_t i = 0; i < program->description->kernel_count; i++) {
        LoadedKernel *loaded = program->loaded[i];
        if (!loaded)
            continue;
        heap_free(&device->heap, loaded->constants);
        for (uint32_t j = 0; j < program->description->kernels[i].variant_count; j++)
            heap_free(&device->heap, loaded->code[j]);
        free(loaded);
    }
    pthread_mutex_unlock(&device->mutex);
    free(program->description);
    program->dispose(program->owner);
    free(program);
    vc4rt_device_release(device);
}

uint32_t vc4rt_program_kernel_count(const Vc4rtProgram *program)
{
    return program->description->kernel_count;
}

Vc4rtStatus vc4rt_program_kernel_info(const Vc4rtProgram *program, uint32_t index, Vc4rtKernelInfo *info)
{
    REQUIRE_GIVEN(program && info);
    if (index >= program->description->kernel_count)
        return rt_fail(VC4RT_NOT_FOUND, "the program has no kernel %u: it has %u", index,
                       program->description->kernel_count);
    const BlobKernel *kernel = &program->description->kernels[index];
    *info = (Vc4rtKernelInfo){.name = kernel->name,
                              .failure = kernel->failure,
                              .arg_count = kernel->arg_count,
                              .local_bytes = kernel->local_bytes};
    memcpy(info->required_group, kernel->required_group, sizeof info->required_group);
    return VC4RT_OK;
}

Vc4rtStatus rt_program_find_kernel(const Vc4rtProgram *program, const char *name, const BlobKernel **result)
{
    for (uint32_t i = 0; i < program->description->kernel_count; i++) {
        const BlobKernel *kernel = &program->description->kernels[i];
        if (strcmp(kernel->name, name) != 0)
            continue;
        if (kernel->failure)
            return rt_fail(VC4RT_NOT_COMPILED, "kernel '%s' did not compile: %s", name, kernel->failure);
        *result = kernel;
        return VC4RT_OK;
    }
    return rt_fail(VC4RT_NOT_FOUND, "the program has no kernel '%s'", name);
}

const BlobProgram *rt_program_description(const Vc4rtProgram *program)
{
    return program->description;
}

const void *rt_program_bytes(const Vc4rtProgram *program, size_t *size)
{
    *size = program->size;
    return program->bytes;
}

static Vc4rtStatus upload(Vc4rtDevice *device, const void *bytes, size_t size, HeapPlacement placement,
                          Span **span)
{
    Vc4rtStatus status = device_allocate(device, size, placement, span);
    if (!status)
        transfer_in((*span)->host, bytes, size);
    return status;
}

static Vc4rtStatus upload_constants(Vc4rtDevice *device, const BlobKernel *kernel, Span **span)
{
    Vc4rtStatus status = upload(device, kernel->constants, kernel->constant_bytes, HEAP_BUFFER, span);
    for (uint32_t i = 0; !status && i < kernel->relocation_count; i++) {
        uint32_t pointer;
        memcpy(&pointer, kernel->constants + kernel->relocations[i], sizeof pointer);
        pointer += (*span)->address;
        transfer_in((*span)->host + kernel->relocations[i], &pointer, sizeof pointer);
    }
    return status;
}

Vc4rtStatus program_load(Vc4rtProgram *program, const BlobKernel *kernel, const BlobVariant *variant,
                         const Span **code, const Span **constants)
{
    LoadedKernel **slot = &program->loaded[kernel - program->description->kernels];
    if (!*slot)
        *slot = calloc(1, sizeof **slot + kernel->variant_count * sizeof(Span *));
    LoadedKernel *loaded = *slot;
    if (!loaded)
        return rt_out_of_memory();

    Vc4rtStatus status = VC4RT_OK;
    Span **variant_code = &loaded->code[variant - kernel->variants];
    if (!loaded->constants && kernel->constant_bytes)
        status = upload_constants(program->device, kernel, &loaded->constants);
    if (!status && !*variant_code)
        status = upload(program->device, variant->code, variant->code_count * sizeof *variant->code,
                        HEAP_PAGE, variant_code);
    *code = *variant_code;
    *constants = loaded->constants;
    return status;
}
