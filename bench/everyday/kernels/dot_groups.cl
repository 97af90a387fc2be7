/* One product for each work-item, so that the tree is most of the work. */
kernel void dot_groups(global const float *a, global const float *b, global float *partial, local float *sums)
{
    int i = get_local_id(0);
    sums[i] = a[get_global_id(0)] * b[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int width = get_local_size(0) / 2; width > 0; width >>= 1) {
        if (i < width)
            sums[i] += sums[i + width];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i == 0)
        partial[get_group_id(0)] = sums[0];
}
