kernel void rank_sort(global const int *in, global int *out, int n)
{
    int i = get_global_id(0), mine = in[i], rank = 0;
    for (int j = 0; j < n; j++)
        rank += in[j] < mine || (in[j] == mine && j < i);
    out[rank] = mine;
}
