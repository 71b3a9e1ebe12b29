"""Usage: frameworks.py torch|memory|nan|model|triton|graph|profiler|jax|cupy.

Prints a result to compare.
"""

import sys


def run_torch():
    import torch

    torch.manual_seed(1)
    layer = torch.nn.Linear(64, 64).cuda()
    with torch.cuda.nvtx.range("step"):
        layer(torch.ones(8, 64, device="cuda")).relu().sum().backward()
    print(layer.weight.grad.sum().item())


def run_memory():
    """Prints PyTorch's own figures for the moment at which it runs out."""
    import torch

    weights = [torch.ones(3 << 20, device="cuda") for _ in range(8)]
    del weights[::2]
    try:
        torch.empty(1 << 42, dtype=torch.uint8, device="cuda")
    except torch.cuda.OutOfMemoryError:
        print(torch.cuda.memory_allocated(), torch.cuda.memory_reserved())
        print(torch.cuda.max_memory_allocated())


def run_nan():
    import torch

    values = torch.arange(8.0, device="cuda")
    print((4 - values).sqrt().isnan().sum().item())


def run_model():
    """On the device that is named next, and with another factor if one follows."""
    import torch

    torch.manual_seed(1)
    device, factor = sys.argv[2], float((sys.argv[3:] or [2])[0])
    layer = torch.nn.Linear(64, 64).to(device)
    (layer(torch.rand(8, 64).to(device)).tanh() * factor).sum().backward()
    print(f"{layer.weight.grad.sum().item():.0f}")


def run_triton():
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def scale(values, count, factor, BLOCK: tl.constexpr):
        at = tl.arange(0, BLOCK)
        tl.store(values + at, tl.load(values + at, mask=at < count) * factor, mask=at < count)

    values = torch.ones(60, device="cuda")
    scale[(1,)](values, 60, 2.5, BLOCK=64)
    scale[(1,)](values, 50, 2.0, BLOCK=128)
    print(values.sum().item())


def run_graph():
    import torch

    values = torch.ones(64, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        values.sin_()
    for _ in range(3):
        graph.replay()
    print(values.sum().item())


def run_profiler():
    import torch

    values = torch.ones(64, device="cuda")
    with torch.profiler.profile() as profile:
        values.sin_()
        torch.cuda.synchronize()
    print(sum("sin_kernel" in event.name for event in profile.events()))


def run_jax():
    import jax

    print(jax.jit(lambda x: (x * 2).sum())(jax.numpy.arange(64.0)))


def run_cupy():
    import cupy

    source = 'extern "C" __global__ void fill(float* out, float v) { out[threadIdx.x] = v; }'
    values = cupy.zeros(32, cupy.float32)
    cupy.RawKernel(source, "fill")((1,), (32,), (values, cupy.float32(1.5)))
    print(values.sum())


globals()["run_" + sys.argv[1]]()
