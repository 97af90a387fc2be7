kernel void bitonic_local(global int *data, local int *keys)
{
    int i = get_local_id(0), size = get_local_size(0);
    keys[i] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int run = 2; run <= size; run *= 2)
        for (int distance = run / 2; distance > 0; distance /= 2) {
            int mine = keys[i], other = keys[i ^ distance];
            bool wants_less = !(i & distance) == !(i & run);
            barrier(CLK_LOCAL_MEM_FENCE);
            keys[i] = wants_less ? min(mine, other) : max(mine, other);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    data[get_global_id(0)] = keys[i];
}
