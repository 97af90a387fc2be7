kernel void heat(global const float *now, global float *next, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1), at = y * width + x;
    if (x > 0 && y > 0 && x < width - 1 && y < height - 1)
        next[at] = 0.25f * (now[at - 1] + now[at + 1] + now[at - width] + now[at + width]);
    else
        next[at] = now[at];
}
