/* The public C API on the default device. Tests run it on the emulator, on simulated boards and under qemu.
 *
 *     api KERNELS.bin
 */
#include "runtime-lite/vc4rt.h"
#include "test/check.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define OK(call) (CHECK_EQ(call, VC4RT_OK) || (fprintf(stderr, "    %s\n", vc4rt_error()), false))
#define REFUSED(call, status, words) \
    (CHECK_EQ(call, status),         \
     CHECK(strstr(vc4rt_error(), words)) || fprintf(stderr, "    %s\n", vc4rt_error()))
#define LINE(count) (&(Vc4rtRange){.dimensions = 1, .global = {count}})
#define LAUNCH(name, range, ...)                                     \
    vc4rt_program_launch(program, name, (Vc4rtValue[]){__VA_ARGS__}, \
                         sizeof((Vc4rtValue[]){__VA_ARGS__}) / sizeof(Vc4rtValue), range, NULL)

static const char *blob_path;
static Vc4rtDevice *device;
static Vc4rtProgram *program;

static Vc4rtBuffer *buffer_of(const void *data, size_t size)
{
    Vc4rtBuffer *buffer;
    if (!OK(vc4rt_buffer_create(device, size, &buffer)) || !OK(vc4rt_buffer_write(buffer, 0, data, size)))
        exit(1);
    return buffer;
}

static void read_and_release(Vc4rtBuffer *buffer, void *data)
{
    OK(vc4rt_buffer_read(buffer, 0, data, vc4rt_buffer_size(buffer)));
    vc4rt_buffer_release(buffer);
}

static Vc4rtKernel *kernel_named(const char *name)
{
    Vc4rtKernel *kernel;
    if (!OK(vc4rt_kernel_create(program, name, &kernel)))
        exit(1);
    return kernel;
}

static void arguments_are_set_by_name_and_kept(void)
{
    enum { COUNT = 1001 };
    float x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; i++)
        x[i] = (float)i, y[i] = 1;
    Vc4rtKernel *kernel = kernel_named("saxpy");
    Vc4rtBuffer *xs = buffer_of(x, sizeof x), *ys = buffer_of(y, sizeof y);
    OK(vc4rt_kernel_set(kernel, "a", vc4rt_float(2)));
    OK(vc4rt_kernel_set(kernel, "x", vc4rt_pointer(xs)));
    OK(vc4rt_kernel_set_at(kernel, 0, vc4rt_pointer(ys)));
    vc4rt_buffer_release(xs);

    Vc4rtStats stats;
    OK(vc4rt_kernel_launch(kernel, LINE(COUNT), NULL));
    OK(vc4rt_kernel_launch(kernel, LINE(COUNT), &stats));
    CHECK(stats.launches == 1 && stats.nanoseconds > 0 && COUNT % stats.local[0] == 0);
    CHECK_EQ(stats.instructions > 0, vc4rt_device_info(device)->kind == VC4RT_DEVICE_EMULATOR);
    read_and_release(ys, y);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQ(y[i], 4 * i + 1);
    vc4rt_kernel_release(kernel);
}

static void every_kind_of_value_arrives(void)
{
    int32_t out[5] = {0}, vector[4] = {1, 2, 3, 44};
    struct {
        int32_t slope;
        int16_t intercept, padding;
    } line = {100, 7, 0};
    Vc4rtBuffer *buffer = buffer_of(out, sizeof out);
    OK(LAUNCH("values", LINE(1), vc4rt_pointer(buffer), vc4rt_bytes("char", &(int8_t){-5}, 1),
              vc4rt_long(-(3ll << 32)), vc4rt_bytes("int4", vector, sizeof vector),
              vc4rt_bytes("struct Line", &line, sizeof line), vc4rt_int(1), vc4rt_uint(9)));
    OK(vc4rt_buffer_read(buffer, 0, out, sizeof out));
    CHECK(memcmp(out, (int32_t[]){-5, -3, 44, 93, 9}, sizeof out) == 0);
    OK(LAUNCH("is_null", LINE(1), vc4rt_pointer(buffer), vc4rt_pointer(NULL)));
    read_and_release(buffer, out);
    CHECK_EQ(out[0], 1);
}

