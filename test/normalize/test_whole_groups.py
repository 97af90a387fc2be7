"""Kernels of the usual shapes get a variant that keeps a group on one QPU, and it gives NumPy's results."""

import numpy as np

from common import TestCase

SOURCE = """
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

kernel void product(global const int *in, global int *out, int n)
{
    local int left[16][16], right[16][16];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1), sum = 0;
    for (int k = 0; k < n; k += 16) {
        left[y][x] = row < n && k + x < n ? in[row * n + k + x] : 0;
        right[y][x] = column < n && k + y < n ? in[(k + y) * n + column] : 0;
        SYNC;
        for (int i = 0; i < 16; i++)
            sum += mul24(left[y][i], right[i][x]);
        SYNC;
    }
    if (row < n && column < n)
        out[row * n + column] = sum;
}

kernel void scan(global const int *in, global int *out, local int *tree)
{
    int i = get_local_id(0), n = 2 * get_local_size(0), first = 2 * get_global_id(0);
    tree[2 * i] = in[first];
    tree[2 * i + 1] = in[first + 1];
    for (int d = 1; d < n; d *= 2) {
        SYNC;
        if (2 * d * (i + 1) <= n)
            tree[2 * d * (i + 1) - 1] += tree[2 * d * (i + 1) - d - 1];
    }
    for (int d = n / 4; d; d /= 2) {
        SYNC;
        if (2 * d * (i + 1) + d <= n)
            tree[2 * d * (i + 1) + d - 1] += tree[2 * d * (i + 1) - 1];
    }
    SYNC;
    out[first] = tree[2 * i];
    out[first + 1] = tree[2 * i + 1];
}

/* The last steps have no barriers, as in code written for GPUs that run 32 items in lockstep. */
kernel void total(global const int *in, global int *out, int n)
{
    volatile local int parts[256];
    int i = get_local_id(0), sum = 0;
    for (int k = get_global_id(0); k < n; k += get_global_size(0))
        sum += in[k];
    parts[i] = sum;
    for (int d = get_local_size(0) / 2; d >= 32; d /= 2) {
        SYNC;
        if (i < d)
            parts[i] += parts[i + d];
    }
    SYNC;
    for (int d = 16; d && i < 32; d /= 2)
        parts[i] += parts[i + d];
    if (!i)
        out[get_group_id(0)] = parts[0];
}

kernel void sort(global const int *in, global int *out, local int *keys)
{
    int i = get_local_id(0), size = get_local_size(0);
    keys[i] = in[get_global_id(0)];
    for (int phase = 0; phase < size; phase++) {
        SYNC;
        if (i % 2 == phase % 2 && i + 1 < size && keys[i] > keys[i + 1]) {
            int larger = keys[i];
            keys[i] = keys[i + 1];
            keys[i + 1] = larger;
        }
    }
    SYNC;
    out[get_global_id(0)] = keys[i];
}

kernel void churn(global const int *in, global int *out, int steps)
{
    local int states[256];
    uint state = in[get_global_id(0)];
    for (int i = 0; i < steps; i++)
        state ^= state >> 1;
    states[get_local_id(0)] = state;
    SYNC;
    out[get_global_id(0)] = states[255 - get_local_id(0)];
}

kernel void compact(global const int *in, global int *out)
{
    local int count;
    int row = get_global_id(1) * get_global_size(0), value = in[row + get_global_id(0)];
    if (!get_local_id(0))
        count = 0;
    SYNC;
    if (value & 1)
        out[row + atomic_inc(&count)] = value;
}

kernel void columns(global const int *in, global int *out, local int *parts, int height, int items)
{
    local int bias;
    int i = get_local_id(0), column = get_global_id(1), width = get_global_size(1), sum = 0;
    for (int row = i; row < height; row += items)
        sum += in[row * width + column];
    parts[i] = sum;
    if (i == 1)
        bias = column;
    SYNC;
    if (!i) {
        for (int k = 1; k < items; k++)
            sum += parts[k];
        out[column] = sum + bias;
    }
}
"""


class WholeGroups(TestCase):
    def launch(self, kernel, grid, group, data, want, mapping, *arguments):
        self.write("k.cl", SOURCE)
        np.save(self.folder / "in.npy", data.astype(np.int32))
        profile = self.vc4cc("run", "k.cl", "--kernel", kernel, "--global", grid, "--local", group, "in=in.npy",
                             f"out=zeros:{want.size}", *arguments, "--save", "out=out.npy", "--profile").stdout
        np.testing.assert_array_equal(np.load(self.folder / "out.npy").ravel(), want.ravel())
        self.assertIn(mapping, profile)

    def numbers(self, *shape):
        return np.random.default_rng(1).integers(0, 1000, shape)

    def test_tiles_with_ragged_edges(self):
        matrix = self.numbers(70, 70)
        self.launch("product", "80,80", "16,16", matrix, matrix @ matrix, "a group on each QPU", "n=70")

    def test_tree_in_a_local_argument(self):
        for size in 64, 128, 256:
            rows = self.numbers(13, 2 * size)
            self.launch("scan", str(13 * size), str(size), rows, rows.cumsum(1), "a group on each QPU",
                        f"tree=local:{2 * size}")

    def test_long_loop_then_lockstep(self):
        data = self.numbers(3, 24, 256)
        data.ravel()[-100:] = 0
        self.launch("total", str(24 * 256), "256", data, data.sum((0, 2)), "a group on each QPU",
                    f"n={data.size - 100}")

    def test_neighbours_that_take_turns(self):
        rows = self.numbers(24, 64)
        self.launch("sort", str(rows.size), "64", rows, np.sort(rows), "a group on each QPU", "keys=local:64")

    def test_an_open_ended_loop_stays_with_a_team_that_would_end_in_time(self):
        rows = self.numbers(24, 256)
        self.launch("churn", str(rows.size), "256", rows, (rows ^ rows >> 2)[:, ::-1], "groups across QPUs", "steps=2")

    def test_local_atomics_take_turns_in_order(self):
        rows = self.numbers(24, 128)
        want = np.array([np.pad(row[row % 2 == 1], (0, np.sum(row % 2 == 0))) for row in rows])
        self.launch("compact", "128,24", "128,1", rows, want, "a group on each QPU")

    def test_a_group_in_each_lane(self):
        table = self.numbers(21, 381)
        for size in 4, 8:
            self.launch("columns", f"{size},381", f"{size},1", table, table.sum(0) + np.arange(381),
                        "a group in each lane", f"parts=local:{size}", "height=21", f"items={size}")
