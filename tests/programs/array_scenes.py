"""Runs the scene NAME on PyOpenCL's arrays, whose kernels share names across element types."""

import sys

import numpy as np
import pyopencl as cl
from pyopencl import array

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)


def full(value, dtype):
    return array.to_device(queue, np.full(64, value, dtype))


def complex_quotient(dtype, value):
    numbers = full(float(value), dtype)
    (numbers / numbers).get()


def sums():
    """The bits of the first sum are a NaN as a float. The second is infinite."""
    array.sum(full(-1, "int32")).get()
    array.sum(full(3e38, "float32")).get()


def reloaded(value):
    """Runs a kernel from the binary of a program that is gone by then."""
    source = "typedef float real; kernel void invert(global real* x) { *x = 1 / *x; }"
    binaries = cl.Program(context, source).build(cache_dir=False).binaries
    program = cl.Program(context, context.devices, binaries).build()
    program.invert(queue, (1,), None, full(float(value), "float32").data)


def unions(kernel):
    source = """
    typedef union { float first; float all[2]; } Floats;
    typedef union { float narrow[2]; double wide; } Mixed;
    kernel void floats(global Floats* x) { x->all[1] = NAN; }
    kernel void mixed(global Mixed* x) { x->narrow[0] = NAN; }
    """
    program = cl.Program(context, source).build(cache_dir=False)
    cl.Kernel(program, kernel)(queue, (1,), None, full(0, "float32").data)


globals()[sys.argv[1]](*sys.argv[2:])
queue.finish()
