/* Data that is packed, unaligned, reinterpreted or large. */

typedef union {
    ulong whole;
    uchar8 bytes;
    short halves[4];
} Overlay;

Overlay turned(Overlay o, uint n)
{
    o.halves[n % 4] ^= o.bytes.s5;
    o.bytes = o.bytes.s12345670;
    return o;
}

kernel void union_by_value(global uint *out, global const uint *in)
{
    uint id = get_global_id(0);
    Overlay o = {upsample(in[id], in[id + 1])};
    for (uint i = 0; i < in[id] % 5; i++)
        o = turned(o, in[id + i]);
    ((global Overlay *)out)[id] = o;
}

typedef struct __attribute__((packed)) {
    uchar tag;
    ulong key;
    ushort parts[16];
} Record;

kernel void packed_records(global uint *out, global const uint *in)
{
    uint id = get_global_id(0);
    Record r = ((global const Record *)in)[in[id] % 100];
    r.parts[r.tag % 16] += r.key >> 37;
    ((global Record *)out)[id] = r;
    ((global Record *)out)[id].key += ((global Record *)out)[id].parts[3];
}

// {"global": 97, "args": {"in": "random:97"}}
kernel void unaligned_to_the_last_byte(global uint *out, global const uint *in)
{
    uint id = get_global_id(0);
    global const uchar *end = (global const uchar *)(in + 97);
    vstore16(vload16(0, end - 16 - id), 0, (global uchar *)out + 19 * id);
    vstore3(vload3(0, end - 3 - id), 0, (global uchar *)out + 19 * id + 16);
}

kernel void three_element_vectors(global uint *out, global const uint *in)
{
    uint id = get_global_id(0);
    ushort3 v = ((global const ushort3 *)in)[id].zxy + vload3(id, (global const ushort *)in);
    vstore3(v, id, (global ushort *)out);
    vstore3(convert_long3(v) << 33, id, (global long *)out + 100);
}

// {"global": 40}
kernel void large_private_array(global uint *out, global const uint *in)
{
    uint id = get_global_id(0), sum = 0;
    ushort counts[700] = {0};
    for (uint i = 0; i < 30; i++)
        counts[in[id + i] % 700] += i;
    for (uint i = 0; i < 30; i++)
        sum = sum * 3 + counts[in[id + 2 * i] % 700];
    out[id] = sum;
}

// {"global": 512, "local": 256}
kernel void all_of_local_memory(global uint *out, global const uint *in)
{
    local uint words[8192];
    uint lid = get_local_id(0);
    for (uint i = lid; i < 8192; i += 256)
        words[i] = in[i] + get_group_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint first = words[in[lid] % 8192];
    barrier(CLK_LOCAL_MEM_FENCE);
    words[8191 - lid] = first;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = words[7936 + lid] ^ words[lid];
}

// {"global": [10, 9], "local": [5, 3]}
kernel void copies_for_a_group(global uint *out, global const uint *in)
{
    local uchar bytes[37];
    uint group = get_group_id(1) * 2 + get_group_id(0), lid = get_local_id(1) * 5 + get_local_id(0);
    event_t done = async_work_group_strided_copy(bytes, (global const uchar *)in + group, 37, 3, 0);
    wait_group_events(1, &done);
    bytes[lid] += bytes[lid + 20];
    barrier(CLK_LOCAL_MEM_FENCE);
    done = async_work_group_copy((global uchar *)out + 41 * group, bytes, 37, 0);
    wait_group_events(1, &done);
}

// {"global": 1000}
kernel void records_of_three_words(global uint *out, global const uint *in)
{
    size_t i = get_global_id(0);
    vstore3(vload3(i, in).zxy + (uint3)(1, 2, 3), i, out);
}

// {"global": 1000}
kernel void stores_back_where_the_test_fails(global int *out, global const int *in)
{
    size_t i = 2 * get_global_id(0) + 1;
    int first = out[i], second = out[i + 1];
    if (first > second) {
        out[i] = second;
        out[i + 1] = first ^ in[0];
    }
}

// {"global": [40, 32], "local": [8, 8]}
kernel void rows_of_eight(global uint *out, global const uint *in)
{
    local uint tile[8][9];
    int x = get_global_id(0), y = get_global_id(1), pitch = 50 + (in[0] & 1);
    tile[get_local_id(1)][get_local_id(0)] = in[y * 40 + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x < 37 && y < 30)
        out[y * pitch + x] = tile[get_local_id(0)][get_local_id(1)];
    out[8000 - y * pitch + x] = x;
}
