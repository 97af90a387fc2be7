/* Times the host's own work: `make runtime-speed`. The time spent inside the emulator is left out.
 *
 *     speed KERNELS.bin
 */
#include "codegen/blob_writer.h"
#include "runtime-lite/objects.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { KERNEL_COUNT = 180, ROUNDS = 200, LARGE_BYTES = 16 << 20, MANY_BUFFERS = 100000 };

static EmulatorApi emulator;
static double emulated_microseconds;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static int timed_mailbox(EmulatorPi *pi, uint32_t *message)
{
    emulated_microseconds -= now();
    int error = emulator.mailbox(pi, message);
    emulated_microseconds += now();
    return error;
}

static int timed_describe(EmulatorPi *pi, const EmulatorLaunch *launch)
{
    emulated_microseconds -= now();
    int error = emulator.describe(pi, launch);
    emulated_microseconds += now();
    return error;
}

static void must(Vc4rtStatus status)
{
    if (status) {
        fprintf(stderr, "%s\n", vc4rt_error());
        exit(1);
    }
}

/* Gives the best of ten batches, which leaves out what other processes cost. */
#define TIME(label, rounds, ...)                                                   \
    do {                                                                           \
        double best = INFINITY;                                                    \
        for (int round = 0; round < (rounds);) {                                   \
            double start = now() - emulated_microseconds;                          \
            for (int end = round + (rounds) / 10; round < end; round++) {          \
                __VA_ARGS__;                                                       \
            }                                                                      \
            double each = (now() - emulated_microseconds - start) * 10 / (rounds); \
            best = each < best ? each : best;                                      \
        }                                                                          \
        printf("%-44s %9.2f us\n", label, best);                                   \
    } while (0)

static void time_opening(Vc4rtDevice *device, const BlobProgram *small)
{
    static BlobKernel kernels[KERNEL_COUNT];
    for (uint32_t i = 0; i < KERNEL_COUNT; i++)
        kernels[i] = small->kernels[i % small->kernel_count];
    size_t size;
    uint8_t *bytes =
        blob_write(&(BlobProgram){kernels, small->files, KERNEL_COUNT, small->file_count}, &size);
    char label[64];
    snprintf(label, sizeof label, "open %d kernels (%zu KB) from memory", KERNEL_COUNT, size / 1000);
    Vc4rtProgram *program;
    TIME(label, 20, must(vc4rt_program_from_memory(device, bytes, size, &program)),
         vc4rt_program_release(program));
    free(bytes);
}

static void time_buffers(Vc4rtDevice *device)
{
    static Vc4rtBuffer *buffers[MANY_BUFFERS];
    static char host[LARGE_BYTES + 1];
    TIME("create one of 100,000 buffers", MANY_BUFFERS,
         must(vc4rt_buffer_create(device, (size_t)round * 37 % 3000, &buffers[round])));
    TIME("release one of them", MANY_BUFFERS, vc4rt_buffer_release(buffers[round * 7 % MANY_BUFFERS]));
    must(vc4rt_buffer_create(device, LARGE_BYTES, buffers));
    TIME("write 16 MiB", 20, must(vc4rt_buffer_write(*buffers, 0, host + 1, LARGE_BYTES)));
    TIME("read 16 MiB", 20, must(vc4rt_buffer_read(*buffers, 0, host + 1, LARGE_BYTES)));
    vc4rt_buffer_release(*buffers);
}

static void time_launches(Vc4rtDevice *device, Vc4rtProgram *program)
{
    Vc4rtBuffer *x, *y;
    Vc4rtRange range = {.dimensions = 1, .global = {1024}};
    must(vc4rt_buffer_create(device, 4096, &x));
    must(vc4rt_buffer_create(device, 4096, &y));
    Vc4rtValue saxpy[] = {vc4rt_pointer(y), vc4rt_pointer(x), vc4rt_float(1)};
    Vc4rtValue reverse[] = {vc4rt_pointer(y), vc4rt_local(128)};
    TIME("set arguments and launch, 12 QPUs", ROUNDS,
         must(vc4rt_program_launch(program, "saxpy", saxpy, 3, &range, NULL)));
    TIME("the same with work-groups", ROUNDS,
         must(vc4rt_program_launch(program, "reverse", reverse, 2, &range, NULL)));
    vc4rt_buffer_release(x);
    vc4rt_buffer_release(y);
}

int main(int argc, char **argv)
{
    Vc4rtDevice *device;
    Vc4rtProgram *program;
    must(vc4rt_device_open(VC4RT_DEVICE_EMULATOR, &device));
    EmulatorApi timed = emulator = *device->firmware.emulator;
    timed.mailbox = timed_mailbox;
    timed.describe = timed_describe;
    device->firmware.emulator = &timed;

    must(vc4rt_program_from_file(device, argv[argc - 1], &program));
    time_opening(device, program->description);
    time_launches(device, program);
    time_buffers(device);
    vc4rt_program_release(program);
    vc4rt_device_release(device);
    return 0;
}
