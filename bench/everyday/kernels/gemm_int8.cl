kernel void gemm_int8(global const char *a, global const char *b, global int *c, int n)
{
    int row = get_global_id(0), col = get_global_id(1), sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + col];
    c[row * n + col] = sum;
}
