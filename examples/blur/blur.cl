#include "filter.h"

/* One work-item for each pixel. Pixels past the edge repeat the nearest one. */
kernel void convolve(global const float *in, global float *out, int width, int height, filter f)
{
    int x = get_global_id(0), y = get_global_id(1);
    float sum = f.bias;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int row = clamp(y + dy, 0, height - 1), column = clamp(x + dx, 0, width - 1);
            sum += f.weights[dy + 1][dx + 1] * in[row * width + column];
        }
    out[y * width + x] = sum;
}
