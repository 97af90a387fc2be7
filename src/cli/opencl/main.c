/* vc4cc-opencl: one launch on another OpenCL platform, for `vc4cc check` (see other_platform.c).
 *
 * It is a program apart because those platforms bring their own LLVM, and because Oclgrind wraps a whole
 * process. The source comes on standard input. DATA is an open file that holds the values and buffers back
 * to back; the results replace them. An ARGUMENT is an ArgumentKind, a colon, and a size in bytes or, for a
 * shared buffer, its owner. */
#define CL_TARGET_OPENCL_VERSION 120

#include "cli/files.h"
#include "cli/launch.h"
#include "cli/values.h"
#include "frontend/frontend.h"

#include <CL/cl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PLATFORM = 1, SECONDS, OPTIONS, KERNEL, GLOBAL, LOCAL, OFFSET, DATA, ARGUMENTS };
enum { MOST_PLATFORMS = 32 };

static void need(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with OpenCL error %d\n", what, status);
        exit(EXIT_FAILURE);
    }
}

static const char *describe_platform(Arena *arena, cl_platform_id platform)
{
    char name[256] = "", version[256] = "";
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version, version, NULL);
    return arena_printf(arena, "%s (%s)", name, version);
}

static cl_device_id find_device(Arena *arena, const char *wanted)
{
    /* A user who has selected our platform for other programs has hidden all the rest. */
    const char *selected = getenv("OCL_ICD_VENDORS");
    if (selected && strstr(basename(selected), "vc4rt"))
        unsetenv("OCL_ICD_VENDORS");
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    const char *found = "";
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++) {
        cl_device_id device = NULL;
        const char *description = describe_platform(arena, platforms[i]);
        if (strcasestr(description, wanted) &&
            !clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL))
            return device;
        found = arena_printf(arena, "%s\n  %s", found, description);
    }
    fprintf(stderr, "no OpenCL platform matches '%s'. Installed:%s\n", wanted, *found ? found : " none");
    exit(EXIT_FAILURE);
}

static cl_kernel build(Arena *arena, cl_context context, cl_device_id device, char **argv)
{
    Bytes source = {0};
    need(file_read(arena, "/dev/stdin", FRONTEND_MAX_INPUT_BYTES, &source) ? CL_INVALID_VALUE : 0, "reading");
    cl_int status = 0;
    cl_program program = clCreateProgramWithSource(context, 1, &source.data, &source.size, &status);
    need(status, "clCreateProgramWithSource");
    if ((status = clBuildProgram(program, 1, &device, argv[OPTIONS], NULL, NULL))) {
        size_t size = 0;
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
        char *log = arena_alloc(arena, size + 1);
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
        fputs(log, stderr);
    }
    need(status, "clBuildProgram");
    cl_kernel kernel = clCreateKernel(program, argv[KERNEL], &status);
    need(status, "clCreateKernel");
    return kernel;
}

typedef struct {
    ArgumentKind kind;
    size_t number;
    char *data;
    cl_mem buffer;
} Slot;

static Slot *read_slots(Arena *arena, cl_context context, cl_uint count, char **argv)
{
    int file = (int)strtol(argv[DATA], NULL, 10);
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    char *data = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    need(data == MAP_FAILED ? CL_OUT_OF_HOST_MEMORY : 0, "mmap");
    Slot *slots = ARENA_NEW(arena, Slot, count + 1);
    for (cl_uint i = 0; i < count; i++) {
        char *colon = NULL;
        ArgumentKind kind = (ArgumentKind)strtoul(argv[ARGUMENTS + i], &colon, 10);
        slots[i] = (Slot){kind, strtoul(colon + 1, NULL, 10), data, NULL};
        cl_int status = 0;
        if (kind == ARGUMENT_BUFFER)
            slots[i].buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, slots[i].number, data, &status);
        need(status, "clCreateBuffer");
        if (kind == ARGUMENT_BUFFER || kind == ARGUMENT_VALUE)
            data += slots[i].number;
    }
    return slots;
}

static cl_int set_argument(cl_kernel kernel, const Slot *slots, cl_uint index)
{
    const Slot *slot = &slots[index];
    switch (slot->kind) {
    case ARGUMENT_VALUE: return clSetKernelArg(kernel, index, slot->number, slot->data);
    case ARGUMENT_LOCAL: return clSetKernelArg(kernel, index, slot->number, NULL);
    case ARGUMENT_SHARED: return clSetKernelArg(kernel, index, sizeof(cl_mem), &slots[slot->number].buffer);
    default: return clSetKernelArg(kernel, index, sizeof(cl_mem), &slot->buffer);
    }
}

int main(int argc, char **argv)
{
    if (argc < ARGUMENTS) {
        fputs("This program serves 'vc4cc check'.\n", stderr);
        return 2;
    }
    alarm((unsigned)strtoul(argv[SECONDS], NULL, 10));
    Arena arena = {0};
    cl_int status = 0;
    cl_device_id device = find_device(&arena, argv[PLATFORM]);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    need(status, "clCreateContext");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    need(status, "clCreateCommandQueue");
    cl_kernel kernel = build(&arena, context, device, argv);

    cl_uint count = (cl_uint)(argc - ARGUMENTS);
    Slot *slots = read_slots(&arena, context, count, argv);
    for (cl_uint i = 0; i < count; i++)
        need(set_argument(kernel, slots, i), "clSetKernelArg");
    size_t global[3] = {0}, local[3] = {0}, offset[3] = {0};
    cl_uint dimensions = extents_parse(argv[GLOBAL], global, 3);
    extents_parse(argv[LOCAL], local, 3);
    extents_parse(argv[OFFSET], offset, 3);
    need(clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local[0] ? local : NULL, 0, NULL,
                                NULL),
         "clEnqueueNDRangeKernel");
    for (const Slot *slot = slots; slot < slots + count; slot++)
        if (slot->buffer)
            need(
                clEnqueueReadBuffer(queue, slot->buffer, CL_TRUE, 0, slot->number, slot->data, 0, NULL, NULL),
                "clEnqueueReadBuffer");
    need(clFinish(queue), "clFinish");
    fflush(NULL);
    _exit(EXIT_SUCCESS);
}
