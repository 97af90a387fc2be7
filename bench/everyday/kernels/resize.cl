kernel void resize(global const float *in, global float *out, int side, float scale)
{
    int x = get_global_id(0), y = get_global_id(1);
    float fx = x * scale, fy = y * scale;
    int left = (int)fx, top = (int)fy;
    global const float *p = in + top * side + left;
    float upper = mix(p[0], p[1], fx - left), lower = mix(p[side], p[side + 1], fx - left);
    out[y * get_global_size(0) + x] = mix(upper, lower, fy - top);
}
