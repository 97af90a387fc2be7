"""Every conversion, in every rounding mode, against exact arithmetic."""

import math
import unittest

import gmpy2 as mp
import numpy as np

from evaluate import (DTYPES, EDGES, INTEGERS, Result, evaluate, first_difference, float_samples, flushed,
                      integer_samples, launch)

TO_WHOLE = {"": math.trunc, "_rtz": math.trunc, "_rte": round, "_rtp": math.ceil, "_rtn": math.floor}
MODES = {"_rtz": mp.RoundToZero, "_rte": mp.RoundToNearest, "_rtp": mp.RoundUp, "_rtn": mp.RoundDown}


def saturated(value, scalar):
    info = np.iinfo(DTYPES[scalar])
    return max(info.min, min(value, info.max))


def rounded(values, bits, mode):
    """Each value in the IEEE format of so many bits."""
    context = mp.ieee(bits)
    context.round = mode
    return [float(context.plus(mp.mpfr(value, 64))) for value in values.tolist()]


class Conversions(unittest.TestCase):
    rng = np.random.default_rng(1)

    def check(self, wanted, x):
        for (result, values), got in zip(wanted.items(), evaluate(list(wanted), [x])):
            with self.subTest(result.expression, source=x.dtype.name):
                self.assertIsNone(first_difference(got, values, [x]))

    def test_from_integers(self):
        for source in INTEGERS:
            x = integer_samples(source, self.rng, 1000)
            wanted = {Result(f"convert_float{suffix}(x)"): rounded(x, 32, mode) for suffix, mode in MODES.items()}
            wanted[Result("convert_float(x)")] = wanted[Result("(float)x")] = rounded(x, 32, mp.RoundToZero)
            for target, suffix in zip(INTEGERS, list(TO_WHOLE) * 2):
                wanted[Result(f"convert_{target}{suffix}(x)", target)] = x.astype(DTYPES[target])
                wanted[Result(f"convert_{target}_sat{suffix}(x)", target)] = [saturated(n, target) for n in x.tolist()]
            self.check(wanted, x)

    def test_from_float(self):
        limits = [sign * 2.0**bits + step for sign in (1, -1) for bits in (7, 8, 15, 16, 31, 32, 63, 64)
                  for step in (-1, -0.5, 0, 0.5, -2.0**(bits - 24), 2.0**(bits - 23))]
        x = np.concatenate([EDGES, np.array(limits, np.float32), float_samples(self.rng, 1000),
                            integer_samples("long", self.rng, 500).astype(np.float32)])
        x = flushed(x)
        bounded = np.nan_to_num(x).tolist()
        whole = {suffix: list(map(to_whole, bounded)) for suffix, to_whole in TO_WHOLE.items()}
        for target in INTEGERS:
            self.check({Result(f"convert_{target}_sat{suffix}(x)", target): [saturated(n, target) for n in values]
                        for suffix, values in whole.items()}, x)

            fits = np.isfinite(x) & [all(saturated(n, target) == n for n in row) for row in zip(*whole.values())]
            wanted = {Result(f"convert_{target}{suffix}(x)", target): [n for n, kept in zip(values, fits) if kept]
                      for suffix, values in whole.items()}
            wanted[Result(f"({target})x", target)] = wanted[Result(f"convert_{target}(x)", target)]
            self.check(wanted, x[fits])

    def test_every_half_loads(self):
        halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
        got = np.zeros(2**16, np.float32)
        launch("kernel void k(global const half *in, global float *out)"
               "{ out[get_global_id(0)] = vload_half(get_global_id(0), in); }", [halves, got], 2**16)
        self.assertIsNone(first_difference(got, halves, [halves]))

    def test_half_stores_round(self):
        halves = self.rng.integers(0, 2**16, 1500, dtype=np.uint16).view(np.float16).astype(np.float32)
        ties = (halves.view(np.int32) + 0x1000 + self.rng.integers(-1, 2, 1500, dtype=np.int32)).view(np.float32)
        tiny = (self.rng.integers(-40, 40, 200) * 2.0**-26).astype(np.float32)
        x = np.concatenate([EDGES, halves, ties, tiny, np.float32([65504, 65519.99, 65520, 65536, -65520])])
        for suffix, mode in {"": mp.RoundToNearest, **MODES}.items():
            got = np.zeros(len(x), np.float16)
            launch("kernel void k(global const float *in, global half *out)"
                   f"{{ vstore_half{suffix}(in[get_global_id(0)], get_global_id(0), out); }}", [x, got], len(x))
            self.assertIsNone(first_difference(got, rounded(x, 16, mode), [x]), suffix)
