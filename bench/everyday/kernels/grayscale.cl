kernel void grayscale(global const uchar *rgb, global uchar *gray, int n)
{
    int i = get_global_id(0);
    if (i < n)
        gray[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}
