/* Buffers, sub-buffers, and the commands that move their bytes. */
#include "../check.h"
#include "client.h"

#include <string.h>

enum { SIZE = 240 };

static Client client;
static unsigned char counting[SIZE];

static bool holds(cl_mem buffer, const void *expected, size_t size)
{
    unsigned char bytes[SIZE];
    REQUIRE(clEnqueueReadBuffer(client.queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL));
    return !memcmp(bytes, expected, size);
}

static cl_mem sub_buffer(cl_mem buffer, cl_mem_flags flags, size_t origin, size_t size, cl_int *status)
{
    return clCreateSubBuffer(buffer, flags, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size},
                             status);
}

static void sub_buffers_start_at_any_byte_and_outlive_their_parent(void)
{
    cl_mem whole = client_buffer(&client, SIZE, counting), part = sub_buffer(whole, 0, 7, 20, NULL);
    REQUIRE(clEnqueueFillBuffer(client.queue, part, "ab", 2, 2, 4, 0, NULL, NULL));
    unsigned char expected[SIZE];
    memcpy(expected, counting, SIZE);
    memcpy(expected + 9, (char[]){'a', 'b', 'a', 'b'}, 4);
    CHECK(holds(whole, expected, SIZE));
    REQUIRE(clReleaseMemObject(whole));
    CHECK(holds(part, expected + 7, 20));
    REQUIRE(clReleaseMemObject(part));
}

static void sub_buffers_stay_inside_and_never_widen_access(void)
{
    cl_int status;
    cl_mem whole =
        clCreateBuffer(client.context, CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY, SIZE, NULL, NULL);
    CHECK(!sub_buffer(whole, 0, SIZE - 1, 2, &status) && status == CL_INVALID_VALUE);
    CHECK(!sub_buffer(whole, 0, SIZE_MAX, 2, &status) && status == CL_INVALID_VALUE);
    CHECK(!sub_buffer(whole, 0, 0, 0, &status) && status == CL_INVALID_BUFFER_SIZE);
    CHECK(!sub_buffer(whole, CL_MEM_READ_WRITE, 0, 4, &status) && status == CL_INVALID_VALUE);
    CHECK(!sub_buffer(whole, CL_MEM_HOST_READ_ONLY, 0, 4, &status) && status == CL_INVALID_VALUE);
    cl_mem part = sub_buffer(whole, 0, 4, 4, NULL);
    CHECK(!sub_buffer(part, 0, 0, 4, &status) && status == CL_INVALID_MEM_OBJECT);
    CHECK_EQ(clEnqueueReadBuffer(client.queue, part, CL_TRUE, 0, 4, &status, 0, NULL, NULL),
             CL_INVALID_OPERATION);
    REQUIRE(clReleaseMemObject(part));
    REQUIRE(clReleaseMemObject(whole));
}

static void boxes_follow_both_pitches(void)
{
    cl_mem buffer = client_buffer(&client, SIZE, counting);
    const size_t origin[] = {1, 2, 1}, zero[] = {0, 0, 0}, region[] = {2, 2, 2};
    unsigned char box[8];
    REQUIRE(clEnqueueReadBufferRect(client.queue, buffer, CL_TRUE, origin, zero, region, 10, 60, 0, 0, box, 0,
                                    NULL, NULL));
    CHECK(!memcmp(box, (unsigned char[]){81, 82, 91, 92, 141, 142, 151, 152}, sizeof box));
    REQUIRE(clEnqueueWriteBufferRect(client.queue, buffer, CL_FALSE, zero, zero, region, 3, 6, 0, 0, box, 0,
                                     NULL, NULL));
    CHECK(holds(buffer, (unsigned char[]){81, 82, 2, 91, 92, 5, 141, 142, 8, 151, 152, 11}, 12));

    const size_t wrapping[] = {0, SIZE_MAX / 10 + 1, 0}, last_slice[] = {0, 0, 3};
    CHECK_EQ(clEnqueueReadBufferRect(client.queue, buffer, CL_TRUE, wrapping, zero, region, 10, 60, 0, 0, box,
                                     0, NULL, NULL),
             CL_INVALID_VALUE);
    CHECK_EQ(clEnqueueReadBufferRect(client.queue, buffer, CL_TRUE, last_slice, zero, region, 10, 60, 0, 0,
                                     box, 0, NULL, NULL),
             CL_INVALID_VALUE);
    REQUIRE(clReleaseMemObject(buffer));
}

