"""The built-ins that work across a vector or a group. piglit covers loads, stores, shuffles and old atomics."""

import unittest

import numpy as np

from evaluate import EDGES, Result, evaluate, first_difference, flushed, integer_samples, launch
from opencl import Local


class Geometric(unittest.TestCase):
    rng = np.random.default_rng(1)

    def test_products(self):
        for width in (2, 3, 4):
            x, y = self.rng.integers(-99, 99, (2, 200, width)).astype(np.float32)
            np.testing.assert_array_equal(evaluate([Result("dot(x, y)")], [x, y])[0], (x * y).sum(1))
            if width > 2:
                got, = evaluate([Result("cross(x, y)", width=width)], [x, y])
                np.testing.assert_array_equal(got, np.pad(np.cross(x[:, :3], y[:, :3]), ((0, 0), (0, width - 3))))

    def test_lengths_at_any_scale(self):
        for width in (1, 2, 3, 4):
            for prefix, exponent, tolerance in (("", 100, 6e-7), ("fast_", 40, 5e-4)):
                scale = 2.0**self.rng.integers(-exponent, exponent, (300, 1))
                x, y = (self.rng.uniform(-1, 1, (2, 300, width)) * scale).astype(np.float32)
                results = [Result(f"{prefix}length(x)"), Result(f"{prefix}distance(x, y)"),
                           Result(f"{prefix}normalize(x)", width=width)]
                length, distance, unit = evaluate(results, [x.squeeze(), y.squeeze()])
                x = x.astype(np.float64)
                np.testing.assert_allclose(length, np.linalg.norm(x, axis=1), rtol=tolerance)
                np.testing.assert_allclose(distance, np.linalg.norm(x - y, axis=1), rtol=tolerance, atol=2.0**-126)
                np.testing.assert_allclose(unit, (x / np.linalg.norm(x, axis=1)[:, None]).squeeze(), rtol=tolerance)

    def test_special_vectors(self):
        inf, nan = np.inf, np.nan
        x = np.float32([[0, 0, 0, 0], [3, -inf, 0, 1], [inf, inf, -inf, inf], [nan, 1, inf, 0], [0, 3, 4, 0]])
        length, unit = evaluate([Result("length(x)"), Result("normalize(x)", width=4)], [x])
        np.testing.assert_array_equal(length, [0, inf, inf, nan, 5])
        wanted = [[0, 0, 0, 0], [0, -1, 0, 0], [0.5, 0.5, -0.5, 0.5], [nan] * 4, [0, 0.6, 0.8, 0]]
        np.testing.assert_allclose(unit, wanted, rtol=4e-7)

    def test_blends(self):
        x, y, z = self.rng.random((3, 300), np.float32)
        mixed, smooth = evaluate([Result("mix(x, y, z)"), Result("smoothstep(x, x + 0.5f, z)")], [x, y, z])
        t = np.clip((z - x) * 2, 0, 1)
        np.testing.assert_allclose(mixed, x + (y - x) * z, atol=3e-7)
        np.testing.assert_allclose(smooth, t * t * (3 - 2 * t), atol=1e-6)


class Relational(unittest.TestCase):
    rng = np.random.default_rng(2)

    def test_truth_is_one_or_all_ones(self):
        for width in (1, 3):
            x, y = (flushed(self.rng.choice(EDGES, (1000, width))).squeeze() for _ in "xy")
            unordered = np.isnan(x) | np.isnan(y)
            wanted = {"isequal(x, y)": x == y, "isnotequal(x, y)": x != y, "isgreater(x, y)": x > y,
                      "isgreaterequal(x, y)": x >= y, "isless(x, y)": x < y, "islessequal(x, y)": x <= y,
                      "islessgreater(x, y)": (x < y) | (x > y), "isordered(x, y)": ~unordered,
                      "isunordered(x, y)": unordered, "isfinite(x)": np.isfinite(x), "isinf(x)": np.isinf(x),
                      "isnan(x)": np.isnan(x), "isnormal(x)": np.isfinite(x) & (x != 0), "signbit(x)": np.signbit(x)}
            results = evaluate([Result(call, "int", width) for call in wanted], [x, y])
            for (call, truth), got in zip(wanted.items(), results):
                self.assertIsNone(first_difference(got, truth * (1 if width == 1 else -1), [x, y]), call)

    def test_lanes_count_by_their_top_bit(self):
        for scalar, width in (("char", 16), ("short", 3), ("int", 4), ("long", 2)):
            x, y, z = (integer_samples(scalar, self.rng, 200 * width).reshape(-1, width) for _ in "xyz")
            z[:20], z[20:40] = -1, 1
            unsigned = f"as_u{scalar}{width}(z)"
            results = [Result("any(z)", "int"), Result("all(z)", "int"), Result("select(x, y, z)", scalar, width),
                       Result(f"select(x, y, {unsigned})", scalar, width)]
            chosen = np.where(z < 0, y, x)
            for got, wanted in zip(evaluate(results, [x, y, z]), [(z < 0).any(1), (z < 0).all(1), chosen, chosen]):
                np.testing.assert_array_equal(got, wanted)


