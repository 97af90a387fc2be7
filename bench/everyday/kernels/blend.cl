kernel void blend(global const uchar4 *top, global uchar4 *bottom)
{
    size_t i = get_global_id(0);
    uint4 over = convert_uint4(top[i]), under = convert_uint4(bottom[i]);
    bottom[i] = convert_uchar4((over * over.w + under * (255 - over.w)) / 255);
}
