/* Threads that share a context, a queue, a program and a buffer. Also built with ThreadSanitizer. */
#include "../check.h"
#include "client.h"

#include <pthread.h>
#include <semaphore.h>

enum { THREADS = 4, ROUNDS = 40, ITEMS = 19 };

static const char source[] = "kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }";

static Client client;
static cl_program shared_program;
static cl_mem shared_buffer;
static sem_t callbacks;

static void CL_CALLBACK count_and_release(cl_event event, cl_int status, void *user_data)
{
    (void)user_data;
    REQUIRE(status);
    REQUIRE(clReleaseEvent(event));
    sem_post(&callbacks);
}

static void add_to(cl_command_queue queue, cl_kernel kernel, cl_mem buffer, int n, cl_event *event)
{
    REQUIRE(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    REQUIRE(clSetKernelArg(kernel, 1, sizeof n, &n));
    REQUIRE(client_launch(queue, kernel, ITEMS, event));
}

/* Passes a buffer of its own from its queue to the shared one and back. Returns what it then holds. */
static int play_round(cl_command_queue queue, cl_kernel kernel, int start)
{
    cl_mem own = client_buffer(&client, ITEMS * sizeof(int), NULL);
    cl_event gate = clCreateUserEvent(client.context, NULL), filled, added;
    REQUIRE(
        clEnqueueFillBuffer(queue, own, &start, sizeof start, 0, ITEMS * sizeof start, 1, &gate, &filled));
    REQUIRE(clEnqueueBarrierWithWaitList(client.queue, 1, &filled, NULL));
    add_to(client.queue, kernel, own, 7, &added);
    add_to(client.queue, kernel, shared_buffer, 1, NULL);
    REQUIRE(clSetEventCallback(filled, CL_COMPLETE, count_and_release, NULL));
    REQUIRE(clSetUserEventStatus(gate, CL_COMPLETE));

    cl_int status;
    int *mapped = clEnqueueMapBuffer(queue, own, CL_TRUE, CL_MAP_READ, 0, ITEMS * sizeof(int), 1, &added,
                                     NULL, &status);
    REQUIRE(status);
    int result = mapped[ITEMS - 1];
    REQUIRE(clEnqueueUnmapMemObject(queue, own, mapped, 0, NULL, NULL));
    REQUIRE(clReleaseMemObject(own));
    REQUIRE(clReleaseEvent(gate));
    REQUIRE(clReleaseEvent(added));
    return result;
}

static void *play(void *right_rounds)
{
    cl_command_queue queue = client_queue(&client, CL_QUEUE_PROFILING_ENABLE);
    cl_kernel own_build = client_kernel(&client, source, "add");
    for (int round = 0; round < ROUNDS; round++) {
        cl_kernel shared_build = clCreateKernel(shared_program, "add", NULL);
        *(int *)right_rounds += play_round(queue, round % 2 ? own_build : shared_build, round) == round + 7;
        REQUIRE(clReleaseKernel(shared_build));
        if (round % 8 == 0)
            REQUIRE(clFinish(client.queue));
    }
    REQUIRE(clReleaseKernel(own_build));
    REQUIRE(clReleaseCommandQueue(queue));
    return NULL;
}

static void every_thread_gets_its_results(void)
{
    pthread_t threads[THREADS];
    int right_rounds[THREADS] = {0};
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, play, &right_rounds[i]));
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        CHECK_EQ(right_rounds[i], ROUNDS);
    }
    CHECK_EQ(client_read_int(client.queue, shared_buffer, ITEMS - 1), THREADS * ROUNDS);
    for (int i = 0; i < THREADS * ROUNDS; i++)
        sem_wait(&callbacks);
    CHECK(sem_trywait(&callbacks) != 0);
}

int main(void)
{
    sem_init(&callbacks, 0, 0);
    client = client_open(NULL);
    shared_buffer = client_buffer(&client, ITEMS * sizeof(int), (int[ITEMS]){0});
    shared_program = client_program(&client, source);
    REQUIRE(clBuildProgram(shared_program, 0, NULL, "-DSHARED", NULL, NULL));
    RUN(every_thread_gets_its_results);
    REQUIRE(clReleaseProgram(shared_program));
    REQUIRE(clReleaseMemObject(shared_buffer));
    client_close(&client);
    return check_summary();
}