class Groups(unittest.TestCase):
    def test_asynchronous_copies(self):
        source = """kernel void k(global const TYPE *in, global TYPE *out, local TYPE *tile) {
            size_t first = get_group_id(0) * 100;
            prefetch(in + first, 100);
            event_t loaded = async_work_group_copy(tile, in + first, 13, 0);
            loaded = async_work_group_strided_copy(tile + 13, in + first + 13, 37, 2, loaded);
            wait_group_events(1, &loaded);
            event_t stored[] = {async_work_group_copy(out + first, tile + 25, 25, 0),
                                async_work_group_strided_copy(out + first + 25, tile, 25, 3, 0)};
            wait_group_events(2, stored);
        }"""
        for name, dtype, lanes, group in (("uchar", "u1", 1, 7), ("float", "f4", 1, 64), ("short3", "i2", 4, 16)):
            given = np.random.default_rng(3).integers(1, 100, (5, 100, lanes)).astype(dtype)
            got, wanted = np.zeros_like(given), np.zeros_like(given)
            launch(source, [given, got, Local(given[0, :50].nbytes)], 5 * group, group, f"-DTYPE={name}")
            tile = np.concatenate([given[:, :13], given[:, 13:87:2]], axis=1)
            wanted[:, :25], wanted[:, 25::3] = tile[:, 25:], tile[:, :25]
            np.testing.assert_array_equal(got[..., :3], wanted[..., :3], name)

    def test_version_3_atomics(self):
        source = """
        #define RELAXED memory_order_relaxed, memory_scope_work_group
        kernel void k(global int *out) {
            local atomic_int sum, lowest;
            local atomic_uint winner, winners, firsts;
            local atomic_flag flag;
            int id = get_local_linear_id();
            if (id == 0) {
                atomic_init(&sum, 5), atomic_init(&winner, 0), atomic_init(&winners, 0), atomic_init(&firsts, 0);
                atomic_store_explicit(&lowest, 99, RELAXED);
                atomic_flag_clear_explicit(&flag, RELAXED);
            }
            work_group_barrier(CLK_LOCAL_MEM_FENCE);
            atomic_fetch_add_explicit(&sum, id, RELAXED);
            atomic_fetch_min_explicit(&lowest, 3 - id, RELAXED);
            uint seen = 0;
            bool won = atomic_compare_exchange_strong_explicit(&winner, &seen, 7, memory_order_relaxed, RELAXED);
            atomic_fetch_add_explicit(&winners, won ? 100 : seen, RELAXED);
            atomic_fetch_add_explicit(&firsts, !atomic_flag_test_and_set_explicit(&flag, RELAXED), RELAXED);
            work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
            int4 totals = {atomic_load_explicit(&sum, RELAXED), atomic_load_explicit(&lowest, RELAXED),
                           atomic_load_explicit(&winners, RELAXED), atomic_load_explicit(&firsts, RELAXED)};
            vstore4(totals, get_global_linear_id(), out);
        }"""
        got = np.zeros((40, 4), np.int32)
        launch(source, [got], 40, 20, "-cl-std=CL3.0")
        self.assertEqual(got.tolist(), [[5 + sum(range(20)), 3 - 19, 100 + 19 * 7, 1]] * 40)
