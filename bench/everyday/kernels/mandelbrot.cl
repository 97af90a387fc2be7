/* In fixed point, so that the count is exact. */
kernel void mandelbrot(global int *counts, int width, int limit)
{
    int x = get_global_id(0), y = get_global_id(1);
    int cr = x * 128 - 8192, ci = y * 128 - 4096, zr = 0, zi = 0, n = 0;
    for (; n < limit; n++) {
        int rr = zr * zr >> 12, ii = zi * zi >> 12;
        if (rr + ii > 4 << 12)
            break;
        zi = (zr * zi >> 11) + ci;
        zr = rr - ii + cr;
    }
    counts[y * width + x] = n;
}
