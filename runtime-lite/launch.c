/* The one launch path, the same for a board and for the emulator. */
#include "launch.h"

#include "print.h"
#include "reset.h"
#include "setting.h"
#include "transfer.h"

#include <stdlib.h>

enum { PRINTF_HEADER_BYTES = 8, PRINTF_ROOM = RT_PRINTF_BYTES - PRINTF_HEADER_BYTES };

static Vc4rtStatus reserve(Vc4rtDevice *device, Span **span, uint32_t size)
{
    if (size == 0 || (*span && (*span)->size - HEAP_GUARD_BYTES >= size))
        return VC4RT_OK;
    heap_free(&device->heap, *span);
    *span = NULL;
    return device_allocate(device, size, HEAP_PAGE, span);
}

/* Records end at the first zero word, since one that did not fit is counted but never written. */
static void clear_printf_buffer(const Span *buffer, uint32_t used)
{
    const uint32_t header[] = {0, PRINTF_ROOM};
    transfer_in(buffer->host, header, sizeof header);
    transfer_pattern(buffer->host + sizeof header, used, "", 1);
}

static Vc4rtStatus flush_printf_buffer(const Launch *launch)
{
    const Span *buffer = launch->device->print;
    const BlobKernel *kernel = launch->request.kernel;
    uint32_t claimed;
    transfer_out(&claimed, buffer->host, sizeof claimed);
    uint32_t used = claimed < PRINTF_ROOM ? claimed : PRINTF_ROOM;
    uint32_t *records = used ? malloc(used) : NULL;
    if (records) {
        transfer_out(records, buffer->host + PRINTF_HEADER_BYTES, used);
        PrintStrings strings = {(const char *)kernel->constants, launch->request.constants_address,
                                kernel->constant_bytes};
        print_records(stdout, records, used / 4, &strings);
        free(records);
    }
    if (claimed > used)
        fprintf(stderr,
                "vc4rt: kernel '%s' filled printf's buffer of %d bytes; its later calls returned -1\n",
                kernel->name, RT_PRINTF_BYTES);
    clear_printf_buffer(buffer, used);
    return used && !records ? rt_out_of_memory() : VC4RT_OK;
}

static Vc4rtStatus place_in_memory(Launch *launch)
{
    Vc4rtDevice *device = launch->device;
    PlanRequest *request = &launch->request;
    Plan *plan = &launch->plan;
    Vc4rtStatus status = program_load(launch->kernel->program, request->kernel, plan->variant, &launch->code,
                                      &launch->constants);
    device->launching = true;
    if (!status)
        status = reserve(device, &device->control, plan->control_bytes);
    if (!status)
        status = reserve(device, &device->scratch, plan->scratch_bytes);
    if (!status && request->kernel->uses_printf && !device->print) {
        status = reserve(device, &device->print, RT_PRINTF_BYTES);
        if (!status)
            clear_printf_buffer(device->print, PRINTF_ROOM);
    }
    device->launching = false;
    if (status)
        return status;

    request->code_address = launch->code->address;
    request->constants_address = launch->constants ? launch->constants->address : 0;
    request->printf_address = request->kernel->uses_printf ? device->print->address : 0;
    plan->control_address = device->control->address;
    plan->scratch_address = plan->scratch_bytes ? device->scratch->address : 0;
    return VC4RT_OK;
}

static Vc4rtStatus describe_to_emulator(const Launch *launch)
{
    const Firmware *firmware = &launch->device->firmware;
    const BlobProgram *program = launch->kernel->program->description;
    const BlobVariant *variant = launch->plan.variant;
    const char *seed = rt_setting("VC4RT_SHUFFLE");
    Regions *list = launch_regions(launch);
    if (!list)
        return rt_out_of_memory();
    EmulatorLaunch description = {
        .kernel = launch->request.kernel->name,
        .regions = list->regions,
        .region_count = list->count,
        .lines = variant->lines,
        .line_count = variant->line_count,
        .files = program->files,
        .file_count = program->file_count,
        .code_address = launch->code->address,
        .code_count = variant->code_count,
        .shuffle_seed = seed ? (uint32_t)strtoul(seed, NULL, 0) : 0,
        .profile = launch->device->profiling,
    };
    int error = firmware->emulator->describe(firmware->pi, &description);
    free(list);
    return error ? rt_out_of_memory() : VC4RT_OK;
}

