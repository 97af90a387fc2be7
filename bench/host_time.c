/* The host's share of OpenCL calls: a build that the cache serves, and enqueueing a kernel.
 *
 *     host_time [FILE.cl [OPTIONS]]    FILE is the program to build; by default a small one */
#include "test/opencl/client.h"

#include <time.h>

enum { SAMPLES = 201, BATCH = 50, BUILD_TARGET_US = 1000, ENQUEUE_TARGET_US = 10 };

static const char saxpy[] = "kernel void saxpy(global float *y, global const float *x, float a)\n"
                            "{ y[get_global_id(0)] += a * x[get_global_id(0)]; }\n";

static double microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double samples[SAMPLES])
{
    qsort(samples, SAMPLES, sizeof *samples, compare);
    return samples[SAMPLES / 2];
}

/* The first build may have to compile; the median leaves it out. */
static double time_build(const Client *client, const char *source, const char *options)
{
    double samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        double start = microseconds(CLOCK_MONOTONIC);
        cl_program program = client_program(client, source);
        cl_int status = clBuildProgram(program, 0, NULL, options, NULL, NULL);
        samples[i] = microseconds(CLOCK_MONOTONIC) - start;
        if (status != CL_SUCCESS)
            client_print_log(client, program);
        REQUIRE(status);
        REQUIRE(clReleaseProgram(program));
    }
    return median(samples);
}

/* The calling thread's processor time, since the emulator runs beside it and may take its core. */
static double time_enqueue(const Client *client)
{
    cl_kernel kernel = client_kernel(client, saxpy, "saxpy");
    cl_mem y = client_buffer(client, sizeof(float), &(float){0}),
           x = client_buffer(client, sizeof(float), &(float){1});
    double samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        double start = microseconds(CLOCK_THREAD_CPUTIME_ID);
        for (int launch = 0; launch < BATCH; launch++) {
            REQUIRE(clSetKernelArg(kernel, 0, sizeof(cl_mem), &y));
            REQUIRE(clSetKernelArg(kernel, 1, sizeof(cl_mem), &x));
            REQUIRE(clSetKernelArg(kernel, 2, sizeof(float), &(float){2}));
            REQUIRE(client_launch(client->queue, kernel, 1, NULL));
        }
        samples[i] = (microseconds(CLOCK_THREAD_CPUTIME_ID) - start) / BATCH;
        REQUIRE(clFinish(client->queue));
    }
    REQUIRE(clReleaseMemObject(x));
    REQUIRE(clReleaseMemObject(y));
    REQUIRE(clReleaseKernel(kernel));
    return median(samples);
}

static char *read_source(const char *path)
{
    FILE *file = fopen(path, "r");
    char *source = NULL;
    size_t capacity = 0;
    if (!file || getdelim(&source, &capacity, '\0', file) < 0) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    fclose(file);
    return source;
}

int main(int argc, char **argv)
{
    char *source = argc > 1 ? read_source(argv[1]) : NULL;
    Client client = client_open(NULL);
    double build = time_build(&client, source ? source : saxpy, argc > 2 ? argv[2] : NULL);
    double enqueue = time_enqueue(&client);
    printf("cached clBuildProgram   %8.1f us (target: under %d)\n", build, BUILD_TARGET_US);
    printf("set 3 arguments, enqueue%8.1f us (target: under %d)\n", enqueue, ENQUEUE_TARGET_US);
    client_close(&client);
    free(source);
    return build >= BUILD_TARGET_US || enqueue >= ENQUEUE_TARGET_US;
}
