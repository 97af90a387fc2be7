/* Accesses that must not be reordered, merged or served from a cache. */

kernel void load_before_overwrite(global uint *out, global const uint *in)
{
    uint id = get_global_id(0), old[4];
    for (uint i = 0; i < 4; i++) {
        old[i] = out[id + 128 * i];
        out[id + 128 * i] = i;
    }
    out[id + 1000] = old[0] * old[1] + old[2] * old[3];
}

// {"global": 1}
kernel void one_item_shifts_an_array(global uint *out, global const uint *in)
{
    uint n = in[0] % 16 + 50;
    for (uint i = 0; i < n; i++)
        out[i] = out[i + 1] + 1;
    for (uint i = 0; i < n; i++)
        out[i + 203] += out[i + 200];
    for (uint i = n; i; i--)
        out[i + 400] = out[i + 399] ^ out[i];
}

kernel void bytes_of_one_word(global uint *out, global const uint *in)
{
    global uchar *bytes = (global uchar *)out;
    uint id = get_global_id(0);
    for (uint i = 0; i <= in[id] % 3; i++)
        bytes[id] = bytes[id] * 3 + bytes[1000 + id]++;
}

// {"global": 96, "local": 48}
kernel void global_memory_across_barriers(global uint *out, global const uint *in)
{
    global uint *own = out + get_group_id(0) * 48;
    uint lid = get_local_id(0);
    for (uint i = 0; i < in[0] % 4 + 3; i++) {
        uint next = own[(lid + 17) % 48] + own[i];
        barrier(CLK_GLOBAL_MEM_FENCE);
        own[lid] = next;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

/* The group that finishes last adds up what the others have left. */
// {"global": 640, "local": 16, "args": {"out": "zeros:64"}}
kernel void last_group_sums(volatile global uint *out, global const uint *in)
{
    if (get_local_id(0))
        return;
    out[2 + get_group_id(0)] = in[get_group_id(0)];
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(out) + 1 < get_num_groups(0))
        return;
    uint sum = 0;
    for (uint i = 0; i < get_num_groups(0); i++)
        sum += out[2 + i];
    out[1] = sum;
}

// {"global": 70, "args": {"out": "zeros:4"}}
kernel void lock_taken_in_a_loop(volatile global uint *out, global const uint *in)
{
    for (uint tries = 0, done = 0; !done; tries++) {
        if (atomic_cmpxchg(out, 0, 1) == 0) {
            out[1] += in[get_global_id(0)];
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            atomic_xchg(out, 0);
            done = 1;
        }
    }
}

// {"global": 200, "args": {"out": "zeros:4"}}
kernel void float_added_by_exchange(volatile global uint *out, global const uint *in)
{
    float term = in[get_global_id(0)] % 100;
    uint seen;
    do
        seen = *out;
    while (atomic_cmpxchg(out, seen, as_uint(as_float(seen) + term)) != seen);
}

/* One item of each group takes the lock, and several groups share a QPU. */
// {"global": 120, "local": 4, "args": {"out": "zeros:4"}}
kernel void lock_for_each_group(volatile global uint *out, global const uint *in)
{
    local uint parts[4];
    parts[get_local_id(0)] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        while (atomic_xchg(out, 1))
            ;
        out[1] += parts[0] ^ parts[3];
        atomic_xchg(out, 0);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (parts[3 - get_local_id(0)] & 1)
        atomic_inc(out + 2);
}

// {"global": 40, "args": {"out": "zeros:64"}}
kernel void locks_inside_a_loop(volatile global uint *out, global const uint *in)
{
    uint id = get_global_id(0), sum = 0;
    for (uint i = 0; i < in[id] % 4; i++) {
        volatile global uint *entry = out + in[id + i] % 5 * 2;
        while (atomic_cmpxchg(entry, 0, 1))
            ;
        uint term = in[id + 2 * i];
        for (uint j = term % 3; j; j--)
            entry[1] += term * j;
        if (term & 16) {
            *entry = 0;
            break;
        }
        sum = sum * 5 + term;
        atomic_xchg(entry, 0);
    }
    out[10 + id] = sum;
}

// {"global": 100, "args": {"out": "zeros:4"}}
kernel void ticket_lock(volatile global uint *out, global const uint *in)
{
    uint ticket = atomic_inc(out);
    while (out[1] != ticket)
        ;
    out[2] = out[2] * 3 + ticket;
    out[3] += in[get_global_id(0)];
    atomic_inc(out + 1);
}

// {"global": 100, "args": {"out": "zeros:4"}}
kernel void ticket_lock_read_by_an_atomic(volatile global uint *out, global const uint *in)
{
    uint ticket = atomic_inc(out);
    while (atomic_add(out + 1, 0) < ticket)
        ;
    out[2] = out[2] * 3 + ticket;
    atomic_xchg(out + 1, ticket + 1);
}

/* With all QPUs waiting, they must not keep the mutex from the one that holds the lock. */
// {"global": 770, "args": {"out": "zeros:4"}}
kernel void lock_tested_before_it_is_taken(volatile global uint *out, global const uint *in)
{
    do {
        while (*out)
            ;
    } while (atomic_xchg(out, 1));
    out[1] += in[get_global_id(0)];
    atomic_xchg(out, 0);
}

// {"global": 1024}
kernel void step_of_a_sort(global int *out, global const int *in)
{
    uint id = get_global_id(0), other = id ^ 1 << (in[0] & 3) + 2;
    if (other > id) {
        int own = out[id], partner = out[other];
        if (id & 64 ? own < partner : own > partner) {
            out[id] = partner;
            out[other] = own;
        }
    }
}