static void wrong_arguments_are_named(void)
{
    Vc4rtKernel *kernel = kernel_named("saxpy");
    Vc4rtBuffer *buffer = buffer_of("12345678", 8), *odd;
    OK(vc4rt_buffer_view(buffer, 2, 4, &odd));
    REFUSED(vc4rt_kernel_set(kernel, "a", vc4rt_int(2)), VC4RT_BAD_ARGUMENT_TYPE,
            "argument 2 of kernel 'saxpy' (real a) was given int");
    REFUSED(vc4rt_kernel_set(kernel, "a", vc4rt_bytes(NULL, "12345678", 8)), VC4RT_BAD_ARGUMENT_SIZE,
            "8 bytes");
    REFUSED(vc4rt_kernel_set(kernel, "a", vc4rt_pointer(buffer)), VC4RT_BAD_ARGUMENT_TYPE, "a buffer");
    REFUSED(vc4rt_kernel_set(kernel, "x", vc4rt_uint(0)), VC4RT_BAD_ARGUMENT_TYPE, "given uint");
    REFUSED(vc4rt_kernel_set(kernel, "x", vc4rt_local(4)), VC4RT_BAD_ARGUMENT_TYPE, "local memory");
    REFUSED(vc4rt_kernel_set(kernel, "x", vc4rt_pointer(odd)), VC4RT_BAD_VALUE, "middle of an element");
    REFUSED(vc4rt_kernel_set(kernel, "z", vc4rt_int(2)), VC4RT_NOT_FOUND, "it takes y, x, a");
    REFUSED(vc4rt_kernel_set_at(kernel, 3, vc4rt_int(2)), VC4RT_NOT_FOUND, "it takes 3");
    REFUSED(vc4rt_kernel_launch(kernel, LINE(1), NULL), VC4RT_ARGUMENT_NOT_SET, "real* y");
    vc4rt_buffer_release(buffer);
    vc4rt_buffer_release(odd);
    vc4rt_kernel_release(kernel);
}

static void programs_describe_themselves(void)
{
    Vc4rtKernel *kernel = kernel_named("reverse"), *missing;
    Vc4rtKernelInfo info;
    Vc4rtArgInfo arg;
    vc4rt_kernel_info(kernel, &info);
    CHECK(strcmp(info.name, "reverse") == 0 && info.arg_count == 2 && info.required_group[0] == 32);
    OK(vc4rt_kernel_arg_info(kernel, 1, &arg));
    CHECK(strcmp(arg.name, "tile") == 0 && strcmp(arg.type, "int*") == 0 && arg.kind == VC4RT_ARG_LOCAL);
    REFUSED(vc4rt_program_kernel_info(program, vc4rt_program_kernel_count(program), &info), VC4RT_NOT_FOUND,
            "no kernel");
    REFUSED(vc4rt_kernel_create(program, "absent", &missing), VC4RT_NOT_FOUND, "'absent'");
    REFUSED(vc4rt_kernel_create(program, "recursive", &missing), VC4RT_NOT_COMPILED, "fibonacci");
    vc4rt_kernel_release(kernel);
}

static void bad_blobs_are_refused(void)
{
    Vc4rtProgram *other;
    _Alignas(8) char start[101];
    FILE *file = fopen(blob_path, "rb");
    CHECK(file && fread(start + 1, 100, 1, file) == 1 && fclose(file) == 0);
    REFUSED(vc4rt_program_from_memory(device, start + 1, 100, &other), VC4RT_BAD_BLOB, "truncated");
    REFUSED(vc4rt_program_from_memory(device, "kernel void", 11, &other), VC4RT_BAD_BLOB, "not a vc4cc blob");
    REFUSED(vc4rt_program_from_file(device, "no such.bin", &other), VC4RT_FILE_ERROR,
            "no such.bin: No such file");
    REFUSED(vc4rt_program_from_file(NULL, blob_path, &other), VC4RT_BAD_VALUE, "null pointer");
}

static void ranges_take_offsets_and_are_checked(void)
{
    uint32_t out[3][20] = {0};
    Vc4rtBuffer *buffer = buffer_of(out, sizeof out);
    Vc4rtValue all = vc4rt_pointer(buffer);
    Vc4rtRange range = {2, {20, 3}, {5, 3}, {7, 100}};
    OK(LAUNCH("ids", &range, all));
    range.local[0] = 3;
    REFUSED(LAUNCH("ids", &range, all), VC4RT_BAD_GROUP_SIZE, "3 does not divide 20");
    range = (Vc4rtRange){2, {32, 16}, {32, 16}, {0}};
    REFUSED(LAUNCH("ids", &range, all), VC4RT_BAD_GROUP_SIZE, "at most 256");
    range = (Vc4rtRange){1, {32}, {16}, {0}};
    REFUSED(LAUNCH("reverse", &range, all, vc4rt_local(128)), VC4RT_BAD_GROUP_SIZE, "32x1x1");
    range.offset[0] = UINT32_MAX - 8;
    REFUSED(LAUNCH("ids", &range, all), VC4RT_BAD_RANGE, "32 bits");
    range.dimensions = 4;
    REFUSED(LAUNCH("ids", &range, all), VC4RT_BAD_RANGE, "not 4");
    REFUSED(LAUNCH("ids", LINE(0), all), VC4RT_BAD_RANGE, "empty");
    REFUSED(LAUNCH("reverse", LINE(32), all, vc4rt_local(SIZE_MAX)), VC4RT_OUT_OF_RESOURCES, "local memory");
    read_and_release(buffer, out);
    for (int i = 0; i < 60; i++)
        CHECK_EQ(out[i / 20][i % 20], (100 + i / 20) * 1000 + 7 + i % 20);
}

