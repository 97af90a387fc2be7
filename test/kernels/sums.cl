/* More sums than there are registers, so that the loop runs in parts. */
kernel void many_sums(global uint *out, global const uint *in)
{
    uint id = get_global_id(0), sums[50] = {0}, last = 0;
    for (uint k = 0; k < 3 + in[0] % 4; k++) {
        last = in[id + 100 * k];
#pragma unroll
        for (int i = 0; i < 50; i++)
            sums[i] += last >> i % 32 ^ in[i + k];
    }
#pragma unroll
    for (int i = 0; i < 50; i++)
        out[id + 100 * i] = sums[i] + last;
}
