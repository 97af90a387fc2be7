kernel void rectify(global float *x)
{
    size_t i = get_global_id(0);
    if (x[i] < 0)
        x[i] = 0;
}