static void local_memory_and_constant_pointers_work(void)
{
    int32_t data[64];
    for (int i = 0; i < 64; i++)
        data[i] = i % 8;
    Vc4rtBuffer *buffer = buffer_of(data, sizeof data);
    OK(LAUNCH("reverse", LINE(64), vc4rt_pointer(buffer), vc4rt_local(128)));
    OK(LAUNCH("look_up", LINE(64), vc4rt_pointer(buffer)));
    read_and_release(buffer, data);
    for (int i = 0; i < 64; i++)
        CHECK_EQ(data[i], 10 * (7 - i % 8));
}

static void a_view_at_any_byte_outlives_its_buffer(void)
{
    uint8_t bytes[64] = {0};
    Vc4rtBuffer *buffer = buffer_of(bytes, sizeof bytes), *outer, *inner;
    OK(vc4rt_buffer_view(buffer, 1, 63, &outer));
    REFUSED(vc4rt_buffer_view(outer, 60, 4, &inner), VC4RT_BAD_VALUE, "do not fit");
    REFUSED(vc4rt_buffer_view(outer, 1, SIZE_MAX, &inner), VC4RT_BAD_VALUE, "do not fit");
    OK(vc4rt_buffer_view(outer, 2, 37, &inner));
    vc4rt_buffer_release(buffer);
    OK(LAUNCH("increment_bytes", LINE(37), vc4rt_pointer(inner)));
    vc4rt_buffer_release(inner);
    read_and_release(outer, bytes + 1);
    for (int i = 0; i < 64; i++)
        CHECK_EQ(bytes[i], i >= 3 && i < 40);
}

static void a_view_is_refused_or_read_rightly(void)
{
    static const size_t steps[] = {4, 1, 2, 4}, chosen[] = {4, 1, 2, 20};
    int32_t words[9] = {0x04030201, 0x08070605, 0, 100, 0, 1, 2, 3, 4};
    Vc4rtKernel *kernel = kernel_named("pointees");
    Vc4rtBuffer *buffer = buffer_of(words, sizeof words), *view;
    for (uint32_t arg = 0; arg < 4; arg++) {
        for (size_t offset = 0; offset <= chosen[arg]; offset++) {
            OK(vc4rt_buffer_view(buffer, offset, 16, &view));
            if (offset % steps[arg])
                REFUSED(vc4rt_kernel_set_at(kernel, arg, vc4rt_pointer(view)), VC4RT_BAD_VALUE,
                        "middle of an element");
            else
                OK(vc4rt_kernel_set_at(kernel, arg, vc4rt_pointer(view)));
            vc4rt_buffer_release(view);
        }
    }
    OK(vc4rt_kernel_launch(kernel, LINE(1), NULL));
    read_and_release(buffer, words);
    CHECK(memcmp(words + 5, (int32_t[]){0x08070606, 0x05040304, 7, 112}, 16) == 0);
    vc4rt_kernel_release(kernel);
}

static void copies_and_fills_match_the_c_library(void)
{
    enum { HALF = 6000 };
    static uint8_t model[2 * HALF], got[2 * HALF], source[HALF];
    for (size_t i = 0; i < HALF; i++)
        source[i] = (uint8_t)(i * 7 + i / 256);
    Vc4rtBuffer *buffer = buffer_of(model, sizeof model);
    for (size_t i = 0; i < 200; i++) {
        size_t at = i * 13 % 50, from = i * 7 % 33, size = i % 4 ? i % 41 : i * 29,
               unit = i % 8 ? 1 + i % 9 : 2100;
        OK(vc4rt_buffer_write(buffer, at, source + from, size));
        memcpy(model + at, source + from, size);
        OK(vc4rt_buffer_copy(buffer, HALF + from, buffer, at, size));
        memcpy(model + HALF + from, model + at, size);
        OK(vc4rt_buffer_fill(buffer, from, size / unit * unit, source + at, unit));
        for (size_t j = 0; j < size / unit * unit; j++)
            model[from + j] = source[at + j % unit];
        OK(vc4rt_buffer_read(buffer, at, got + from, sizeof got - 50));
        CHECK(memcmp(got + from, model + at, sizeof got - 50) == 0);
    }
    REFUSED(vc4rt_buffer_copy(buffer, 4, buffer, 0, 5), VC4RT_BAD_VALUE, "overlap");
    REFUSED(vc4rt_buffer_fill(buffer, 0, 6, "abcd", 4), VC4RT_BAD_VALUE, "pattern");
    REFUSED(vc4rt_buffer_read(buffer, 1, got, sizeof got), VC4RT_BAD_VALUE, "do not fit");
    vc4rt_buffer_release(buffer);
}

