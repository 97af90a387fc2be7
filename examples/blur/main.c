/* Blurs an image on the GPU, or on the emulator away from a Pi, and checks the result against the CPU's. */
#include "blur.cl.h"

#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 320, HEIGHT = 240 };

static const blur_filter gaussian = {
    .weights = {{0.0625f, 0.125f, 0.0625f}, {0.125f, 0.25f, 0.125f}, {0.0625f, 0.125f, 0.0625f}},
};

static float image[HEIGHT][WIDTH], blurred[HEIGHT][WIDTH];

static void need(Vc4rtStatus status)
{
    if (status != VC4RT_OK) {
        fprintf(stderr, "blur: %s\n", vc4rt_error());
        exit(EXIT_FAILURE);
    }
}

static Vc4rtStats blur_on(Vc4rtDevice *device)
{
    Vc4rtProgram *program = NULL;
    Vc4rtBuffer *in = NULL, *out = NULL;
    need(blur_load(device, &program));
    need(vc4rt_buffer_create(device, sizeof image, &in));
    need(vc4rt_buffer_create(device, sizeof blurred, &out));
    need(vc4rt_buffer_write(in, 0, image, sizeof image));

    Vc4rtRange range = {.dimensions = 2, .global = {WIDTH, HEIGHT}};
    Vc4rtStats stats;
    need(blur_launch_convolve(program, &range, &stats, vc4_ptr_float_in(in), vc4_ptr_float_out(out),
                              vc4_int_width(WIDTH), vc4_int_height(HEIGHT), vc4_blur_filter_f(gaussian)));
    need(vc4rt_buffer_read(out, 0, blurred, sizeof blurred));

    vc4rt_buffer_release(in);
    vc4rt_buffer_release(out);
    vc4rt_program_release(program);
    return stats;
}

static int inside(int position, int size)
{
    return position < 0 ? 0 : position < size ? position : size - 1;
}

static int pixel_is_right(int x, int y)
{
    float error = gaussian.bias - blurred[y][x];
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            error += gaussian.weights[dy + 1][dx + 1] * image[inside(y + dy, HEIGHT)][inside(x + dx, WIDTH)];
    return error > -1e-5f && error < 1e-5f;
}

int main(void)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            image[y][x] = (float)((x * x + y * 31) % 256) / 255;

    Vc4rtDevice *device = NULL;
    need(vc4rt_device_open(VC4RT_DEVICE_DEFAULT, &device));
    Vc4rtStats stats = blur_on(device);
    int emulated = vc4rt_device_info(device)->kind == VC4RT_DEVICE_EMULATOR;
    vc4rt_device_release(device);

    int right = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            right += pixel_is_right(x, y);
    printf("Blurred %dx%d pixels on the %s: %d of %d agree with the CPU.\n", WIDTH, HEIGHT,
           emulated ? "emulator" : "GPU", right, WIDTH * HEIGHT);
    printf("%s time: %.3f ms\n", emulated ? "Modelled" : "Measured", (double)stats.nanoseconds / 1e6);
    return right == WIDTH * HEIGHT ? EXIT_SUCCESS : EXIT_FAILURE;
}
