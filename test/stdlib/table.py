#!/usr/bin/python3
"""Measures each maths function and rewrites the rows of the tables in a page: table.py docs/builtins.md"""

import json
import math
import os
import re
import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parent.parent))
from accuracy import FULL, HALF, TRUNCATED, measure  # noqa: E402
from common import SCRATCH  # noqa: E402
from evaluate import DTYPES, Result, evaluate  # noqa: E402

SAMPLES = 200_000
ITEMS = 12 * 16 * 64
STATS = SCRATCH / "stats"
RELAXED = "-cl-fast-relaxed-math"

OTHERS = [(f"native_{call}", "float") for call in ("recip(x)", "sqrt(x)", "exp(x)", "log(x)", "powr(x, y)", "sin(x)")]
OTHERS += [("x / 255", "float"), ("mad(x, y, z)", "float"), ("mix(x, y, z)", "float"),
           ("smoothstep(x, y, z)", "float"),
           ("mul24(x, y)", "uint"), ("mul24(x, y)", "int"), ("x * y", "int"), ("mul_hi(x, y)", "uint"),
           ("x / y", "uint"), ("popcount(x)", "uint"), ("add_sat(x, y)", "int"), ("x * y", "ulong"),
           ("mul_hi(x, y)", "ulong"), ("x % y", "ulong")]


def instructions_run(expression, scalar, inputs, options):
    evaluate([Result(expression, scalar)], inputs, options)
    return json.loads(STATS.read_text().splitlines()[-1])["instructions"] * 16 / ITEMS


def cost(call, scalar="float", integer_y=False, options=""):
    """Instructions for 16 work-items, beyond those of a kernel that only xors the same arguments."""
    rng = np.random.default_rng(1)
    names = sorted(set(re.findall(r"\b[xyz]\b", call)))
    low, high = (0.1, 0.9) if scalar == "float" else (1, np.iinfo(DTYPES[scalar]).max / 2)
    inputs = [rng.uniform(low, high, ITEMS).astype(DTYPES[scalar]) for _ in names]
    if integer_y:
        inputs[1] = rng.integers(5, 9, ITEMS, dtype=np.int32)
    bits = "int" if scalar == "float" else scalar
    plain = f"as_{scalar}({' ^ '.join(f'as_{bits}({name})' for name in names)})"
    extra = instructions_run(call, scalar, inputs, options) - instructions_run(plain, scalar, inputs, options)
    return max(1, round(extra) + len(names) - 1)


def accuracy_rows():
    for function in FULL + HALF:
        if not function.call.startswith("("):
            error, where = measure(function, SAMPLES)
            assert error <= function.bound, (function.call, error, where)
            bound = {0: "exact", TRUNCATED: "rounded"}.get(function.bound, function.bound)
            worst = math.ceil(error * 10) / 10 if 0 < error < 100 else math.ceil(error)
            costs = [cost(function.call, "float", function.integer_y, options) for options in ("", RELAXED)]
            yield f"| `{function.call}` | {bound} | {worst} | {costs[0]} | {costs[1]} |\n"


def other_rows():
    for call, scalar in OTHERS:
        yield f"| `{call}` | `{scalar}` | {cost(call, scalar)} |\n"


def main():
    os.environ["VC4RT_STATS"] = str(STATS)
    page = Path(sys.argv[1])
    tables = iter((accuracy_rows(), other_rows()))
    page.write_text(re.sub(r"(?<=-\|\n)(\|.*\n)*", lambda _: "".join(next(tables)), page.read_text()))


if __name__ == "__main__":
    main()