static void mappings_are_read_and_written_back(void)
{
    char text[] = "abcdefgh";
    void *pointer;
    Vc4rtBuffer *buffer = buffer_of(text, 8);
    if (OK(vc4rt_buffer_map(buffer, 3, 4, VC4RT_MAP_READ | VC4RT_MAP_WRITE, &pointer))) {
        CHECK(memcmp(pointer, "defg", 4) == 0);
        ((char *)pointer)[1] = 'E';
        OK(vc4rt_buffer_read(buffer, 0, text, 8));
        CHECK_EQ(text[4] == 'E', vc4rt_device_info(device)->maps_in_place);
        REFUSED(vc4rt_buffer_unmap(buffer, text), VC4RT_BAD_VALUE, "not a mapping");
        OK(vc4rt_buffer_unmap(buffer, pointer));
    }
    read_and_release(buffer, text);
    CHECK(strcmp(text, "abcdEfgh") == 0);
}

static void a_fault_names_its_place_and_leaves_the_device_usable(void)
{
    if (vc4rt_device_info(device)->kind != VC4RT_DEVICE_EMULATOR)
        return;
    uint32_t out[16] = {0};
    Vc4rtBuffer *buffer = buffer_of(out, sizeof out);
    REFUSED(LAUNCH("ids", LINE(17), vc4rt_pointer(buffer)), VC4RT_KERNEL_FAULT, "argument 'out'");
    CHECK(strstr(vc4rt_error(), "kernels.cl:"));
    OK(LAUNCH("ids", LINE(16), vc4rt_pointer(buffer)));
    read_and_release(buffer, out);
    CHECK_EQ(out[15], 15);
}

static void *count_up(void *result)
{
    Vc4rtStatus status = VC4RT_OK;
    for (int round = 0; round < 20 && !status; round++) {
        Vc4rtBuffer *buffer = NULL;
        status = vc4rt_buffer_create(device, 1 + (size_t)round * 500, &buffer);
        status = status ? status : vc4rt_buffer_write(buffer, 0, result, 1);
        status = status ? status : LAUNCH("increment_bytes", LINE(1), vc4rt_pointer(buffer));
        status = status ? status : vc4rt_buffer_read(buffer, 0, result, 1);
        vc4rt_buffer_release(buffer);
    }
    return NULL;
}

static void threads_share_a_program(void)
{
    pthread_t threads[4];
    uint8_t counts[4] = {0, 50, 100, 150};
    for (int i = 0; i < 4; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, count_up, &counts[i]), 0);
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        CHECK_EQ(counts[i], 50 * i + 20);
    }
}

/* The caller compares standard output. */
static void printf_reaches_standard_output(void)
{
    OK(LAUNCH("greet", LINE(2), vc4rt_int(26)));
    OK(LAUNCH("greet", LINE(1), vc4rt_int(1)));
}

int main(int argc, char **argv)
{
    blob_path = argv[argc - 1];
    if (!OK(vc4rt_device_open(VC4RT_DEVICE_DEFAULT, &device)) ||
        !OK(vc4rt_program_from_file(device, blob_path, &program)))
        return 1;
    RUN(arguments_are_set_by_name_and_kept);
    RUN(every_kind_of_value_arrives);
    RUN(wrong_arguments_are_named);
    RUN(programs_describe_themselves);
    RUN(bad_blobs_are_refused);
    RUN(ranges_take_offsets_and_are_checked);
    RUN(local_memory_and_constant_pointers_work);
    RUN(a_view_at_any_byte_outlives_its_buffer);
    RUN(a_view_is_refused_or_read_rightly);
    RUN(copies_and_fills_match_the_c_library);
    RUN(mappings_are_read_and_written_back);
    RUN(a_fault_names_its_place_and_leaves_the_device_usable);
    RUN(threads_share_a_program);
    RUN(printf_reaches_standard_output);
    vc4rt_device_release(device);
    vc4rt_program_release(program);
    return check_summary();
}
