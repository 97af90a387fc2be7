kernel void scan(global const int *in, global int *out, local int *sums)
{
    int i = get_local_id(0);
    sums[i] = in[get_global_id(0)];
    for (int distance = 1; distance < get_local_size(0); distance *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int earlier = i >= distance ? sums[i - distance] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[i] += earlier;
    }
    out[get_global_id(0)] = sums[i];
}
