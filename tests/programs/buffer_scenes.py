"""Usage: buffer_scenes.py SCENE. Holds OpenCL buffers in several ways."""

import collections
import os
import resource
import signal
import sys

import numpy as np
import pyopencl as cl

MIB = 1 << 20
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
Buffer = cl.Buffer
AT_ONCE = cl.mem_flags.ALLOC_HOST_PTR


def use(buffer, on=queue):
    cl.enqueue_copy(on, np.empty(4, np.uint8), buffer)


def fill_up():
    with open("/proc/self/statm") as sizes:
        limit = int(sizes.read().split()[0]) * resource.getpagesize() + 600 * MIB
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    kept = [Buffer(context, AT_ONCE, MIB)]  # table
    while True:
        kept.append(Buffer(context, AT_ONCE, 64 * MIB))  # fills up
        print(len(kept) - 1, flush=True)


def die(end):
    kept = [Buffer(context, AT_ONCE, MIB) for _ in range(3)]  # held at death
    end()
    return kept


def killed():
    die(lambda: os.kill(os.getpid(), signal.SIGKILL))


def aborted():
    die(os.abort)


def too_large():
    try:
        Buffer(context, AT_ONCE, 1 << 50)  # too large
    except cl.Error:
        pass


def steps():
    weights = [Buffer(context, AT_ONCE, MIB) for _ in range(200)]
    leaked, recent, epoch = [], collections.deque(maxlen=45), []
    for step in range(100):
        use(weights[step])
        use(Buffer(context, AT_ONCE, 2 * MIB))
        leaked.append(Buffer(context, AT_ONCE, 1024))  # leaks
        recent.append(Buffer(context, AT_ONCE, 2048))
        epoch = epoch if step % 50 else []
        epoch.append(Buffer(context, AT_ONCE, 4096))


def kinds():
    whole = Buffer(context, cl.mem_flags.READ_WRITE, 4 * MIB)  # whole
    part = whole.get_sub_region(0, MIB)
    del whole
    shared = cl.SVMAllocation(context, 2 * MIB, 0, cl.svm_mem_flags.READ_WRITE)  # shared
    rgba = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    image = cl.Image(context, cl.mem_flags.READ_WRITE, rgba, (256, 256))  # image
    return part, shared, image


def two_devices():
    buffers = [Buffer(context, cl.mem_flags.READ_WRITE, size * MIB) for size in (1, 2)]
    for buffer, device in zip(buffers, context.devices):
        use(buffer, cl.CommandQueue(context, device))


globals()[sys.argv[1]]()
