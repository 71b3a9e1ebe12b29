"""Usage: python_sites.py SCENE NUMBER. PyOpenCL programs with planted mistakes."""

import contextlib
import ctypes
import sys
import time

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = "kernel void root(global float* x, float less) { x[0] = sqrt(x[0] - less); }"
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
root = cl.Program(context, SOURCE).build(cache_dir=False).root  # build
values = cl.array.to_device(queue, np.full(4, 4, np.float32))


def step(less):
    root(queue, (1,), None, values.data, np.float32(less))  # launch


def mistakes(less):
    step(less)
    values.get()  # read
    root.program.get_info(cl.program_info.BINARIES)  # binaries
    with contextlib.suppress(cl.Error):
        cl.Buffer(context, cl.mem_flags.READ_WRITE, 1 << 60)  # failure
    kept = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4096)  # leak
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(kept))


def prepare():
    end = time.thread_time() + 0.02
    while time.thread_time() < end:
        sum(range(20000))  # spin


def slow_host(steps):
    for _ in range(int(steps)):
        prepare()  # prepare
        step(0)
        queue.finish()


globals()[sys.argv[1]](float(sys.argv[2]))