static void copies_are_refused_only_where_bytes_overlap(void)
{
    cl_mem buffer = client_buffer(&client, SIZE, counting), part = sub_buffer(buffer, 0, 8, 16, NULL);
    CHECK_EQ(clEnqueueCopyBuffer(client.queue, buffer, part, 1, 0, 8, 0, NULL, NULL), CL_MEM_COPY_OVERLAP);
    const size_t left[] = {0, 0, 0}, right[] = {2, 0, 0}, across[] = {3, 0, 0}, region[] = {2, 2, 1};
    CHECK_EQ(clEnqueueCopyBufferRect(client.queue, buffer, buffer, left, across, region, 4, 0, 4, 0, 0, NULL,
                                     NULL),
             CL_MEM_COPY_OVERLAP);
    REQUIRE(clEnqueueCopyBufferRect(client.queue, buffer, buffer, left, right, region, 4, 0, 4, 0, 0, NULL,
                                    NULL));
    REQUIRE(clEnqueueCopyBuffer(client.queue, buffer, part, 0, 0, 8, 0, NULL, NULL));
    CHECK(holds(part, (unsigned char[]){0, 1, 0, 1, 4, 5, 4, 5, 16}, 9));
    REQUIRE(clReleaseMemObject(part));
    REQUIRE(clReleaseMemObject(buffer));
}

static void check_mapping(cl_mem buffer, const unsigned char *host)
{
    REQUIRE(clEnqueueWriteBuffer(client.queue, buffer, CL_FALSE, 5, 1, "x", 0, NULL, NULL));
    cl_int status;
    unsigned char *mapped = clEnqueueMapBuffer(client.queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 4,
                                               3, 0, NULL, NULL, &status);
    REQUIRE(status);
    CHECK(!host || mapped == host + 4);
    CHECK(mapped[0] == 4 && mapped[1] == 'x');
    mapped[2] = 'y';
    CHECK_EQ(clEnqueueUnmapMemObject(client.queue, buffer, mapped + 1, 0, NULL, NULL), CL_INVALID_VALUE);
    REQUIRE(clEnqueueUnmapMemObject(client.queue, buffer, mapped, 0, NULL, NULL));
    CHECK(holds(buffer, (unsigned char[]){0, 1, 2, 3, 4, 'x', 'y', 7}, 8));
    REQUIRE(clReleaseMemObject(buffer));
}

static void mappings_carry_bytes_both_ways(void)
{
    check_mapping(client_buffer(&client, SIZE, counting), NULL);
    unsigned char host[SIZE];
    memcpy(host, counting, SIZE);
    check_mapping(clCreateBuffer(client.context, CL_MEM_USE_HOST_PTR, SIZE, host, NULL), host);
}

static char destroyed[3];

static void CL_CALLBACK note_destruction(cl_mem buffer, void *letter)
{
    (void)buffer;
    destroyed[strlen(destroyed)] = *(char *)letter;
}

static void a_buffer_dies_after_its_last_command(void)
{
    cl_mem buffer = client_buffer(&client, SIZE, counting);
    REQUIRE(clSetMemObjectDestructorCallback(buffer, note_destruction, "a"));
    REQUIRE(clSetMemObjectDestructorCallback(buffer, note_destruction, "b"));
    cl_event gate = clCreateUserEvent(client.context, NULL), done;
    unsigned char byte = 0;
    REQUIRE(clEnqueueReadBuffer(client.queue, buffer, CL_FALSE, 9, 1, &byte, 1, &gate, &done));
    REQUIRE(clReleaseMemObject(buffer));
    CHECK(!destroyed[0]);
    REQUIRE(clSetUserEventStatus(gate, CL_COMPLETE));
    REQUIRE(clWaitForEvents(1, &done));
    CHECK_EQ(byte, 9);
    CHECK(!strcmp(destroyed, "ba"));
    CHECK_EQ(clReleaseMemObject(buffer), CL_INVALID_MEM_OBJECT);
    REQUIRE(clReleaseEvent(gate));
    REQUIRE(clReleaseEvent(done));
}

int main(void)
{
    for (int i = 0; i < SIZE; i++)
        counting[i] = (unsigned char)i;
    client = client_open(NULL);
    RUN(sub_buffers_start_at_any_byte_and_outlive_their_parent);
    RUN(sub_buffers_stay_inside_and_never_widen_access);
    RUN(boxes_follow_both_pitches);
    RUN(copies_are_refused_only_where_bytes_overlap);
    RUN(mappings_carry_bytes_both_ways);
    RUN(a_buffer_dies_after_its_last_command);
    client_close(&client);
    return check_summary();
}
