"""Everyday kernels beyond the benchmark, to find where the compiler is furthest from the hardware's limits."""

import zlib

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view as windows

from harness import Inputs, Launch, case, f32, i32, u8, u32
from opencl import Local

N = 16384


@case
def grayscale(t: Inputs) -> Launch:
    rgb = t.ints(u8, 256, N, 3)
    return Launch([rgb, np.zeros(N, u8), i32(N)], (N,), {1: rgb @ [77, 150, 29] >> 8})


@case
def tint(t: Inputs) -> Launch:
    gray = t.ints(u8, 256, N, 1)
    return Launch([gray, np.zeros(3 * N, u8)], (N,), {1: np.clip(gray + np.array([40, 0, -40]), 0, 255)})


@case
def blend(t: Inputs) -> Launch:
    top, bottom = t.ints(u8, 256, N, 4), t.ints(u8, 256, N, 4)
    alpha = top[:, 3:].astype(int)
    return Launch([top, bottom], (N,), {1: (top * alpha + bottom * (255 - alpha)) // 255})


@case
def blur(t: Inputs) -> Launch:
    image = t.floats(60, 100)
    want = windows(np.pad(image, 2, "edge"), (5, 5)).mean((2, 3), dtype=float)
    return Launch([image, t.floats(60, 100), i32(100), i32(60), i32(2)], (100, 60), {1: want})


@case
def median(t: Inputs) -> Launch:
    image = t.ints(u8, 256, 50, 66)
    return Launch([image, np.zeros(48 * 64, u8), i32(64)], (64, 48), {1: np.median(windows(image, (3, 3)), (2, 3))})


@case
def resize(t: Inputs) -> Launch:
    image, at = t.floats(64, 64), np.arange(96) * 0.625
    low, part = at.astype(int), at % 1
    rows = image[:, low] * (1 - part) + image[:, low + 1] * part
    want = rows[low] * (1 - part[:, None]) + rows[low + 1] * part[:, None]
    return Launch([image, t.floats(96, 96), i32(64), f32(0.625)], (96, 96), {1: want})


@case
def mandelbrot(t: Inputs) -> Launch:
    ci, cr = np.mgrid[:64, :96] * 128 - np.array([4096, 8192])[:, None, None]
    zr, zi, counts, going = 0 * cr, 0 * cr, 0 * cr, np.ones(cr.shape, bool)
    for _ in range(48):
        rr, ii = zr * zr >> 12, zi * zi >> 12
        going &= rr + ii <= 4 << 12
        zr, zi, counts = going * (rr - ii + cr), going * ((zr * zi >> 11) + ci), counts + going
    return Launch([np.zeros(cr.shape, i32), i32(96), i32(48)], (96, 64), {0: counts})


@case
def fir(t: Inputs) -> Launch:
    signal, taps = t.floats(6144 + 62), t.floats(63)
    want = windows(signal.astype(float), 63) @ taps
    return Launch([signal, taps, t.floats(6144), i32(63)], (6144,), {2: want}, flops=126 * 6144, tolerance=1e-4)


@case
def butterfly(t: Inputs) -> Launch:
    data = t.floats(2, 64, 64, 2)
    a, b = data[..., 0] + 1j * data[..., 1]
    turned = b * np.exp(-1j * np.pi * np.arange(64) / 64)
    want = np.stack([a + turned, a - turned], 1)
    return Launch([data, t.floats(data.size), i32(64)], (4096,), {1: np.stack([want.real, want.imag], -1)})


@case
def crc32(t: Inputs) -> Launch:
    data = t.ints(u8, 256, 768, 60)
    table = np.array([zlib.crc32(bytes([n]), 0xFFFFFFFF) ^ 0xFFFFFFFF for n in range(256)], u32)
    want = np.array([zlib.crc32(row) for row in data], u32)
    return Launch([data, table, np.zeros(768, u32), i32(60)], (768,), {2: want})


@case
def murmur(t: Inputs) -> Launch:
    keys = t.ints(u32, 2**32, N)
    h = (keys ^ keys >> 16) * u32(0x85EBCA6B)
    h = (h ^ h >> 13) * u32(0xC2B2AE35)
    return Launch([keys], (N,), {0: h ^ h >> 16})


@case
def bitonic_step(t: Inputs) -> Launch:
    data, at = t.ints(i32, 10**6, N), np.arange(N)
    wants_less = (at & 32 == 0) == (at & 256 == 0)
    want = np.where(wants_less, np.minimum(data, data[at ^ 32]), np.maximum(data, data[at ^ 32]))
    return Launch([data, u32(32), u32(256)], (N,), {0: want})


@case
def bitonic_local(t: Inputs) -> Launch:
    data = t.ints(i32, 10**6, 48, t.group)
    return Launch([data, Local(4 * t.group)], (data.size,), {0: np.sort(data)}, group=(t.group,))


@case
def rank_sort(t: Inputs) -> Launch:
    data = t.ints(i32, 1000, 768)
    return Launch([data, np.zeros(768, i32), i32(768)], (768,), {1: np.sort(data)})


@case
def search(t: Inputs) -> Launch:
    ordered, keys = np.sort(t.ints(i32, 10**6, 1000)), t.ints(i32, 10**6, 6144)
    return Launch([ordered, keys, np.zeros(6144, i32), i32(1000)], (6144,), {2: np.searchsorted(ordered, keys)})


@case
def scan(t: Inputs) -> Launch:
    data = t.ints(i32, 1000, 96, t.group)
    args = [data, np.zeros(data.size, i32), Local(4 * t.group)]
    return Launch(args, (data.size,), {1: data.cumsum(1)}, group=(t.group,))


@case
def dot_groups(t: Inputs) -> Launch:
    a, b = t.floats(192, t.group, low=0), t.floats(192, t.group, low=0)
    args = [a, b, t.floats(192), Local(4 * t.group)]
    return Launch(args, (a.size,), {2: (a.astype(float) * b).sum(1)}, group=(t.group,))


@case
def tile_transpose(t: Inputs) -> Launch:
    x = t.floats(96, 96)
    return Launch([x, t.floats(96, 96), i32(96)], (96, 96), {1: x.T}, group=(8, 8))


@case
def count_bytes(t: Inputs) -> Launch:
    data = t.ints(u8, 256, 3 * N)
    want = np.bincount(data, minlength=256)
    return Launch([data, np.zeros(256, u32), i32(data.size)], (6 * t.group,), {1: want}, group=(t.group,))


@case
def nearest(t: Inputs) -> Launch:
    points, centres = t.ints(i32, 64, 1536, 8).astype(f32), t.ints(i32, 64, 16, 8).astype(f32)
    want = ((points[:, None] - centres) ** 2).sum(2).argmin(1)
    return Launch([points, centres, np.zeros(1536, i32), i32(16), i32(8)], (1536,), {2: want})


@case
def layer_norm(t: Inputs) -> Launch:
    x = t.floats(384, 64)
    want = (x - x.mean(1, float, keepdims=True)) / np.sqrt(x.var(1, float, keepdims=True) + 1e-5)
    return Launch([x, t.floats(x.size), i32(64)], (384,), {1: want})


@case
def gelu(t: Inputs) -> Launch:
    x = t.floats(N, low=-3, high=3)
    v = x.astype(float)
    return Launch([x], (N // 4,), {0: 0.5 * v * (1 + np.tanh(0.7978846 * (v + 0.044715 * v**3)))})


@case
def scale4(t: Inputs) -> Launch:
    x = t.floats(N)
    return Launch([x, t.floats(N), f32(1.5)], (N // 4,), {1: 1.5 * x})


@case
def gemm_int8(t: Inputs) -> Launch:
    a, b = (t.ints(u8, 256, 64, 64).view(np.int8) for _ in range(2))
    return Launch([a, b, np.zeros(64 * 64, i32), i32(64)], (64, 64), {2: a.astype(int) @ b})


@case
def heat(t: Inputs) -> Launch:
    now = t.floats(96, 128)
    want = now.astype(float)
    want[1:-1, 1:-1] = (want[1:-1, :-2] + want[1:-1, 2:] + want[:-2, 1:-1] + want[2:, 1:-1]) / 4
    return Launch([now, t.floats(now.size), i32(128), i32(96)], (128, 96), {1: want})


@case
def chain(t: Inputs) -> Launch:
    x, y = np.full(3072, 0.5), np.arange(3072) / 8192
    for _ in range(8 * 32):
        x = y * x + 0.125
        y = x * y + 0.25
    return Launch([t.floats(3072), f32(0.5), i32(32)], (3072,), {0: y}, flops=3072 * 32 * 32)


@case
def gemm_tile16(t: Inputs) -> Launch:
    a, b = t.floats(96, 96, low=0), t.floats(96, 96, low=0)
    return Launch([i32(96), a, b, t.floats(96, 96)], (96, 96), {3: a.astype(float) @ b}, group=(16, 16),
                  flops=2 * 96**3)


@case
def row_maxima(t: Inputs) -> Launch:
    x = t.floats(96, 256)
    return Launch([x, t.floats(96), Local(4 * 256)], (256, 96), {1: x.max(1)}, group=(256, 1))


@case
def rectify(t: Inputs) -> Launch:
    x = t.floats(N)
    return Launch([x], (N,), {0: np.maximum(x, 0)})
