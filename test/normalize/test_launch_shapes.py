"""Whichever variant a launch picks, and however often it is suspended, the results are NumPy's."""

import json
import os
from unittest import mock

import numpy as np

from common import SCRATCH, TestCase
from opencl import Device, Local

i32 = np.int32

SOURCE = b"""
#define FLAT_ID (get_global_id(0) + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2)))

kernel void plane(global int *out) { out[get_global_id(0) * get_global_size(1) + get_global_id(1)] += 1; }

kernel void ids(global int *out)
{
    for (int d = 0; d < 3; d++)
        out[FLAT_ID * 3 + d] = get_group_id(d) * 1000 + get_local_id(d);
}

kernel void scan(global int *x, local int *sums)
{
    int i = get_local_id(0);
    sums[i] = x[get_global_id(0)];
    for (int distance = 1; distance < get_local_size(0); distance *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int earlier = i >= distance ? sums[i - distance] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[i] += earlier;
    }
    x[get_global_id(0)] = sums[i];
}

kernel void sort(global int *x, local int *keys)
{
    int i = get_local_id(0), size = get_local_size(0);
    keys[i] = x[get_global_id(0)];
    for (int run = 2; run <= size; run *= 2)
        for (int distance = run / 2; distance > 0; distance /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int other = i ^ distance;
            if (other > i && (keys[i] > keys[other]) == !(i & run)) {
                int mine = keys[i];
                keys[i] = keys[other];
                keys[other] = mine;
            }
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = keys[i];
}

/* Half of the items rewrite their element in each phase, so the rest must be carried to each fresh block. */
kernel void stir(global int *x, local int *cells, int phases)
{
    int i = get_local_id(0), size = get_local_size(0);
    cells[i] = x[get_global_id(0)];
    for (int phase = 0; phase < phases; phase++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int other = cells[(i * 7 + phase) % size];
        barrier(CLK_LOCAL_MEM_FENCE);
        if ((i ^ phase) & 1)
            cells[i] += other;
    }
    x[get_global_id(0)] = cells[i];
}

kernel void leave_early(global int *x, local int *cells, int n)
{
    int i = get_local_id(0);
    if (get_global_id(0) >= n)
        return;
    cells[i] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = cells[i / 2];
}

kernel void rows(global const int *in, global int *out, int length)
{
    int sum = 0, row = get_global_id(0);
    for (int i = 0; i < length; i++)
        out[row * length + i] = sum += in[row * length + i];
    for (int i = 0; i < length; i++)
        out[row * length + i] ^= sum;
}

kernel void filter(global const int *in, global int *out, int taps)
{
    int sum = 0;
    for (int k = 0; k < taps; k++)
        sum += in[get_global_id(0) + k] ^ k;
    out[get_global_id(0)] = sum;
}

kernel void hash(global const uchar *bytes, global const short *halves, global uint *out, int length)
{
    uint id = get_global_id(0), sum = 0;
    for (int i = 0; i < length; i++)
        sum = sum * 3 + bytes[id * length + i];
    for (int i = 0; i < length; i++)
        sum = sum * 3 + halves[id * length + i];
    out[get_global_size(0) - 1 - id] = sum;
}

kernel void recur(global int *x, int length)
{
    for (int i = 1; i < length; i++)
        x[get_global_id(0) * length + i] += x[get_global_id(0) * length + i - 1];
}

kernel void records(global uint8 *wide, global uint2 *pairs, global uchar *triples, global short *halves)
{
    uint id = get_global_id(0);
    wide[id] = 8 * id + (uint8)(0, 1, 2, 3, 4, 5, 6, 7);
    pairs[id] = 2 * id + (uint2)(0, 1);
    vstore3((uchar3)(3 * id, 3 * id + 1, 3 * id + 2), id, triples);
    halves[id] = id;
}
"""

GROUPS = (1, 5, 8, 16, 17, 48, 64, 100, 192, 256)


