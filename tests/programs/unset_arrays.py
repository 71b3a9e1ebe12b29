"""Usage: unset_arrays.py SCENE. PyOpenCL's own kernels on arrays that are not wholly written."""

import sys

import numpy as np
import pyopencl as cl
from pyopencl import algorithm, array

queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))


def short_sum(dtype=np.float32):
    values = array.empty(queue, 1000, dtype)
    values[:999].fill(1)
    array.sum(values).get()


def short_wide_sum():
    short_sum(np.float64)


def integer_sum():
    array.sum(array.empty(queue, 1000, np.int32)).get()


def integer_scan():
    array.cumsum(array.empty(queue, 5000, np.int32)).get()


def download():
    array.empty(queue, 1000, np.float32).get()
    array.arange(queue, 4, dtype=np.float32).get()


def compaction():
    values = array.to_device(queue, np.arange(5000, dtype=np.int32))
    kept, count, _ = algorithm.copy_if(values, "ary[i] % 3 == 0")
    kept.get()[: count.get()].sum()


globals()[sys.argv[1]]()