/* QPUs may still be running. Nothing is freed meanwhile, since this thread holds the device. */
static Vc4rtStatus recover(const Launch *launch, Vc4rtStatus failure)
{
    Vc4rtDevice *device = launch->device;
    if (!device->firmware.emulator)
        rt_fail(failure, "kernel '%s': %s", launch->request.kernel->name, vc4rt_error());
    if (firmware_reset(&device->firmware, device->probe->host, device->probe->address))
        return failure;
    return rt_fail(VC4RT_DEVICE_LOST,
                   "kernel '%s' did not finish, and a reset did not stop it: the GPU is lost. Reboot",
                   launch->request.kernel->name);
}

/* Other processes get their turn between the launches of a long range. */
static Vc4rtStatus execute_once(Launch *launch, const char *capture_folder, PlanStatus *progress)
{
    Firmware *firmware = &launch->device->firmware;
    Plan *plan = &launch->plan;
    Vc4rtStatus saved = VC4RT_OK;
    firmware_lock(firmware);
    uint64_t time = 0;
    Vc4rtStatus status = capture_folder
                             ? capture_execute(launch, capture_folder, &time, &saved)
                             : firmware_execute(firmware, plan->qpu_count, plan->control_address, &time);
    launch->stats.nanoseconds = firmware->emulator ? time : launch->stats.nanoseconds + time;
    launch->stats.launches++;
    if (!status && !saved) {
        *progress = plan_advance(plan, &launch->request, (volatile uint32_t *)launch->device->control->host);
        if (*progress == PLAN_INCOMPLETE)
            status = rt_fail(VC4RT_KERNEL_FAULT, "the launch ended before every QPU had reported");
    }
    if (status)
        status = recover(launch, status);
    firmware_unlock(firmware);
    return status ? status : saved;
}

static Vc4rtStatus run(Launch *launch)
{
    Vc4rtDevice *device = launch->device;
    Vc4rtStatus status = device_check_usable(device);
    if (!status)
        status = place_in_memory(launch);
    if (!status && device->firmware.emulator)
        status = describe_to_emulator(launch);
    if (status)
        return status;

    const char *capture_folder = rt_setting("VC4RT_CAPTURE");
    plan_write(&launch->plan, &launch->request, (volatile uint32_t *)device->control->host);
    for (PlanStatus progress = PLAN_AGAIN; !status && progress == PLAN_AGAIN;)
        status = execute_once(launch, capture_folder, &progress);

    /* What a kernel printed before a fault helps to find it. */
    Vc4rtStatus printed = launch->request.kernel->uses_printf ? flush_printf_buffer(launch) : VC4RT_OK;
    if (status || printed)
        return status ? status : printed;
    const EmulatorStats *modelled = rt_device_emulator_stats(device);
    if (modelled) {
        launch->stats.instructions = modelled->instructions;
        launch->stats.cycles = modelled->cycles;
    }
    return stats_append(launch);
}

Vc4rtStatus vc4rt_kernel_launch(Vc4rtKernel *kernel, const Vc4rtRange *range, Vc4rtStats *stats)
{
    REQUIRE_GIVEN(kernel && range);
    Launch launch;
    pthread_mutex_lock(&kernel->mutex);
    Vc4rtStatus status = launch_plan(&launch, kernel, range);
    if (!status) {
        pthread_mutex_lock(&launch.device->mutex);
        status = run(&launch);
        pthread_mutex_unlock(&launch.device->mutex);
    }
    pthread_mutex_unlock(&kernel->mutex);
    if (stats)
        *stats = launch.stats;
    return status;
}

Vc4rtStatus vc4rt_program_launch(Vc4rtProgram *program, const char *kernel_name, const Vc4rtValue *arguments,
                                 uint32_t argument_count, const Vc4rtRange *range, Vc4rtStats *stats)
{
    REQUIRE_GIVEN(arguments || !argument_count);
    Vc4rtKernel *kernel = NULL;
    Vc4rtStatus status = vc4rt_kernel_create(program, kernel_name, &kernel);
    for (uint32_t i = 0; !status && i < argument_count; i++)
        status = vc4rt_kernel_set_at(kernel, i, arguments[i]);
    if (!status)
        status = vc4rt_kernel_launch(kernel, range, stats);
    vc4rt_kernel_release(kernel);
    return status;
}
