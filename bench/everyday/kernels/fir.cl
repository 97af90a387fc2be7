kernel void fir(global const float *signal, constant float *taps, global float *out, int count)
{
    int i = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < count; k++)
        sum += signal[i + k] * taps[k];
    out[i] = sum;
}
