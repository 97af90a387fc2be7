kernel void scale4(global const float4 *in, global float4 *out, float factor)
{
    out[get_global_id(0)] = in[get_global_id(0)] * factor;
}
