"""The software doubles that SPIR modules use, called by name, against the host's."""

import unittest

import numpy as np

from evaluate import EDGES, Result, evaluate, first_difference, float_samples, integer_samples

DECLARATIONS = """
ulong __vc4_dadd(ulong, ulong), __vc4_dmul(ulong, ulong), __vc4_ddiv(ulong, ulong), __vc4_dsqrt(ulong);
int __vc4_dcmp(ulong, ulong);
ulong __vc4_f32_to_f64(float), __vc4_u64_to_f64(ulong), __vc4_s64_to_f64(long), __vc4_f64_to_u64(ulong);
long __vc4_f64_to_s64(ulong);
float __vc4_f64_to_f32(ulong);
"""


@np.errstate(all="ignore")
def operands(rng, count):
    """Edge cases, then pairs that are unrelated, that cancel, that are denormal and that round on ties."""
    edges = np.concatenate([EDGES.astype(np.float64), [5e-324, -2.0**-1022, 1.7976931348623157e308, 1 + 2.0**-52]])
    any_bits = rng.integers(0, 2**64, (3, count), dtype=np.uint64)
    nearby = (any_bits[0] ^ any_bits[2] >> rng.integers(8, 64, count, dtype=np.uint64)).view(np.float64)
    small = (any_bits >> rng.integers(6, 40, (3, count), dtype=np.uint64)).view(np.float64)
    short = [float_samples(rng, count).astype(np.float64) * (1 + 2.0**-rng.integers(23, 30, count)) for _ in "xy"]
    x = [np.repeat(edges, len(edges)), *[any_bits[0].view(np.float64)] * 2, small[0], small[0], short[0]]
    y = [np.tile(edges, len(edges)), any_bits[1].view(np.float64), -nearby, small[1], short[1], short[1]]
    return np.concatenate(x), np.concatenate(y)


class Doubles(unittest.TestCase):
    rng = np.random.default_rng(1)

    def check(self, call, scalar, wanted, *inputs):
        as_bits = [column.view(np.uint64) if column.dtype == np.float64 else column for column in inputs]
        got, = evaluate([Result(f"__vc4_{call}", scalar.replace("double", "ulong"))], as_bits, preamble=DECLARATIONS)
        self.assertIsNone(first_difference(got.view(np.float64) if scalar == "double" else got, wanted, inputs), call)

    @np.errstate(all="ignore")
    def test_arithmetic(self):
        x, y = operands(self.rng, 3000)
        self.check("dadd(x, y)", "double", x + y, x, y)
        self.check("dmul(x, y)", "double", x * y, x, y)
        self.check("ddiv(x, y)", "double", x / y, x, y)
        self.check("dsqrt(x)", "double", np.sqrt(x), x)
        self.check("dcmp(x, y)", "int", np.select([x < y, x == y, x > y], [-1, 0, 1], 2), x, y)

    @np.errstate(all="ignore")
    def test_conversions(self):
        x, _ = operands(self.rng, 2000)
        single = np.concatenate([EDGES, float_samples(self.rng, 2000)])
        self.check("f64_to_f32(x)", "float", x.astype(np.float32), x)
        self.check("f32_to_f64(x)", "double", single.astype(np.float64), single)
        for scalar, letter in (("long", "s"), ("ulong", "u")):
            n = integer_samples(scalar, self.rng, 2000)
            self.check(f"{letter}64_to_f64(x)", "double", n.astype(np.float64), n)
            within = n * self.rng.random(len(n))
            self.check(f"f64_to_{letter}64(x)", scalar, within.astype(n.dtype), within)
