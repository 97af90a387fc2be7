"""The maths functions, each with its exact value from MPFR and its bound in OpenCL 1.2's embedded profile."""

import itertools
import math
from dataclasses import dataclass
from typing import Callable

import gmpy2 as mp
import numpy as np

from evaluate import EDGES, evaluate_float, float_samples, flushed, integer_samples

mp.get_context().precision = 96
PI = mp.const_pi()
NAN = mp.nan()


def sinpi(x):
    if not mp.is_finite(x):
        return NAN
    return mp.copy_sign(mp.zero(), x) if mp.is_integer(x) else mp.sin(mp.remainder(x, 2) * PI)


def cospi(x):
    return mp.sin((0.5 - abs(mp.remainder(x, 2))) * PI)


def powr(x, y):
    undefined = x < 0 or mp.is_nan(x) or mp.is_nan(y) or (y == 0 and x in (0, math.inf)) or (x == 1 and math.isinf(y))
    return NAN if undefined else abs(x)**y


def rootn(x, n):
    if n == 0 or (x < 0 and n % 2 == 0):
        return NAN
    size = abs(x)**(1 / n)
    return mp.copy_sign(size, x) if n % 2 else size


def by_magnitude(choose):
    def pick(x, y):
        numbers = [value for value in (x, y) if not mp.is_nan(value)] or [NAN]
        return choose(numbers, key=lambda value: (abs(value), value))
    return pick


def fract(x):
    if mp.is_infinite(x) or x == 0:
        return mp.copy_sign(mp.zero(), x)
    return x if mp.is_nan(x) else min(x - mp.floor(x), 1 - mp.exp2(-24))


def logb(x):
    return mp.log2(abs(x)) if x == 0 or not mp.is_finite(x) else mp.get_exp(x) - 1


def with_any_ratio(rng, x, y):
    """Half of the second arguments are brought near the first."""
    return np.where(rng.random(len(x)) < 0.5, x * rng.uniform(-4, 4, len(x)), y)


def with_finite_power(rng, x, y):
    """Half of the exponents are such that the power stays in range."""
    return np.where(rng.random(len(x)) < 0.5, rng.uniform(-89, 89, len(x)) / np.log(np.abs(x)), y)


def hard_addends(rng, x, y, z):
    """Addends that cancel the product, or what its rounding drops, or that overlap it in part."""
    product = x.astype(np.float64) * y
    kinds = [z, -product, product.astype(np.float32) - product, product * rng.uniform(-4, 4, len(x)),
             product * rng.choice([-1, 1], len(x)) * 2.0**rng.integers(-50, 30, len(x))]
    return np.choose(rng.integers(0, len(kinds), len(x)), kinds).astype(np.float32)


@dataclass(frozen=True)
class Function:
    call: str  # of x, y and z
    bound: float  # in units in the last place
    exact: Callable
    second: Callable = with_any_ratio
    integer_y: bool = False
    signed_zeros: bool = True
    domain: tuple = (-math.inf, math.inf)

    @property
    def arity(self):
        words = "".join(letter if letter.isalnum() else " " for letter in self.call).split()
        return sum(name in words for name in "xyz")


def unary(name, bound, exact=None, **options):
    return Function(f"{name}(x)", bound, exact or getattr(mp, name), **options)


def binary(name, bound, exact=None, **options):
    return Function(f"{name}(x, y)", bound, exact or getattr(mp, name), **options)


