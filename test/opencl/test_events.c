/* Ordering, callbacks, profiling, and how a kernel's fault reaches the application. */
#include "../check.h"
#include "client.h"

#include <pthread.h>
#include <semaphore.h>
#include <string.h>

static Client client;
static cl_kernel poke;
static cl_mem numbers;
static char report[2000];

static void CL_CALLBACK keep_report(const char *message, const void *info, size_t size, void *user_data)
{
    (void)info, (void)size, (void)user_data;
    snprintf(report, sizeof report, "%s", message);
}

static void enqueue_poke(cl_command_queue queue, int index, int value, cl_event *event)
{
    REQUIRE(clSetKernelArg(poke, 1, sizeof index, &index));
    REQUIRE(clSetKernelArg(poke, 2, sizeof value, &value));
    REQUIRE(client_launch(queue, poke, 1, event));
}

static cl_event close_gate(cl_command_queue queue)
{
    cl_event gate = clCreateUserEvent(client.context, NULL);
    REQUIRE(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    return gate;
}

static void open_gate(cl_event gate, cl_int status)
{
    REQUIRE(clSetUserEventStatus(gate, status));
    REQUIRE(clReleaseEvent(gate));
}

static void a_waiting_queue_keeps_its_arguments_and_blocks_no_other(void)
{
    cl_command_queue other = client_queue(&client, 0);
    cl_event gate = close_gate(client.queue), second;
    enqueue_poke(client.queue, 0, 11, NULL);
    enqueue_poke(client.queue, 1, 12, &second);
    enqueue_poke(other, 0, 13, NULL);
    CHECK_EQ(client_read_int(other, numbers, 0), 13);
    CHECK(event_status(second) > CL_RUNNING);

    REQUIRE(clEnqueueMarkerWithWaitList(other, 1, &second, NULL));
    open_gate(gate, CL_COMPLETE);
    CHECK_EQ(client_read_int(other, numbers, 0), 11);
    CHECK_EQ(client_read_int(other, numbers, 1), 12);
    REQUIRE(clReleaseEvent(second));
    REQUIRE(clReleaseCommandQueue(other));
}

static void a_failed_user_event_fails_what_waits_for_it(void)
{
    cl_event gate = clCreateUserEvent(client.context, NULL), write;
    int before = client_read_int(client.queue, numbers, 0), other = before + 1;
    REQUIRE(clEnqueueWriteBuffer(client.queue, numbers, CL_FALSE, 0, sizeof other, &other, 1, &gate, &write));
    REQUIRE(clSetUserEventStatus(gate, -1000));
    CHECK_EQ(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    CHECK_EQ(clWaitForEvents(1, &write), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CHECK(event_status(write) < 0);
    CHECK_EQ(client_read_int(client.queue, numbers, 0), before);
    REQUIRE(clReleaseEvent(gate));
    REQUIRE(clReleaseEvent(write));
}

static void CL_CALLBACK post(cl_event event, cl_int status, void *semaphore)
{
    if (event_status(event) <= status)
        sem_post(semaphore);
}

static void callbacks_fire_whenever_they_are_set(void)
{
    sem_t calls;
    sem_init(&calls, 0, 0);
    cl_event gate = close_gate(client.queue), event;
    enqueue_poke(client.queue, 0, 1, &event);
    REQUIRE(clSetEventCallback(event, CL_COMPLETE, post, &calls));
    REQUIRE(clSetEventCallback(event, CL_RUNNING, post, &calls));
    CHECK(sem_trywait(&calls) != 0);
    open_gate(gate, CL_COMPLETE);
    CHECK(!sem_wait(&calls) && !sem_wait(&calls));
    REQUIRE(clSetEventCallback(event, CL_COMPLETE, post, &calls));
    CHECK(!sem_trywait(&calls));
    REQUIRE(clReleaseEvent(event));
    REQUIRE(clFinish(client.queue));
}

static pthread_mutex_t application_lock = PTHREAD_MUTEX_INITIALIZER;
static int read_in_callback;

static void CL_CALLBACK lock_and_use_the_queue(cl_event event, cl_int status, void *semaphore)
{
    pthread_mutex_lock(&application_lock);
    enqueue_poke(client.queue, 2, 42, NULL);
    read_in_callback = client_read_int(client.queue, numbers, 2);
    pthread_mutex_unlock(&application_lock);
    post(event, status, semaphore);
}

static void a_callback_may_need_the_waiters_lock_and_may_block(void)
{
    sem_t done;
    sem_init(&done, 0, 0);
    cl_event gate = close_gate(client.queue), event;
    REQUIRE(clEnqueueMarkerWithWaitList(client.queue, 0, NULL, &event));
    REQUIRE(clSetEventCallback(event, CL_COMPLETE, lock_and_use_the_queue, &done));
    pthread_mutex_lock(&application_lock);
    open_gate(gate, CL_COMPLETE);
    REQUIRE(clWaitForEvents(1, &event));
    pthread_mutex_unlock(&application_lock);
    sem_wait(&done);
    CHECK_EQ(read_in_callback, 42);
    REQUIRE(clReleaseEvent(event));
    REQUIRE(clFinish(client.queue));
}

static cl_ulong time_of(cl_event event, cl_profiling_info name)
{
    cl_ulong time;
    REQUIRE(clGetEventProfilingInfo(event, name, sizeof time, &time, NULL));
    return time;
}

static void profiled_times_are_ordered_and_modelled(void)
{
    cl_command_queue queue = client_queue(&client, CL_QUEUE_PROFILING_ENABLE);
    cl_event events[3];
    enqueue_poke(queue, 0, 1, &events[0]);
    enqueue_poke(queue, 0, 1, &events[1]);
    enqueue_poke(client.queue, 1, 1, &events[2]);
    REQUIRE(clWaitForEvents(3, events));
    cl_ulong start = time_of(events[0], CL_PROFILING_COMMAND_START),
             end = time_of(events[0], CL_PROFILING_COMMAND_END);
    CHECK(time_of(events[0], CL_PROFILING_COMMAND_QUEUED) <= time_of(events[0], CL_PROFILING_COMMAND_SUBMIT));
    CHECK(time_of(events[0], CL_PROFILING_COMMAND_SUBMIT) <= start && start < end);
    CHECK(end <= time_of(events[1], CL_PROFILING_COMMAND_START));
    CHECK_EQ(time_of(events[1], CL_PROFILING_COMMAND_END) - time_of(events[1], CL_PROFILING_COMMAND_START),
             end - start);
    CHECK_EQ(clGetEventProfilingInfo(events[2], CL_PROFILING_COMMAND_END, sizeof end, &end, NULL),
             CL_PROFILING_INFO_NOT_AVAILABLE);
    for (int i = 0; i < 3; i++)
        REQUIRE(clReleaseEvent(events[i]));
    REQUIRE(clReleaseCommandQueue(queue));
}

enum { OUTSIDE = 64 };

static void a_fault_fails_its_event_and_names_the_line(void)
{
    cl_event event;
    enqueue_poke(client.queue, OUTSIDE, 1, &event);
    CHECK_EQ(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CHECK_EQ(event_status(event), CL_OUT_OF_RESOURCES);
    CHECK(strstr(report, "poke") && strstr(report, "program.cl:3") && strstr(report, "numbers"));
    CHECK_EQ(clFinish(client.queue), CL_SUCCESS);
    REQUIRE(clReleaseEvent(event));
}

static void a_fault_with_no_event_fails_the_next_blocking_call_once(void)
{
    enqueue_poke(client.queue, 0, 5, NULL);
    enqueue_poke(client.queue, OUTSIDE, 1, NULL);
    enqueue_poke(client.queue, 0, 6, NULL);
    int value;
    CHECK_EQ(clEnqueueReadBuffer(client.queue, numbers, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL),
             CL_OUT_OF_RESOURCES);
    CHECK_EQ(client_read_int(client.queue, numbers, 0), 5);
}

static void a_fault_follows_wait_lists_into_other_queues(void)
{
    cl_command_queue other = client_queue(&client, 0);
    cl_event event;
    enqueue_poke(client.queue, OUTSIDE, 1, &event);
    REQUIRE(clEnqueueMarkerWithWaitList(other, 1, &event, NULL));
    CHECK_EQ(clFinish(other), CL_OUT_OF_RESOURCES);
    CHECK_EQ(clFinish(client.queue), CL_OUT_OF_RESOURCES);
    CHECK_EQ(clFinish(other), CL_SUCCESS);
    REQUIRE(clReleaseEvent(event));
    REQUIRE(clReleaseCommandQueue(other));
}

int main(void)
{
    client = client_open(keep_report);
    poke = client_kernel(&client,
                         "kernel void poke(global int *numbers, int index, int value)\n"
                         "{\n"
                         "    numbers[index] = value;\n"
                         "}\n",
                         "poke");
    numbers = client_buffer(&client, 4 * sizeof(int), (int[4]){0});
    REQUIRE(clSetKernelArg(poke, 0, sizeof(cl_mem), &numbers));
    RUN(a_waiting_queue_keeps_its_arguments_and_blocks_no_other);
    RUN(a_failed_user_event_fails_what_waits_for_it);
    RUN(callbacks_fire_whenever_they_are_set);
    RUN(a_callback_may_need_the_waiters_lock_and_may_block);
    RUN(profiled_times_are_ordered_and_modelled);
    RUN(a_fault_fails_its_event_and_names_the_line);
    RUN(a_fault_with_no_event_fails_the_next_blocking_call_once);
    RUN(a_fault_follows_wait_lists_into_other_queues);
    REQUIRE(clReleaseMemObject(numbers));
    REQUIRE(clReleaseKernel(poke));
    client_close(&client);
    return check_summary();
}
