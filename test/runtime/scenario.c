/* Takes the steps named on its command line, and prints how each went. Tests run it on faulty boards.
 *
 *     open | close | load=BLOB | build=SOURCE | allocate=BYTES | launch=ITEMS | uneven=ITEMS |
 *     touch=PATH | fork | pause | die
 */
#include "runtime-lite/vc4rt.h"

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_BUFFERS = 1024, LONG_ITEM_ROUNDS = 20000 };

static Vc4rtDevice *device;
static Vc4rtProgram *program;
static Vc4rtBuffer *buffers[MOST_BUFFERS];
static size_t buffer_count;
static void *volatile parents_device, *volatile parents_program; /* so that a child sees no leak in them */

/* All the work lies in the second half of the range. */
static uint32_t rounds_of(size_t item, size_t items, bool uneven)
{
    return uneven && item >= items / 2 ? LONG_ITEM_ROUNDS : 1;
}

static uint32_t generate(uint32_t rounds)
{
    uint32_t x = 1;
    for (; rounds; rounds--)
        x = (x ^ x << 7) + rounds;
    return x;
}

static Vc4rtStatus launch(size_t items, bool uneven)
{
    Vc4rtBuffer *buffer;
    Vc4rtStats stats;
    Vc4rtStatus status = vc4rt_buffer_create(device, items * 4, &buffer);
    if (status)
        return status;
    for (size_t i = 0; i < items; i++)
        vc4rt_buffer_write(buffer, i * 4, &(uint32_t){rounds_of(i, items, uneven)}, 4);
    Vc4rtValue argument = vc4rt_pointer(buffer);
    status = vc4rt_program_launch(program, "uneven", &argument, 1,
                                  &(Vc4rtRange){.dimensions = 1, .global = {items}}, &stats);
    if (!status) {
        const uint32_t expected[] = {generate(1), generate(LONG_ITEM_ROUNDS)};
        size_t wrong = 0;
        for (size_t i = 0; i < items; i++) {
            uint32_t got;
            vc4rt_buffer_read(buffer, i * 4, &got, 4);
            wrong += got != expected[rounds_of(i, items, uneven) > 1];
        }
        printf("%zu wrong, %u launches: ", wrong, stats.launches);
    }
    vc4rt_buffer_release(buffer);
    return status;
}

static Vc4rtStatus build(const char *path)
{
    static char source[1 << 16];
    FILE *file = fopen(path, "rb");
    if (!file)
        abort();
    size_t size = fread(source, 1, sizeof source, file);
    fclose(file);
    return vc4rt_program_from_source(device, source, size, "-w", &program, NULL);
}

static void close_all(void)
{
    while (buffer_count)
        vc4rt_buffer_release(buffers[--buffer_count]);
    vc4rt_program_release(program);
    vc4rt_device_release(device);
    program = NULL;
    device = NULL;
}

/* The child takes the remaining steps, with a device and a program of its own. */
static void go_on_in_a_child(void)
{
    int status = 0;
    pid_t child = fork();
    if (child)
        _exit(child < 0 || waitpid(child, &status, 0) != child || status);
    parents_device = device;
    parents_program = program;
    device = NULL;
    program = NULL;
}

static Vc4rtStatus take_step(const char *step, const char *value)
{
    size_t number = value ? strtoul(value, NULL, 0) : 0;
    if (strcmp(step, "open") == 0) {
        Vc4rtStatus status = vc4rt_device_open(VC4RT_DEVICE_DEFAULT, &device);
        if (!status)
            printf("%s %s: ", vc4rt_device_info(device)->board, vc4rt_device_info(device)->route);
        return status;
    }
    if (strcmp(step, "load") == 0)
        return vc4rt_program_from_file(device, value, &program);
    if (strcmp(step, "build") == 0)
        return build(value);
    if (strcmp(step, "allocate") == 0 && buffer_count < MOST_BUFFERS)
        return vc4rt_buffer_create(device, number, &buffers[buffer_count++]);
    if (strcmp(step, "launch") == 0 || strcmp(step, "uneven") == 0)
        return launch(number, step[0] == 'u');
    if (strcmp(step, "close") == 0)
        close_all();
    else if (strcmp(step, "touch") == 0 && value)
        close(open(value, O_RDWR));
    else if (strcmp(step, "fork") == 0)
        go_on_in_a_child();
    else if (strcmp(step, "pause") == 0)
        printf("%ld\n", (long)getpid()), getchar();
    else if (strcmp(step, "die") == 0)
        raise(SIGKILL);
    else
        abort();
    return VC4RT_OK;
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1; i < argc; i++) {
        const char *step = strsep(&argv[i], "=");
        Vc4rtStatus status = take_step(step, argv[i]);
        if (status)
            printf("error %d: %s\n", status, vc4rt_error());
        else
            printf("ok\n");
    }
    return 0;
}
