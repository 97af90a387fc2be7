/* Sorts a private window by insertion, so its indices differ from item to item. */
kernel void median(global const uchar *in, global uchar *out, int width)
{
    int x = get_global_id(0), y = get_global_id(1);
    uchar window[9];
    for (int i = 0; i < 9; i++) {
        uchar v = in[(y + i / 3) * (width + 2) + x + i % 3];
        int at = i;
        for (; at > 0 && window[at - 1] > v; at--)
            window[at] = window[at - 1];
        window[at] = v;
    }
    out[y * width + x] = window[4];
}
