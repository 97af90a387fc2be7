/* What the programs that test and time the OpenCL driver share. A failure to set up ends the process. */
#ifndef VC4CC_TEST_OPENCL_CLIENT_H
#define VC4CC_TEST_OPENCL_CLIENT_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
} Client;

typedef void(CL_CALLBACK *ClientNotify)(const char *, const void *, size_t, void *);

static inline void require_success(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s gave %d\n", what, status);
        exit(EXIT_FAILURE);
    }
}

#define REQUIRE(call) require_success(call, #call)

static inline cl_command_queue client_queue(const Client *client, cl_command_queue_properties properties)
{
    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(client->context, client->device, properties, &status);
    require_success(status, "clCreateCommandQueue");
    return queue;
}

static inline Client client_open(ClientNotify notify)
{
    Client client;
    cl_int status;
    REQUIRE(clGetPlatformIDs(1, &client.platform, NULL));
    REQUIRE(clGetDeviceIDs(client.platform, CL_DEVICE_TYPE_GPU, 1, &client.device, NULL));
    client.context = clCreateContext(NULL, 1, &client.device, notify, NULL, &status);
    require_success(status, "clCreateContext");
    client.queue = client_queue(&client, 0);
    return client;
}

static inline void client_close(const Client *client)
{
    REQUIRE(clReleaseCommandQueue(client->queue));
    REQUIRE(clReleaseContext(client->context));
}

/* `contents` may be NULL. */
static inline cl_mem client_buffer(const Client *client, size_t size, const void *contents)
{
    cl_int status;
    cl_mem_flags flags = contents ? CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE;
    cl_mem buffer = clCreateBuffer(client->context, flags, size, (void *)contents, &status);
    require_success(status, "clCreateBuffer");
    return buffer;
}

static inline void client_print_log(const Client *client, cl_program program)
{
    size_t size;
    REQUIRE(clGetProgramBuildInfo(program, client->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size));
    char *log = malloc(size);
    REQUIRE(log ? clGetProgramBuildInfo(program, client->device, CL_PROGRAM_BUILD_LOG, size, log, NULL)
                : CL_OUT_OF_HOST_MEMORY);
    fputs(log, stderr);
    free(log);
}

/* Builds the program, prints its log, and leaves the kernel as its only owner. */
static inline cl_kernel client_kernel_of(const Client *client, cl_program program, const char *options,
                                         const char *name)
{
    cl_int status = clBuildProgram(program, 0, NULL, options, NULL, NULL);
    client_print_log(client, program);
    require_success(status, "clBuildProgram");
    cl_kernel kernel = clCreateKernel(program, name, &status);
    require_success(status, "clCreateKernel");
    REQUIRE(clReleaseProgram(program));
    return kernel;
}

static inline cl_program client_program(const Client *client, const char *source)
{
    return clCreateProgramWithSource(client->context, 1, &source, NULL, NULL);
}

static inline cl_kernel client_kernel(const Client *client, const char *source, const char *name)
{
    return client_kernel_of(client, client_program(client, source), NULL, name);
}

static inline cl_int client_launch(cl_command_queue queue, cl_kernel kernel, size_t items, cl_event *event)
{
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, event);
}

static inline int client_read_int(cl_command_queue queue, cl_mem buffer, size_t index)
{
    int value = 0;
    REQUIRE(clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, 0, NULL,
                                NULL));
    return value;
}

static inline cl_int event_status(cl_event event)
{
    cl_int status;
    REQUIRE(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

#endif