class LaunchShapes(TestCase):
    flags = ""

    @classmethod
    def setUpClass(cls):
        cls.device = Device()

    def launch(self, name, args, grid, group=None):
        stats = self.write("stats", "")
        cache = str(SCRATCH / type(self).__name__)
        with mock.patch.dict(os.environ, VC4RT_STATS=str(stats), VC4CC_FLAGS=self.flags, VC4RT_CACHE=cache):
            self.device.launch(self.device.build(SOURCE, name, ""), args, grid, group)
        return [json.loads(line) for line in stats.read_text().splitlines()]

    def numbers(self, *shape):
        return np.random.default_rng(shape).integers(0, 1000, shape, dtype=i32)

    def test_each_item_runs_once(self):
        for grid in (1, 1), (3, 500), (500, 3), (17, 33), (64, 64):
            out = np.zeros(grid, i32)
            self.launch("plane", [out], grid)
            np.testing.assert_array_equal(out, 1, str(grid))

    def test_ids(self):
        for grid, group in ((6, 4, 10), (3, 2, 5)), ((64, 2, 1), (32, 1, 1)), ((1, 1, 700), (1, 1, 7)):
            out = np.zeros((*grid[::-1], 3), i32)
            self.launch("ids", [out], grid, group)
            ids = np.stack(np.indices(grid[::-1])[::-1], -1)
            np.testing.assert_array_equal(out, ids // group * 1000 + ids % group)

    def test_contiguous_local_memory(self):
        # The larger array no longer fits in registers, and the largest not in the VPM.
        for size in GROUPS:
            for words in size, 300, 2000:
                x = self.numbers(27, size)
                want = x.cumsum(1)
                self.launch("scan", [x, Local(4 * words)], (x.size,), (size,))
                np.testing.assert_array_equal(x, want, f"{size} items, {words} words")

    def test_exchanges_in_local_memory(self):
        for size in 2, 16, 32, 64, 256:
            x = self.numbers(14, size)
            want = np.sort(x)
            self.launch("sort", [x, Local(4 * size)], (x.size,), (size,))
            np.testing.assert_array_equal(x, want, str(size))

    def test_local_memory_outlasts_its_blocks(self):
        for size, words, phases in (8, 8, 9), (100, 100, 9), (64, 8192, 80):
            x = self.numbers(3, size)
            want, at = x.copy(), np.arange(size)
            for phase in range(phases):
                want += want[:, (at * 7 + phase) % size] * ((at ^ phase) & 1).astype(i32)
            self.launch("stir", [x, Local(4 * words), i32(phases)], (x.size,), (size,))
            np.testing.assert_array_equal(x, want, str(size))

    def test_items_may_return_before_a_barrier(self):
        for size in 8, 64, 256:
            x = self.numbers(5, size)
            n = 3 * size + 5
            want = np.where(np.arange(x.size).reshape(x.shape) < n, x[:, np.arange(size) // 2], x)
            self.launch("leave_early", [x, Local(4 * size), i32(n)], (x.size,), (size,))
            np.testing.assert_array_equal(x, want, str(size))

    def test_a_row_for_each_item(self):
        for length in 1, 3, 4, 16, 37:
            for in_place in False, True:
                x = self.numbers(203, length)
                out, want = x if in_place else np.zeros_like(x), x.cumsum(1) ^ x.sum(1, keepdims=True)
                self.launch("rows", [x, out, i32(length)], (len(x),))
                np.testing.assert_array_equal(out, want, f"{length}, {in_place}")

    def test_a_row_of_bytes_or_halves_stored_in_reverse(self):
        for length in 3, 4, 77:
            data, out = self.numbers(203, length), np.zeros(203, np.uint32)
            columns = np.hstack([data.astype(np.uint8), 500 - data])
            self.launch("hash", [data.astype(np.uint8), (500 - data).astype(np.int16), out, i32(length)], (203,))
            want = np.zeros(203, np.uint32)
            for column in columns.T:
                want = want * 3 + column.astype(np.uint32)
            np.testing.assert_array_equal(out, want[::-1], str(length))

    def test_each_iteration_reads_the_last_one_s_store(self):
        for length in 1, 2, 19:
            x = self.numbers(50, length)
            want = x.cumsum(1)
            self.launch("recur", [x, i32(length)], (50,))
            np.testing.assert_array_equal(x, want, str(length))

    def test_a_sliding_window(self):
        for count, taps in (3001, 1), (3072, 37):
            x, out = self.numbers(count + taps - 1), np.zeros(count, i32)
            self.launch("filter", [x, out, i32(taps)], (count,))
            np.testing.assert_array_equal(out, sum(x[k:k + count] ^ k for k in range(taps)))

    def test_records(self):
        for count in 7, 16, 3001:
            sizes = (8, np.uint32), (2, np.uint32), (3, np.uint8), (1, np.int16)
            buffers = [np.zeros(count * length + 1, kind) for length, kind in sizes]
            self.launch("records", buffers, (count,))
            for buffer in buffers:
                np.testing.assert_array_equal(buffer, [*np.arange(buffer.size - 1).astype(buffer.dtype), 0])


class SuspendedAfterEachRound(LaunchShapes):
    flags = "--budget 1"

    def test_it_takes_many_launches(self):
        [stats] = self.launch("plane", [np.zeros((64, 64), i32)], (64, 64))
        self.assertGreater(stats["cycles"], 4 * 25000)
