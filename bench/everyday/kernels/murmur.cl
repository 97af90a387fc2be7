kernel void murmur(global uint *keys)
{
    uint h = keys[get_global_id(0)];
    h = (h ^ h >> 16) * 0x85ebca6b;
    h = (h ^ h >> 13) * 0xc2b2ae35;
    keys[get_global_id(0)] = h ^ h >> 16;
}
