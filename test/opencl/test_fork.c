/* A child made by fork, with a context of its own, after its parent has used the driver. */
#include "../check.h"
#include "client.h"

#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 60 };

/* The gate leaves the commands behind it to the driver's thread. */
static int pass_through_a_queue(int value)
{
    Client client = client_open(NULL);
    cl_mem buffer = client_buffer(&client, sizeof value, NULL);
    cl_event gate = clCreateUserEvent(client.context, NULL);
    REQUIRE(clEnqueueWriteBuffer(client.queue, buffer, CL_FALSE, 0, sizeof value, &value, 1, &gate, NULL));
    REQUIRE(clSetUserEventStatus(gate, CL_COMPLETE));
    int result = client_read_int(client.queue, buffer, 0);
    REQUIRE(clReleaseEvent(gate));
    REQUIRE(clReleaseMemObject(buffer));
    client_close(&client);
    return result;
}

static void a_child_s_commands_run(void)
{
    CHECK_EQ(pass_through_a_queue(1), 1);
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        _exit(pass_through_a_queue(42));
    }
    int status = 0;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 42);
    CHECK_EQ(pass_through_a_queue(2), 2);
}

int main(void)
{
    RUN(a_child_s_commands_run);
    return check_summary();
}
