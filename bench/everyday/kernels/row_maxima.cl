/* A tree whose active items are packed together, so that their addresses are strided. */
kernel void row_maxima(global const float *in, global float *out, local float *best)
{
    uint id = get_local_id(0), size = get_local_size(0);
    best[id] = in[get_global_id(1) * size + id];
    for (uint apart = 1; apart < size; apart *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint at = 2 * apart * id;
        if (at < size)
            best[at] = max(best[at], best[at + apart]);
    }
    if (id == 0)
        out[get_group_id(1)] = best[0];
}
