/* Builds, binaries, arguments and the limits of a launch. */
#include "../check.h"
#include "client.h"

#include <string.h>

static const char source[] =
    "kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }\n"
    "kernel __attribute__((reqd_work_group_size(4, 2, 1)))\n"
    "void fixed(global int *x, local int *t) { t[get_local_id(0)] = 1; x[0] = 1; }\n";

static Client client;

static void CL_CALLBACK ignore(const char *message, const void *info, size_t size, void *user_data)
{
    (void)message, (void)info, (void)size, (void)user_data;
}

static cl_int build(const char *text, const char *options, char log[static 2000])
{
    cl_program program = client_program(&client, text);
    cl_int status = clBuildProgram(program, 0, NULL, options, NULL, NULL);
    REQUIRE(clGetProgramBuildInfo(program, client.device, CL_PROGRAM_BUILD_LOG, 2000, log, NULL));
    REQUIRE(clReleaseProgram(program));
    return status;
}

static void logs_hold_diagnostics_and_nothing_else(void)
{
    char log[2000];
    for (int round = 0; round < 2; round++) { /* the second is served by the cache */
        CHECK(build(source, NULL, log) == CL_SUCCESS && !log[0]);
        CHECK(build("#warning beware\nkernel void k(void) {}", NULL, log) == CL_SUCCESS &&
              strstr(log, "beware"));
    }
    CHECK_EQ(build("kernel void k(void) {\n oops; }", NULL, log), CL_BUILD_PROGRAM_FAILURE);
    CHECK(strstr(log, "program.cl:2:2: error") != NULL);
}

static void options_cannot_reach_beyond_the_build(void)
{
    char log[2000];
    CHECK(build(source, "-o elsewhere", log) == CL_INVALID_BUILD_OPTIONS && strstr(log, "'-o'"));
    CHECK_EQ(build(source, "other.cl", log), CL_INVALID_BUILD_OPTIONS);
    CHECK_EQ(build(source, "-D", log), CL_INVALID_BUILD_OPTIONS);
    CHECK_EQ(build(source, "-DA=\"open", log), CL_INVALID_BUILD_OPTIONS);
    CHECK(build(source, "-cl-nonsense", log) == CL_INVALID_BUILD_OPTIONS && strstr(log, "-cl-nonsense"));
}

static int add_through(cl_kernel add, int start, int n)
{
    cl_mem whole = client_buffer(&client, 2 * sizeof start, (int[]){0, start});
    cl_buffer_region second = {sizeof start, sizeof start};
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &second, NULL);
    REQUIRE(clSetKernelArg(add, 0, sizeof(cl_mem), &part));
    REQUIRE(clSetKernelArg(add, 1, sizeof n, &n));
    REQUIRE(clEnqueueTask(client.queue, add, 0, NULL, NULL));
    int sum = client_read_int(client.queue, whole, 1);
    REQUIRE(clReleaseMemObject(part));
    REQUIRE(clReleaseMemObject(whole));
    return sum;
}

static cl_program from_binary(const unsigned char *binary, size_t size, cl_int *status)
{
    return clCreateProgramWithBinary(client.context, 1, &client.device, &size, &binary, NULL, status);
}

