/* Loops that the compiler reshapes, at the edges of what it may assume. */

/* Too many sums for the registers, some of which feed others. */
kernel void many_sums(global uint *out, global const uint *in)
{
    uint id = get_global_id(0), sums[60], chained = id;
#pragma unroll
    for (int k = 0; k < 60; k++)
        sums[k] = k;
    for (uint i = 0; i <= in[id] % 9; i++) {
        uint x = in[id + 100 * i];
#pragma unroll
        for (int k = 0; k < 60; k++)
            sums[k] += x >> k % 32 ^ in[i + k / 8];
        chained = chained * 3 + sums[7] + sums[55];
    }
#pragma unroll
    for (int k = 0; k < 60; k++)
        out[100 * k + id] = sums[k];
    out[6000 + id] = chained;
}

/* Lanes that left early go on counting, far past their own limits. */
kernel void idle_counters(global uint *out, global const uint *in)
{
    uint id = get_global_id(0), sum = 0;
    for (uint i = (15 - id % 16) << 19; i < 8000000; i += 300000) {
        out[id + i / 300000 * 128] += i % 1000;
        sum += in[i * 3 / 4096];
    }
    out[4000 + id] = sum;
}

kernel void large_steps(global uint *out, global const uint *in)
{
    uint id = get_global_id(0), n = in[0] % 2 + 3, sum = 0;
    for (uint i = 0; i < n; i++)
        sum = sum * 5 + in[id + 2020 * i];
    for (int i = n - 1; i >= 0; i--)
        sum = sum * 5 + in[id + 2020 * i];
    out[id] = sum;
}

// {"global": 37, "args": {"in": "random:370"}}
kernel void rows_to_the_last_byte(global uint *out, global const uint *in)
{
    uint id = get_global_id(0), sum = 0;
    global const uchar *row = (global const uchar *)in + 1480 - 39 * (id + 1);
    for (uint i = in[0] % 2; i < 39; i++)
        sum = sum * 31 + row[i];
    for (uint i = in[1] % 2; i < 10; i++)
        sum = sum * 31 + in[id * 10 + i];
    out[id] = sum;
}

kernel void recursive_filters(global uint *out, global const uint *in)
{
    global uint *row = out + 40 * get_global_id(0);
    uint n = in[get_global_id(0)] % 18;
    for (uint i = 0; i < n; i++)
        row[i + 2] = row[i + 1] * 3 + row[i];
    for (uint i = 38; i > 20 + n; i--)
        row[i - 1] ^= row[i] + in[i];
}
