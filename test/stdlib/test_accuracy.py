"""The maths functions against MPFR."""

import dataclasses
import unittest

import gmpy2 as mp
import numpy as np

from accuracy import BY_CALL, FULL, HALF, error_in_units, measure, samples, worst_error
from evaluate import EDGES, Result, evaluate, evaluate_float, first_difference, float_samples, flushed, launch

COMMONEST = [BY_CALL[call] for call in ("x / y", "1 / x", "sqrt(x)", "rsqrt(x)", "exp(x)", "log(x)", "tanh(x)",
                                        "sin(x)", "pow(x, y)", "floor(x)", "round(x)", "fmax(x, y)", "fmin(x, y)")]


def declarations(values):
    return "".join(f"int {name} = {value};" if value.dtype.kind == "i" else
                   f"float {name} = as_float({value.view(np.uint32)}u);" for name, value in zip("xyz", values))


class Bounds(unittest.TestCase):
    def assert_within(self, bound, found):
        self.assertLessEqual(found[0], bound, f"at {found[1]}")

    def test_the_measure_sees_errors(self):
        self.assertEqual(error_in_units(1 + 2.0**-22, 1, True), 2)
        self.assertEqual(error_in_units(1 - 2.0**-24, 0.75, True), 2**22 - 1)
        for got, exact in ((-0.0, 0.0), (np.nan, 1), (1, np.nan), (3e38, np.inf), (np.inf, 1), (0, 1e-30)):
            self.assertGreater(error_in_units(got, exact, True), 8192)

    def test_whole_domain(self):
        for function in FULL + HALF:
            with self.subTest(function.call):
                self.assert_within(function.bound, measure(function, 3000))

    def test_constant_arguments(self):
        """LLVM folds what it can of these, rounding to nearest where the QPU truncates."""
        for function in FULL[2:]:
            with self.subTest(function.call):
                inputs = [column[-6:] for column in samples(function, 16)]
                body = "".join(f"{{ {declarations(row)} *out++ = {function.call}; }}\n" for row in zip(*inputs))
                results = np.zeros(len(inputs[0]), np.float32)
                launch(f"kernel void k(global float *out) {{ float whole; int count; {body} }}", [results], 1)
                self.assert_within(function.bound, worst_error(function, inputs, results))

    def test_computed_arguments(self):
        """The compiler drops the tests for cases that a product cannot be."""
        for function in COMMONEST:
            with self.subTest(function.call):
                inputs = samples(function, 500)
                ones = np.ones_like(inputs[0])
                given = evaluate([Result(f"{name} * z") for name in "xy"], [inputs[0], inputs[-1], ones])
                results = evaluate_float(f"(x *= z, y *= z, {function.call})", inputs[0], inputs[-1], ones)
                self.assert_within(function.bound, worst_error(function, given[:function.arity], results))

    def test_vector_and_unoptimized_forms_give_the_same_bits(self):
        inputs = [column[-1200:] for column in samples(BY_CALL["fma(x, y, z)"], 1200)]
        calls = ["x / y", "x / 10", "sin(x)", "pow(x, y)", "fmod(x, y)", "fma(x, y, z)", "tanh(x)", "fmax(x, 1.0f)"]
        scalars = evaluate([Result(call) for call in calls], inputs)
        unoptimized = evaluate([Result(call) for call in calls], inputs, "-cl-opt-disable")
        vectors = evaluate([Result(call, width=3) for call in calls], [column.reshape(-1, 3) for column in inputs])
        for call, wanted, *forms in zip(calls, scalars, unoptimized, vectors):
            for got in forms:
                self.assertIsNone(first_difference(got.ravel(), wanted, inputs), call)

    def test_relaxed_maths_stays_close_on_ordinary_arguments(self):
        rng = np.random.default_rng(2)
        for function in COMMONEST:
            with self.subTest(function.call):
                inputs = [rng.uniform(0.01, 8, 500).astype(np.float32) for _ in range(function.arity)]
                results = evaluate_float(function.call, *inputs, options="-cl-fast-relaxed-math")
                self.assert_within(100 if "pow" in function.call else 8, worst_error(function, inputs, results))

    def test_a_relaxed_sigmoid_saturates(self):
        got = evaluate_float("1 / (1 + exp(-x))", np.float32([-1000, 1000]), options="-cl-fast-relaxed-math")
        np.testing.assert_allclose(got, [0, 1], atol=1e-6)

    def test_native_functions(self):
        rng = np.random.default_rng(3)
        x, y = (rng.uniform(0.05, 6, 1000).astype(np.float32) for _ in "xy")
        wanted = {"recip(x)": 1 / x, "divide(x, y)": x / y, "sqrt(x)": x**0.5, "rsqrt(x)": x**-0.5, "exp(x)": np.exp(x),
                  "exp2(x)": 2**x, "exp10(x)": 10**x, "log(x)": np.log(x), "log2(x)": np.log2(x),
                  "log10(x)": np.log10(x), "powr(x, y)": x**y, "sin(x - y)": np.sin(x - y),
                  "cos(x - y)": np.cos(x - y), "tan(x / 4)": np.tan(x / 4)}
        for (call, values), got in zip(wanted.items(), evaluate([Result(f"native_{call}") for call in wanted], [x, y])):
            np.testing.assert_allclose(got, values, rtol=6e-4, atol=1.1e-4, err_msg=call)

    def test_native_functions_take_any_argument(self):
        """The emulator fails a launch that stores a result which the hardware's documents leave open."""
        names = "exp exp2 exp10 recip sqrt rsqrt log log2 log10 sin cos tan".split()
        results = evaluate([Result(f"native_{name}(x)") for name in names] + [Result("native_powr(x, x)")], [EDGES])
        self.assertEqual(results[0][EDGES == -np.inf], 0)
        self.assertEqual(results[3][EDGES == np.inf], 0)

    def test_relaxed_roots_take_any_zero(self):
        got = evaluate_float("sqrt(x)", np.float32([0, -0.0, 1e-40]), options="-cl-fast-relaxed-math")
        self.assertEqual(got.tolist(), [0, 0, 0])

    def test_native_powr_keeps_the_ends_of_a_gamma_curve(self):
        self.assertEqual(evaluate_float("native_powr(x, 2.2f)", np.float32([0, 1])).tolist(), [0, 1])

    def test_lgamma_of_negative_numbers(self):
        x = -np.random.default_rng(4).uniform(0, 40, 500).astype(np.float32)
        value, sign = evaluate([Result("lgamma_r(x, &count)"), Result("count", "int")], [x])
        wanted = [mp.lgamma(mp.mpfr(argument)) for argument in x.tolist()]
        np.testing.assert_allclose(value, [float(pair[0]) for pair in wanted], rtol=3e-7, atol=5e-7)
        self.assertEqual(sign.tolist(), [pair[1] for pair in wanted])


