"""Usage: tensor_scenes.py FILE SCENE [ARGUMENT...]. Launches kernels on tensors in a pool of 1 GiB,
whose blocks it reports to the real libc10. FILE gets the bytes of the pool that were touched."""

import ctypes
import mmap
import os
import shutil
import sys
from ctypes import byref, c_float, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

from memory_scenes import FIRST_GPU, MIB, ON_FIRST_GPU, cuda, reporters

POOL = 1024 * MIB
libc = ctypes.CDLL(None)
pool, handle, module, stream = c_uint64(), c_uint64(), c_void_p(), c_void_p()
cuda.cuMemAddressReserve(byref(pool), POOL, 0, 0, 0)
libc.madvise(pool, c_size_t(POOL), mmap.MADV_NOHUGEPAGE)
cuda.cuMemCreate(byref(handle), POOL, ON_FIRST_GPU, 0)
cuda.cuMemMap(pool, POOL, 0, handle, 0)
cuda.cuModuleLoadData(byref(module), Path("tensors.cubin").read_bytes())
cuda.cuStreamCreate(byref(stream), 0)


def report(address, change):
    reporters()[0](address, change, 0, POOL, FIRST_GPU)
    return address


def launch(symbol, *arguments):
    function = c_void_p()
    cuda.cuModuleGetFunction(byref(function), module, symbol)
    pointers = (c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
    cuda.cuLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, stream, pointers, None)


def root(source, target, shift):
    launch(b"_Z4rootPKvfPv", c_uint64(source), c_float(shift), c_uint64(target))


def eager(shift, launches=1):
    first, second = (report(pool.value + at * MIB, MIB) for at in (100, 500))
    for _ in range(int(launches)):
        root(first, second + 256, float(shift))


def padded(count):
    """PyTorch itself makes the output, from an allocator that hands out a block of the pool."""
    import torch

    @ctypes.CFUNCTYPE(c_void_p, ctypes.POINTER(c_uint64), c_void_p, c_size_t)
    def allocate(result, _allocator, _size):
        result[0], result[1], result[2], result[3] = report(pool.value, 512), 0, 0, 0xFF00
        return ctypes.addressof(result.contents)

    keys = torch._C._dispatch_keys(torch.ones(1)).raw_repr()
    methods = (c_void_p * 3)(None, None, ctypes.cast(allocate, c_void_p))
    allocator = c_void_p(ctypes.addressof(methods))
    ctypes.CDLL(f"{sys.prefix}/lib/libtorch_cpu.so", ctypes.RTLD_GLOBAL)
    empty = libc[
        "_ZN2at6detail13empty_genericEN3c108ArrayRefIlEEPNS1_9AllocatorENS1_14DispatchKeySetENS1_"
        "10ScalarTypeESt8optionalINS1_12MemoryFormatEE"
    ]
    size, rank, float32 = c_uint64(int(count)), c_uint64(1), 6
    empty(byref(c_uint64()), byref(size), rank, byref(allocator), c_uint64(keys), float32, 0)
    root(report(pool.value + MIB, 512), pool.value, 4)


def triton(output_type):
    """As Triton does, it puts the code and its signature in the cache during the run."""
    entry = Path(os.environ["TRITON_CACHE_DIR"], "ENTRY")
    entry.mkdir(parents=True)
    code = Path(shutil.copy("triton.cubin", entry / "triton_4root.cubin"))
    types = {"in_ptr0": "!tt.ptr<f32>", "shift": "f32", "out_ptr0": f"!tt.ptr<{output_type}>"}
    signature = ", ".join(f'%{name}: {kind} loc("{name}"(#loc))' for name, kind in types.items())
    code.with_suffix(".ttir").write_text(f"tt.func public @triton_4root({signature}) {{\n")
    cuda.cuModuleLoadData(byref(module), code.read_bytes())
    first, second = (report(pool.value + at * MIB, MIB) for at in (100, 500))
    launch(b"triton_4root", c_uint64(first), c_float(-1), c_uint64(second))


def graph():
    """By the time of the launch, the pool has other blocks in those places."""
    first, second = (report(pool.value + at * MIB, MIB) for at in (100, 500))
    captured, executable = c_void_p(), c_void_p()
    cuda.cuStreamBeginCapture_v2(stream, 0)
    root(first, second, 1)
    cuda.cuStreamEndCapture(stream, byref(captured))
    for block in first, second:
        report(block, -MIB)
    report(second, 512)
    cuda.cuGraphInstantiateWithFlags(byref(executable), captured, c_uint64(0))
    cuda.cuGraphLaunch(executable, stream)


def in_operator(how, shift):
    """The kernel's pointers have no type, and the operator's tensors give them one."""
    import torch

    def implementation(x, shift):
        result = torch.zeros_like(x)
        for tensor in x, result:
            cuda.cuMemHostRegister_v2(c_void_p(tensor.data_ptr()), c_size_t(tensor.nbytes), 0)
        root(x.data_ptr(), result.data_ptr(), shift)
        return result

    library = torch.library.Library("scenes", "DEF")
    library.define("root(Tensor x, float shift) -> Tensor")
    library.impl("root", implementation, "CPU")
    x = torch.ones(8, 8)
    x[2, 5] = 0
    x[7] = float("inf")
    captured, executable = c_void_p(), c_void_p()
    if how == "graph":
        cuda.cuStreamBeginCapture_v2(stream, 0)
    result = torch.ops.scenes.root(x, float(shift))  # operator
    if how == "graph":
        cuda.cuStreamEndCapture(stream, byref(captured))
        cuda.cuGraphInstantiateWithFlags(byref(executable), captured, c_uint64(0))
        cuda.cuGraphLaunch(executable, stream)
    cuda.cuStreamSynchronize(stream)
    assert result[0, 0] > 0


def mapped(how, offset):
    """The map has 4 rows of 8 bfloat16, 64 bytes apart. The kernel spoils the given byte."""
    byte = c_int(int(offset))
    tensor_map = (c_uint64 * 16)()
    sizes, strides, ones = (c_uint64 * 2)(8, 4), (c_uint64 * 1)(64), (c_uint32 * 2)(1, 1)
    bfloat16 = 9
    cuda.cuTensorMapEncodeTiled(
        tensor_map, bfloat16, 2, pool, sizes, strides, ones, ones, 0, 0, 0, 0
    )
    if how == "moved":
        cuda.cuTensorMapReplaceAddress(tensor_map, c_uint64(pool.value + MIB))
    if how != "pointer":
        return launch(b"_Z5spoil14CUtensorMap_sti", tensor_map, byte)
    copy = c_uint64()
    cuda.cuMemAlloc_v2(byref(copy), 128)
    cuda.cuMemcpyHtoD_v2(copy, tensor_map, c_size_t(128))
    launch(b"_Z13spoil_throughPK14CUtensorMap_sti", copy, byte)


globals()[sys.argv[2]](*sys.argv[3:])
cuda.cuStreamSynchronize(stream)
pages = ctypes.create_string_buffer(POOL // mmap.PAGESIZE)
libc.mincore(pool, c_size_t(POOL), pages)
Path(sys.argv[1]).write_text(str(pages.raw.count(1) * mmap.PAGESIZE))
