"""Makes noise in Python and doubles it on the device, which has to wait for each batch."""

import random

import numpy as np
import pyopencl as cl  # type: ignore[import]
import pyopencl.array  # type: ignore[import]


def make_batch() -> list[float]:
    return [random.gauss(0, 1) for _ in range(50_000)]


queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
for _ in range(40):
    batch = cl.array.to_device(queue, np.array(make_batch(), np.float32))
    batch *= 2
queue.finish()
