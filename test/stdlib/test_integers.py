"""The integer functions and 64-bit division against Python's integers."""

import unittest

import numpy as np

from evaluate import DTYPES, INTEGERS, Result, evaluate, first_difference, integer_samples


def wrapped(values, scalar):
    return np.array([value % 2**64 for value in values], np.uint64).astype(DTYPES[scalar])


def toward_zero(x, y):
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


def definitions(scalar):
    info = np.iinfo(DTYPES[scalar])
    bits, mask = info.bits, 2**info.bits - 1

    def saturated(value):
        return max(info.min, min(value, info.max))

    return {
        "abs(x)": lambda x, y, z: abs(x),
        "abs_diff(x, y)": lambda x, y, z: abs(x - y),
        "add_sat(x, y)": lambda x, y, z: saturated(x + y),
        "sub_sat(x, y)": lambda x, y, z: saturated(x - y),
        "hadd(x, y)": lambda x, y, z: (x + y) >> 1,
        "rhadd(x, y)": lambda x, y, z: (x + y + 1) >> 1,
        "clamp(x, min(y, z), max(y, z))": lambda x, y, z: sorted((x, y, z))[1],
        "clz(x)": lambda x, y, z: bits - (x & mask).bit_length(),
        "ctz(x)": lambda x, y, z: (x & -x).bit_length() - 1 if x else bits,
        "popcount(x)": lambda x, y, z: (x & mask).bit_count(),
        "mul_hi(x, y)": lambda x, y, z: x * y >> bits,
        "mad_hi(x, y, z)": lambda x, y, z: (x * y >> bits) + z,
        "mad_sat(x, y, z)": lambda x, y, z: saturated(x * y + z),
        "rotate(x, y)": lambda x, y, z: x << y % bits | (x & mask) >> -y % bits,
        "bitselect(x, y, z)": lambda x, y, z: x & ~z | y & z,
        "select(x, y, z)": lambda x, y, z: y if z else x,
    }


class Integers(unittest.TestCase):
    rng = np.random.default_rng(1)

    def check(self, functions, scalar, inputs, options=""):
        rows = list(zip(*(column.tolist() for column in inputs)))
        results = evaluate([Result(call, scalar) for call in functions], inputs, options)
        for (call, function), got in zip(functions.items(), results):
            with self.subTest(call, type=scalar):
                self.assertIsNone(first_difference(got, wrapped([function(*row) for row in rows], scalar), inputs))

    def test_every_type(self):
        for scalar in INTEGERS:
            inputs = [integer_samples(scalar, self.rng, 2000) for _ in "xyz"]
            self.check(definitions(scalar), scalar, inputs, "-cl-std=CL3.0")

    def test_upsample(self):
        for narrow, wide in zip(INTEGERS, INTEGERS[2:]):
            low = "u" + narrow.removeprefix("u")
            bits = np.iinfo(DTYPES[narrow]).bits
            inputs = [integer_samples(scalar, self.rng, 200) for scalar in (narrow, low)]
            self.check({"upsample(x, y)": lambda x, y: x << bits | y}, wide, inputs)

    def test_24_bit_products(self):
        for scalar in ("int", "uint"):
            inputs = [integer_samples(scalar, self.rng, 500) >> shift for shift in (8, 8, 0)]
            functions = {"mul24(x, y)": lambda x, y, z: x * y, "mad24(x, y, z)": lambda x, y, z: x * y + z}
            self.check(functions, scalar, inputs)

    def test_64_bit_division(self):
        for scalar in ("long", "ulong"):
            x, y = (integer_samples(scalar, self.rng, 20000) for _ in "xy")
            y[y == 0] = 3
            x[::3] -= x[::3] % y[::3] + self.rng.integers(0, 2, len(x[::3])).astype(x.dtype)
            y[(y == -1) & (x == -2**63)] = 3
            self.check({"x / y": toward_zero, "x % y": lambda x, y: x - toward_zero(x, y) * y}, scalar, [x, y])
