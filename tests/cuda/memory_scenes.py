"""Usage: memory_scenes.py SCENE. Allocates through the driver, and reports blocks to
the real libc10 in the order in which PyTorch's caching allocator does."""

import ctypes
import functools
import sys
from ctypes import byref, c_int, c_int64, c_size_t, c_uint16, c_uint64, c_void_p

MIB = 1 << 20
TOO_MUCH = 8 << 30
cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuInit(0)
cuda.cuMemAlloc_v2.argtypes = [c_void_p, c_size_t]
cuda.cuMemFree_v2.argtypes = [c_uint64]
cuda.cuMemAddressReserve.argtypes = [c_void_p, c_size_t, c_size_t, c_uint64, c_uint64]
cuda.cuMemCreate.argtypes = [c_void_p, c_size_t, c_void_p, c_uint64]
cuda.cuMemMap.argtypes = [c_uint64, c_size_t, c_size_t, c_uint64, c_uint64]
cuda.cuMemUnmap.argtypes = [c_uint64, c_size_t]
cuda.cuMemRelease.argtypes = [c_uint64]
FIRST_GPU = 1  # A c10::Device has its type in the low byte, and its index above.
ON_FIRST_GPU = (c_int * 8)(1, 0, 1, 0)  # A CUmemAllocationProp.


@functools.cache
def reporters():
    c10 = ctypes.CDLL(f"{sys.prefix}/lib/libc10.so")
    usage = c10._ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE
    usage.argtypes = [c_uint64, c_int64, c_size_t, c_size_t, c_uint16]
    failure = c10._ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE
    failure.argtypes = [c_int64, c_size_t, c_size_t, c_uint16]
    return usage, failure


def pool():
    usage, failure = reporters()
    other, spare, first, second = (c_uint64() for _ in range(4))
    cuda.cuMemAlloc_v2(byref(other), 3 * MIB)  # other library
    cuda.cuMemAlloc_v2(byref(spare), 2 * MIB)
    usage(spare, MIB, MIB, 2 * MIB, FIRST_GPU)
    usage(spare, -MIB, 0, 2 * MIB, FIRST_GPU)
    for size in TOO_MUCH, 20 * MIB:  # The first try fails, and the cache is given back.
        if cuda.cuMemAlloc_v2(byref(first), size) != 0:
            cuda.cuMemFree_v2(spare)
    for i in range(5):
        usage(first.value + 4 * i * MIB, 4 * MIB, 0, 20 * MIB, FIRST_GPU)  # weights
    cuda.cuMemAlloc_v2(byref(second), 10 * MIB)
    usage(second, 7 * MIB, 0, 30 * MIB, FIRST_GPU)  # batch
    for i in 1, 3:
        usage(first.value + 4 * i * MIB, -4 * MIB, 0, 30 * MIB, FIRST_GPU)
    for _ in range(2):
        cuda.cuMemAlloc_v2(byref(spare), TOO_MUCH)
    failure(6 * MIB, 19 * MIB, 30 * MIB, FIRST_GPU)  # refused


def expandable():
    usage, _ = reporters()
    start, handle = c_uint64(), c_uint64()
    cuda.cuMemAddressReserve(byref(start), 16 * MIB, 0, 0, 0)
    for i in range(4):
        cuda.cuMemCreate(byref(handle), 2 * MIB, ON_FIRST_GPU, 0)
        cuda.cuMemMap(start.value + 2 * i * MIB, 2 * MIB, 0, handle, 0)
    usage(start, 7 * MIB, 0, 8 * MIB, FIRST_GPU)
    usage(start, -7 * MIB, 0, 8 * MIB, FIRST_GPU)
    usage(start, 3 * MIB, 0, 8 * MIB, FIRST_GPU)
    cuda.cuMemAlloc_v2(byref(c_uint64()), MIB)


def kinds():
    start, handle = c_uint64(), c_uint64()
    cuda.cuMemAddressReserve(byref(start), 16 * MIB, 0, 0, 0)
    for _ in range(2):
        for i in range(3):
            cuda.cuMemCreate(byref(handle), 2 * MIB, ON_FIRST_GPU, 0)  # mapped twice
            cuda.cuMemMap(start.value + 4 * i * MIB, 2 * MIB, 0, handle, 0)
            cuda.cuMemMap(start.value + (4 * i + 2) * MIB, 2 * MIB, 0, handle, 0)
            cuda.cuMemRelease(handle)
        cuda.cuMemCreate(byref(handle), 4 * MIB, ON_FIRST_GPU, 0)  # never mapped
        if _ == 0:
            cuda.cuMemRelease(handle)
            cuda.cuMemUnmap(start, 12 * MIB)
    two_floats = 0x20 | 2 << 32
    cuda.cuArrayCreate_v2(byref(c_void_p()), (c_size_t * 3)(512, 256, two_floats))  # array
    cuda.cuMemAllocAsync(byref(c_uint64()), c_size_t(MIB // 2), None)  # stream-ordered


def second_device():
    context = c_void_p()
    for device in 1, 0, 1:
        cuda.cuDevicePrimaryCtxRetain(byref(context), device)
        cuda.cuCtxSetCurrent(context)
        if device == 0:
            cuda.cuMemAlloc_v2(byref(c_uint64()), MIB)
    cuda.cuMemAlloc_v2(byref(c_uint64()), TOO_MUCH)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
