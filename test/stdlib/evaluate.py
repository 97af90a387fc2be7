"""Evaluates OpenCL C expressions over arrays, through the compiler and the emulator."""

import functools
from dataclasses import dataclass

import numpy as np

import common  # noqa: F401
from opencl import Device

DTYPES = {"char": np.int8, "uchar": np.uint8, "short": np.int16, "ushort": np.uint16, "int": np.int32,
          "uint": np.uint32, "long": np.int64, "ulong": np.uint64, "float": np.float32}
INTEGERS = [name for name in DTYPES if name != "float"]


@functools.cache
def device():
    return Device()


def launch(source, arguments, size, group=None, options=""):
    """Runs the kernel `k`; the arrays among the arguments are updated."""
    device().launch(device().build(source.encode(), "k", options), arguments, (size,), group and (group,))


def type_name(array):
    """An array of two dimensions holds one vector in each row."""
    scalar = next(name for name, dtype in DTYPES.items() if dtype == array.dtype)
    return scalar + (str(array.shape[1]) if array.ndim == 2 else "")


@dataclass(frozen=True)
class Result:
    expression: str
    scalar: str = "float"
    width: int = 1


def evaluate(results, inputs, options="", preamble=""):
    """One array for each Result. Expressions call the inputs x, y and z, and may store to `whole` and `count`."""
    size = len(inputs[0])
    outputs = [np.zeros((size, r.width) if r.width > 1 else size, DTYPES[r.scalar]) for r in results]

    # Results of one type share a buffer, as a kernel's arguments are limited.
    scalars = sorted({r.scalar for r in results})
    rows = {scalar: [] for scalar in scalars}
    lines = ["size_t i = get_global_id(0); float whole; int count;"]
    for name, array in zip("xyz", inputs):
        load = f"vload{array.shape[1]}(i, {name}s)" if array.ndim == 2 else f"{name}s[i]"
        lines.append(f"{type_name(array)} {name} = {load};")
    for result, output in zip(results, outputs):
        place = f"{result.scalar}s + {sum(earlier.size for earlier in rows[result.scalar])}"
        lines.append(f"vstore{result.width}({result.expression}, i, {place});" if result.width > 1 else
                     f"({place})[i] = {result.expression};")
        rows[result.scalar].append(output)

    parameters = [f"global const {type_name(array.ravel())} *{name}s" for name, array in zip("xyz", inputs)]
    parameters += [f"global {scalar} *{scalar}s" for scalar in scalars]
    buffers = [np.concatenate([output.ravel() for output in rows[scalar]]) for scalar in scalars]
    source = f"{preamble}\nkernel void k({', '.join(parameters)})\n{{\n" + "\n".join(lines) + "\n}\n"
    launch(source, [array.copy() for array in inputs] + buffers, size, options=options)
    for scalar, buffer in zip(scalars, buffers):
        for output in rows[scalar]:
            output.flat, buffer = buffer[:output.size], buffer[output.size:]
    return outputs


def evaluate_float(expression, *inputs, options=""):
    return evaluate([Result(expression)], inputs, options)[0]


def integer_samples(scalar, rng, count):
    """The type's ends and the powers of two with their neighbours, mixed with values of every length."""
    bits = np.iinfo(DTYPES[scalar]).bits
    shifts = rng.integers(0, bits, count, dtype=np.uint64)
    spread = rng.integers(0, 2**bits, count, dtype=np.uint64) >> shifts
    steps = rng.integers(-1, 2, count).astype(np.uint64)
    ends = (rng.integers(0, 2, count, dtype=np.uint64) << np.uint64(bits - 1)) + steps
    ties = (np.uint64(0x1000001) + rng.integers(0, 2, count, dtype=np.uint64) * np.uint64(2) << shifts) + steps
    values = np.choose(rng.integers(0, 5, count), [spread, spread, (np.uint64(1) << shifts) + steps, ends, ties])
    return np.where(rng.random(count) < 0.3, -values, values).astype(DTYPES[scalar])


_EDGES = [0, np.inf, np.nan, 1, 2, 3, 4, 0.5, 1.5, 2.5, 0.25, 0.75, 0.49999997, 0.99999994, 1.0000001, 1e-40,
          2.0**-126, 2.0**127, 3.4028235e38, 2.0**23, 2.0**23 + 1, 2.0**31, 1e-30, 1e30]
EDGES = np.array(_EDGES + [-edge for edge in _EDGES], np.float32)


def float_samples(rng, count):
    """Every binade, the ranges where functions are mostly used, and the places where their methods change."""
    turning_points = np.array([0.5, 0.70710678, 1, 1.41421356, 2, 8, 87.33654, 88.72284, 126, 128, 4096], np.float32)
    offsets = (rng.uniform(-1, 1, count) * 2.0**rng.integers(0, 22, count)).astype(np.int32)
    near_turning_points = (rng.choice(turning_points, count).view(np.int32) + offsets).view(np.float32)
    any_bits = rng.integers(0, 2**31, count, dtype=np.uint32).view(np.float32)
    kinds = [rng.random(count), rng.uniform(0, 4, count), rng.uniform(0, 130, count), 2**rng.uniform(-26, 14, count),
             rng.integers(0, 5000, count) * (np.pi / 2), rng.integers(0, 64, count) / 4]
    kinds = [kind.astype(np.float32) for kind in kinds] + [near_turning_points, any_bits, any_bits]
    return np.copysign(np.choose(rng.integers(0, len(kinds), count), kinds), rng.uniform(-1, 1, count), dtype="f")


def flushed(values):
    """Denormals as the device reads them."""
    with np.errstate(invalid="ignore"):
        return np.where(np.abs(values) < 2.0**-126, np.copysign(0, values), values).astype(values.dtype)


def first_difference(got, wanted, inputs):
    """Describes the first element whose bits differ, any two NaNs being alike; None if there is none."""
    wanted = np.asarray(wanted, got.dtype)
    bits = f"u{got.itemsize}"
    wrong = (got.view(bits) != wanted.view(bits)) & ~((got != got) & (wanted != wanted))
    for row in np.argwhere(wrong)[:1, 0]:
        return f"{[array[row] for array in inputs]} gave {got[row]}, not {wanted[row]}"
    return None