class ExactResults(unittest.TestCase):
    rng = np.random.default_rng(5)

    def numbers(self, bits, exponents, count=20000):
        """Numbers with at most so many significant bits."""
        digits = self.rng.integers(1, 2**np.broadcast_to(bits, count), endpoint=True)
        return np.ldexp(digits, self.rng.integers(-exponents, exponents, count) - bits).astype(np.float32)

    def assert_exact(self, call, wanted, *inputs):
        self.assertIsNone(first_difference(evaluate_float(call, *inputs), wanted, inputs), call)

    def test_representable_quotients(self):
        bits = self.rng.integers(0, 25, 20000)
        quotient, divisor = self.numbers(bits, 45), self.numbers(24 - bits, 45)
        self.assert_exact("x / y", quotient, quotient * divisor, divisor)
        self.assert_exact("x / -y", -quotient, quotient * divisor, divisor)

    def test_constant_divisors(self):
        divide = BY_CALL["x / y"]
        for divisor in np.float32([3, -10, 100, 255, 25, 1000, 4095, 65535, 0.1, 1.5 * 2.0**-126, 3e38, 0, np.nan]):
            call = f"x / as_float({divisor.view(np.uint32)}u)"
            with np.errstate(all="ignore"):
                products = self.numbers(self.rng.integers(0, 25, 4000), 20, 4000).astype(np.float64) * divisor
                exact = flushed(products.astype(np.float32)) == products
                x = np.concatenate([products[exact].astype(np.float32), samples(BY_CALL["1 / x"], 500)[0]])
                got, = evaluate([Result(call)], [x])
                if divisor:
                    np.testing.assert_array_equal(got[:exact.sum()], products[exact] / divisor, call)
            self.assertLessEqual(worst_error(divide, [x, np.full_like(x, divisor)], got)[0], divide.bound, call)

    def test_representable_roots(self):
        root, power = self.numbers(12, 50), self.numbers(0, 63, 2000)
        self.assert_exact("sqrt(x)", root, root * root)
        self.assert_exact("rsqrt(x)", 1 / power, power * power)
        self.assert_exact("1 / x", 1 / power, power)
        root = self.numbers(8, 30)
        self.assert_exact("cbrt(x)", root, root * root * root)
        root = self.numbers(9, 100)
        self.assert_exact("hypot(x, y)", 5 * root, 3 * root, 4 * root)

    def test_whole_powers_and_logarithms(self):
        n = np.arange(-126, 128, dtype=np.float32)
        self.assert_exact("exp2(x)", np.ldexp(1.0, n.astype(int)), n)
        self.assert_exact("log2(x)", n, np.ldexp(np.float32(1), n.astype(int)))
        n = np.arange(11, dtype=np.float32)
        tens = np.array([10**k for k in range(11)], np.float32)
        self.assert_exact("log10(x)", n, tens)
        self.assert_exact("exp10(x)", tens, n)
        cases = [(base, k, base**k) for base in range(-30, 31) for k in range(25)
                 if abs(base**k) <= 2**24 and (k < 8 or abs(base) in (0, 1, 2, 4))]
        x, y, power = np.array(cases, np.float32).T
        self.assert_exact("pow(x, y)", power, x, y)

    def test_ranges_are_kept(self):
        x = float_samples(self.rng, 20000)
        x = x[np.isfinite(x)]
        calls = ["exp(-fabs(x))", "tanh(x)", "sin(x)", "cos(x)", "erf(x)"]
        for call, got in zip(calls, evaluate([Result(call) for call in calls], [x])):
            self.assertLessEqual(np.abs(got).max(), 1, call)

    def test_fma_rounds_once_toward_zero(self):
        function = BY_CALL["fma(x, y, z)"]
        inputs = [flushed(column) for column in samples(function, 5000)]
        with mp.local_context(mp.get_context(), precision=24, round=mp.RoundToZero):
            wanted = [float(mp.fma(*map(mp.mpfr, row))) for row in zip(*(column.tolist() for column in inputs))]
        with np.errstate(over="ignore"):
            self.assert_exact(function.call, flushed(np.array(wanted)).astype(np.float32), *inputs)

    def test_second_results(self):
        x, y = (flushed(column) for column in samples(BY_CALL["fmod(x, y)"], 3000))
        with np.errstate(all="ignore"):
            exponent = np.where(np.isfinite(x), np.frexp(x)[1], 0)
            wanted = {Result("(fract(x, &whole), whole)"): np.floor(x), Result("(modf(x, &whole), whole)"): np.trunc(x),
                      Result("(frexp(x, &count), count)", "int"): exponent,
                      Result("ilogb(x)", "int"): np.select([x == 0, np.isfinite(x)], [-2**31, exponent - 1], 2**31 - 1),
                      Result("nextafter(x, y)"): np.where(x == y, y, np.nextafter(x, y)),
                      Result("sign(x)"): np.where(np.isnan(x), 0, np.copysign(x != 0, x)),
                      Result("copysign(x, y)"): np.copysign(x, y), Result("step(x, y)"): ~(y < x),
                      Result("nan(as_uint(x))"): np.full(len(x), np.nan),
                      Result("(remquo(x, y, &count), count)", "int"): list(map(low_quotient, x.tolist(), y.tolist()))}
        for (result, values), got in zip(wanted.items(), evaluate(list(wanted), [x, y])):
            self.assertIsNone(first_difference(got, values, [x, y]), result.expression)

    def test_clamp_with_bounds_from_memory(self):
        x, low, high = (flushed(column) for column in samples(BY_CALL["fma(x, y, z)"], 1000))
        function = dataclasses.replace(BY_CALL["fmax(x, y)"], exact=lambda x, y, z: mp.minnum(mp.maxnum(x, y), z))
        ordered = ~(low > high)
        inputs = [x[ordered], low[ordered], high[ordered]]
        self.assertEqual(worst_error(function, inputs, evaluate_float("clamp(x, y, z)", *inputs))[0], 0)


def low_quotient(x, y):
    if not np.isfinite(x) or not np.isfinite(y) or y == 0:
        return 0
    quotient = round(mp.mpq(x) / mp.mpq(y))
    return int(mp.sign(quotient) * (abs(quotient) & 127))
