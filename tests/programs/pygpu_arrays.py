"""libgpuarray generates each kernel, and compiles and links it with a header held in memory."""

import numpy as np
import pygpu

context = pygpu.init("opencl0:0")
values = np.arange(24, dtype=np.float32).reshape(4, 6)
array = pygpu.array(values, context=context, cls=pygpu._array.ndgpuarray)
print(np.asarray((array * 2)[::2, 1:].copy()))
