/* One dependent chain of multiply-adds, the shape of clpeak's scalar test. */
kernel void chain(global float *out, float start, int rounds)
{
    float x = start, y = get_global_id(0) / 8192.0f;
    for (int i = 0; i < rounds; i++) {
#pragma unroll
        for (int j = 0; j < 8; j++) {
            x = mad(y, x, 0.125f);
            y = mad(x, y, 0.25f);
        }
    }
    out[get_global_id(0)] = y;
}
