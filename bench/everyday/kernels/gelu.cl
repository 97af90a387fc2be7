kernel void gelu(global float4 *x)
{
    float4 v = x[get_global_id(0)];
    x[get_global_id(0)] = 0.5f * v * (1 + tanh(0.7978846f * (v + 0.044715f * v * v * v)));
}
