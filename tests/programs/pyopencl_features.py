"""Uses pyopencl's reductions, scans, SVM, sub-buffers, out-of-order queues and binaries."""

import numpy as np
import pyopencl as cl
import pyopencl.array

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
numbers = cl.array.to_device(queue, np.arange(1000, dtype=np.int32))
print(cl.array.sum(numbers).get(), cl.array.cumsum(numbers).get()[-2])

source = "kernel void add(global int* values, int step) { values[get_global_id(0)] += step; }"
binaries = cl.Program(context, source).build().binaries
add = cl.Program(context, context.devices, binaries).build().add

shared = cl.csvm_empty(context, 64, np.int32)
cl.enqueue_svm_memfill(queue, cl.SVM(shared), np.int32(1))
add(queue, (64,), None, cl.SVM(shared), np.int32(41)).wait()
print(shared.sum())

unordered = cl.CommandQueue(
    context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
)
cl.wait_for_events(
    [add(unordered, (64,), None, numbers.data[at : at + 256], np.int32(at)) for at in (0, 1024)]
)
print(numbers.get().sum())
