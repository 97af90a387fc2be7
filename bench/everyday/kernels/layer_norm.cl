kernel void layer_norm(global const float *in, global float *out, int n)
{
    int row = get_global_id(0);
    float mean = 0, spread = 0;
    for (int i = 0; i < n; i++)
        mean += in[row * n + i];
    mean /= n;
    for (int i = 0; i < n; i++)
        spread += (in[row * n + i] - mean) * (in[row * n + i] - mean);
    float scale = rsqrt(spread / n + 1e-5f);
    for (int i = 0; i < n; i++)
        out[row * n + i] = (in[row * n + i] - mean) * scale;
}
