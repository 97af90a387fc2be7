kernel void tile_transpose(global const float *in, global float *out, int side)
{
    local float tile[8][9];
    int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 8, top = get_group_id(1) * 8;
    tile[y][x] = in[(top + y) * side + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(left + y) * side + top + x] = tile[x][y];
}