# An error below one unit is what correct rounding toward zero amounts to.
TRUNCATED = 1
FULL = [
    Function("x / y", 3, lambda x, y: x / y, signed_zeros=False),
    Function("1 / x", 3, lambda x: 1 / x, signed_zeros=False),
    unary("sqrt", 4), unary("rsqrt", 4, lambda x: 1 / mp.sqrt(x)), unary("cbrt", 4), binary("hypot", 4),
    unary("exp", 4), unary("exp2", 4), unary("exp10", 4), unary("expm1", 4),
    unary("log", 4), unary("log2", 4), unary("log10", 4), unary("log1p", 4),
    binary("pow", 16, lambda x, y: x**y, second=with_finite_power),
    binary("powr", 16, powr, second=with_finite_power),
    binary("pown", 16, lambda x, n: x**n, second=with_finite_power, integer_y=True),
    binary("rootn", 16, rootn, integer_y=True),
    unary("sin", 4), unary("cos", 4), unary("tan", 5),
    Function("sincos(x, &whole)", 4, mp.sin), Function("(sincos(x, &whole), whole)", 4, mp.cos),
    unary("sinpi", 4, sinpi), unary("cospi", 4, cospi), unary("tanpi", 6, lambda x: sinpi(x) / cospi(x)),
    unary("asin", 4), unary("acos", 4), unary("atan", 5), binary("atan2", 6),
    unary("asinpi", 5, lambda x: mp.asin(x) / PI), unary("acospi", 5, lambda x: mp.acos(x) / PI),
    unary("atanpi", 5, lambda x: mp.atan(x) / PI), binary("atan2pi", 6, lambda y, x: mp.atan2(y, x) / PI),
    unary("sinh", 4), unary("cosh", 4), unary("tanh", 5), unary("asinh", 4), unary("acosh", 4), unary("atanh", 5),
    unary("erf", 16), unary("erfc", 16), unary("tgamma", 16, mp.gamma),
    unary("lgamma", 16, lambda x: mp.lgamma(x)[0], domain=(0, math.inf)),  # the specification sets no bound
    unary("floor", 0), unary("ceil", 0), unary("trunc", 0), unary("rint", 0), unary("round", 0, mp.round_away),
    Function("fract(x, &whole)", TRUNCATED, fract), Function("modf(x, &whole)", 0, lambda x: mp.modf(x)[1]),
    binary("fmod", 0), binary("remainder", 0),
    binary("fmax", 0, mp.maxnum, signed_zeros=False), binary("fmin", 0, mp.minnum, signed_zeros=False),
    binary("maxmag", 0, by_magnitude(max), signed_zeros=False),
    binary("minmag", 0, by_magnitude(min), signed_zeros=False),
    Function("clamp(x, -1.0f, 6.0f)", 0, lambda x: mp.minnum(mp.maxnum(x, -1), 6)),
    binary("fdim", TRUNCATED, lambda x, y: 0 if x <= y else x - y),
    Function("fma(x, y, z)", TRUNCATED, mp.fma),
    unary("fabs", 0, abs),
    binary("ldexp", 0, lambda x, n: x * mp.exp2(max(-999, min(n, 999))), integer_y=True),
    Function("frexp(x, &count)", 0, lambda x: mp.frexp(x)[1]), unary("logb", 0, logb),
    unary("degrees", 2, lambda x: x * 180 / PI), unary("radians", 2, lambda x: x * PI / 180),
]
BY_CALL = {function.call: function for function in FULL}
HALF = [Function("half_divide(x, y)", 8192, lambda x, y: x / y, signed_zeros=False),
        Function("half_recip(x)", 8192, lambda x: 1 / x, signed_zeros=False), binary("half_powr", 8192, powr)]
HALF += [unary(f"half_{name}", 8192, BY_CALL[f"{name}(x)"].exact)
         for name in "sqrt rsqrt exp exp2 exp10 log log2 log10 sin cos tan".split()]


def samples(function, count, seed=1):
    """Every combination of the edge cases, then `count` random arguments."""
    rng = np.random.default_rng(seed)
    columns = [float_samples(rng, count) for _ in range(function.arity)]
    edges = [EDGES[::3] if function.arity == 3 else EDGES] * function.arity
    with np.errstate(all="ignore"):
        if function.arity > 1:
            columns[1] = function.second(rng, *columns[:2]).astype(np.float32)
        if function.arity > 2:
            columns[2] = hard_addends(rng, *columns)
        if function.integer_y:
            fits = np.abs(columns[1]) < 2**31
            columns[1] = np.where(fits, columns[1].astype(np.int32), integer_samples("int", rng, count))
            edges[1] = np.array([-2**31, 2**31 - 1, 127, -127, 254, *range(-4, 7)], np.int32)
        grid = zip(*itertools.product(*edges))
        columns = [np.concatenate([np.array(edge, column.dtype), column]) for edge, column in zip(grid, columns)]
        inside = ~((columns[0] < function.domain[0]) | (columns[0] > function.domain[1]))
    return [column[inside] for column in columns]


def error_in_units(got, exact, signed_zeros):
    """Results past either end of the normal range may be infinite or zero."""
    exact = mp.mpfr(exact)
    if mp.is_nan(exact) or math.isnan(got):
        return 0 if mp.is_nan(exact) and math.isnan(got) else math.inf
    if mp.is_infinite(exact):
        return 0 if got == exact else math.inf
    if exact == 0:
        return 0 if got == 0 and not (signed_zeros and mp.is_signed(exact) != (math.copysign(1, got) < 0)) else math.inf
    if got == 0 or math.isinf(got):
        if abs(exact) < 2.0**-126 if got == 0 else abs(exact) >= 2.0**128 and (got > 0) == (exact > 0):
            return 0
        got = math.copysign(2.0**-126, exact) if got == 0 else math.copysign(2.0**128, got)
    return float(abs(got - exact) / mp.exp2(min(max(mp.get_exp(exact), -125), 128) - 24))


def worst_error(function, inputs, results):
    """The largest error and its arguments. A denormal argument may count as itself or as zero."""
    def error(got, arguments):
        return error_in_units(got, function.exact(*map(mp.mpfr, arguments)), function.signed_zeros)

    given = zip(*(column.tolist() for column in inputs))
    as_read = zip(*(flushed(column).tolist() if column.dtype.kind == "f" else column.tolist() for column in inputs))
    worst = 0, ()
    for got, arguments, zeroed in zip(results.tolist(), given, as_read):
        units = error(got, zeroed)
        if units > worst[0]:
            units = min(error(got, choice) for choice in set(itertools.product(*zip(arguments, zeroed))))
            worst = max(worst, (units, arguments), key=lambda found: found[0])
    return worst


def measure(function, count, seed=1):
    inputs = samples(function, count, seed)
    return worst_error(function, inputs, evaluate_float(function.call, *inputs))