static void binaries_round_trip_and_stale_ones_are_refused(void)
{
    cl_program program = client_program(&client, source);
    REQUIRE(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    size_t size;
    REQUIRE(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = calloc(size, 1);
    REQUIRE(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    REQUIRE(clReleaseProgram(program));

    cl_kernel add = client_kernel_of(&client, from_binary(binary, size, NULL), "-cl-std=CL1.1", "add");
    CHECK_EQ(add_through(add, 40, 2), 42);
    REQUIRE(clReleaseKernel(add));

    cl_int status;
    CHECK(!from_binary(binary, size - 8, &status) && status == CL_INVALID_BINARY);
    binary[8]++; /* the format's version */
    CHECK(!from_binary(binary, size, &status) && status == CL_INVALID_BINARY);
    free(binary);
}

static void a_kernel_that_cannot_compile_leaves_the_others(void)
{
    cl_program program = client_program(&client, "int missing(int);\n"
                                                 "kernel void broken(global int *x) { *x = missing(*x); }\n"
                                                 "kernel void add(global int *x, int n) { *x += n; }\n");
    REQUIRE(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_int status;
    CHECK(!clCreateKernel(program, "broken", &status) && status == CL_INVALID_PROGRAM_EXECUTABLE);
    cl_kernel add;
    REQUIRE(clCreateKernelsInProgram(program, 1, &add, NULL));
    CHECK_EQ(add_through(add, 1, 2), 3);
    CHECK_EQ(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);
    REQUIRE(clReleaseKernel(add));
    REQUIRE(clReleaseProgram(program));
}

static void a_released_buffer_is_an_unset_argument(void)
{
    cl_kernel add = client_kernel(&client, source, "add");
    CHECK_EQ(client_launch(client.queue, add, 1, NULL), CL_INVALID_KERNEL_ARGS);
    CHECK_EQ(add_through(add, 1, 1), 2);
    cl_mem successors[8]; /* one of them takes the released one's address */
    for (int i = 0; i < 8; i++)
        successors[i] = client_buffer(&client, 4, NULL);
    CHECK_EQ(client_launch(client.queue, add, 1, NULL), CL_INVALID_KERNEL_ARGS);
    for (int i = 0; i < 8; i++)
        REQUIRE(clReleaseMemObject(successors[i]));
    REQUIRE(clReleaseKernel(add));
}

static cl_int launch_2d(cl_kernel kernel, size_t width, size_t height, size_t group_width,
                        size_t group_height)
{
    return clEnqueueNDRangeKernel(client.queue, kernel, 2, NULL, (size_t[]){width, height},
                                  (size_t[]){group_width, group_height}, 0, NULL, NULL);
}

/* Tuners try sizes blindly and rely on these. */
static void illegal_launches_get_error_codes(void)
{
    cl_kernel add = client_kernel(&client, source, "add"), fixed = client_kernel(&client, source, "fixed");
    cl_mem buffer = client_buffer(&client, 4, NULL);
    REQUIRE(clSetKernelArg(add, 0, sizeof(cl_mem), &buffer));
    REQUIRE(clSetKernelArg(add, 1, sizeof(int), &(int){0}));
    CHECK_EQ(launch_2d(add, 16, 16, 0, 4), CL_INVALID_WORK_GROUP_SIZE);
    CHECK_EQ(launch_2d(add, 20, 20, 20, 20), CL_INVALID_WORK_GROUP_SIZE);
    CHECK_EQ(launch_2d(add, 16, 16, 12, 1), CL_INVALID_WORK_GROUP_SIZE);
    CHECK_EQ(launch_2d(add, 512, 1, 512, 1), CL_INVALID_WORK_ITEM_SIZE);
    CHECK_EQ(launch_2d(add, 0, 1, 1, 1), CL_INVALID_GLOBAL_WORK_SIZE);
    CHECK_EQ(clEnqueueNDRangeKernel(client.queue, add, 1, (size_t[]){UINT32_MAX}, (size_t[]){2}, NULL, 0,
                                    NULL, NULL),
             CL_INVALID_GLOBAL_OFFSET);

    REQUIRE(clSetKernelArg(fixed, 0, sizeof(cl_mem), &buffer));
    REQUIRE(clSetKernelArg(fixed, 1, 32 * 1024 + 1, NULL));
    CHECK_EQ(launch_2d(fixed, 4, 2, 4, 2), CL_OUT_OF_RESOURCES);
    REQUIRE(clSetKernelArg(fixed, 1, 32 * 1024, NULL));
    CHECK_EQ(launch_2d(fixed, 4, 4, 2, 4), CL_INVALID_WORK_GROUP_SIZE);
    CHECK_EQ(client_launch(client.queue, fixed, 8, NULL), CL_INVALID_WORK_GROUP_SIZE);
    CHECK_EQ(launch_2d(fixed, 4, 2, 4, 2), CL_SUCCESS);
    CHECK_EQ(client_read_int(client.queue, buffer, 0), 1);
    REQUIRE(clReleaseMemObject(buffer));
    REQUIRE(clReleaseKernel(add));
    REQUIRE(clReleaseKernel(fixed));
}

int main(void)
{
    client = client_open(ignore);
    RUN(logs_hold_diagnostics_and_nothing_else);
    RUN(options_cannot_reach_beyond_the_build);
    RUN(binaries_round_trip_and_stale_ones_are_refused);
    RUN(a_kernel_that_cannot_compile_leaves_the_others);
    RUN(a_released_buffer_is_an_unset_argument);
    RUN(illegal_launches_get_error_codes);
    client_close(&client);
    return check_summary();
}
