"""Arrays, maths and reductions as pyopencl generates them, checked against NumPy."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pyopencl.clmath as clmath

queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
a, b = np.random.default_rng(1).uniform(0, 1, (2, 5001)).astype(np.float32)
on_a, on_b = cla.to_device(queue, a), cla.to_device(queue, b)

np.testing.assert_allclose((2 * on_a + on_b).get(), 2 * a + b, rtol=1e-6)
np.testing.assert_allclose(clmath.exp(on_a[3:]).get(), np.exp(a[3:]), rtol=1e-6)
np.testing.assert_allclose(cla.dot(on_a, on_b).get(), a @ b, rtol=1e-5)
np.testing.assert_equal(cla.max(on_b).get(), b.max())
np.testing.assert_equal(cla.sum(cla.arange(queue, 70000, dtype=np.int64)).get(), 70000 * 69999 // 2)
print("right")
