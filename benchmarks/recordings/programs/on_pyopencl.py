"""PyOpenCL's own kernels: element by element, a reduction and a scan."""

import numpy as np
import pyopencl as cl
from pyopencl import array, clmath

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
values = np.random.default_rng(0).random(1 << 20, np.float32)
x = array.to_device(queue, values)
counts = array.to_device(queue, (values * 10).astype(np.int32))
assert np.isclose(
    array.dot(clmath.exp(x) * 2 + x, x).get(), (np.exp(values) * 2 + values) @ values, rtol=1e-3
)
assert array.cumsum(counts).get()[-1] == counts.get().sum()
