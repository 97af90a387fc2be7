kernel void crc32(global const uchar *data, constant uint *table, global uint *out, int length)
{
    size_t id = get_global_id(0);
    uint crc = ~0u;
    for (int i = 0; i < length; i++)
        crc = table[(crc ^ data[id * length + i]) & 255] ^ crc >> 8;
    out[id] = ~crc;
}
