/* Three bytes out for each work-item. */
kernel void tint(global const uchar *gray, global uchar *rgb)
{
    int i = get_global_id(0), v = gray[i];
    rgb[3 * i] = min(v + 40, 255);
    rgb[3 * i + 1] = v;
    rgb[3 * i + 2] = max(v - 40, 0);
}
