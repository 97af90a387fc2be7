/* Lists a launch's memory for the emulator's checker and for captures. */
#include "launch.h"

#include <stdlib.h>
#include <string.h>

#define NAME_START "argument '"
enum { OWN_REGIONS = 5 };

static void add(Regions *list, const char *name, const uint8_t *host, uint32_t address, uint32_t bytes,
                EmulatorRegionKind kind)
{
    list->hosts[list->count] = host;
    list->regions[list->count++] = (EmulatorRegion){name, address, bytes, kind};
}

static void add_span(Regions *list, const char *name, const Span *span, uint32_t bytes,
                     EmulatorRegionKind kind)
{
    if (bytes)
        add(list, name, span->host, span->address, bytes, kind);
}

Regions *launch_regions(const Launch *launch)
{
    const BlobKernel *kernel = launch->request.kernel;
    const Vc4rtDevice *device = launch->device;
    size_t most = kernel->arg_count + OWN_REGIONS, name_bytes = 0;
    for (uint32_t i = 0; i < kernel->arg_count; i++)
        name_bytes += sizeof NAME_START "'" + strlen(kernel->args[i].name);
    Regions *list = malloc(sizeof *list + most * (sizeof(EmulatorRegion) + sizeof(uint8_t *)) + name_bytes);
    if (!list)
        return NULL;
    *list = (Regions){.regions = (EmulatorRegion *)(list + 1)};
    list->hosts = (const uint8_t **)(list->regions + most);
    char *name = (char *)(list->hosts + most);

    for (uint32_t i = 0; i < kernel->arg_count; i++) {
        const Vc4rtBuffer *buffer = launch->kernel->buffers[i];
        if (!buffer)
            continue;
        bool written = kernel->args[i].flags & BLOB_ARG_WRITTEN;
        add(list, name, buffer->host, buffer->address, buffer->size,
            written ? EMULATOR_OUTPUT : EMULATOR_READ_ONLY);
        name = stpcpy(stpcpy(stpcpy(name, NAME_START), kernel->args[i].name), "'") + 1;
    }
    add_span(list, "the code", launch->code, launch->plan.variant->code_count * 8, EMULATOR_READ_ONLY);
    add_span(list, "the constants", launch->constants, kernel->constant_bytes, EMULATOR_READ_ONLY);
    add_span(list, "the control block", device->control, launch->plan.control_bytes, EMULATOR_CONTROL);
    add_span(list, "the scratch block", device->scratch, launch->plan.scratch_bytes, EMULATOR_SCRATCH);
    add_span(list, "the printf buffer", device->print, kernel->uses_printf ? RT_PRINTF_BYTES : 0,
             EMULATOR_CONTROL);
    return list;
}
