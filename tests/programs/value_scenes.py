"""Runs the scenes that its arguments name, each as NAME[:ARGUMENT,...], and prints the results."""

import os
import sys
import threading
from pathlib import Path

import numpy as np
import pyopencl as cl

N = 256
f32 = np.float32
flags = cl.mem_flags
real = np.float64 if os.environ.get("REAL") == "double" else f32
PARTICLE = np.dtype([("id", "i4"), ("position", "f4", (2, 2)), ("mass", "f8")], align=True)
LEFTOVER = float(os.environ.get("LEFTOVER", "-nan"))

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
source = Path(__file__).with_name("values.cl").read_text()
options = f"-DREAL={os.environ.get('REAL', 'float')}"
program = cl.Program(context, source).build(options, cache_dir=False)


def launch(name, *arguments, size=(N,), on=queue, after=None):
    kernel = cl.Kernel(program, name) if isinstance(name, str) else name
    for index, argument in enumerate(arguments):
        kernel.set_arg(index, argument)
    return cl.enqueue_nd_range_kernel(on, kernel, size, None, wait_for=after)


def ramp(count=N):
    return np.arange(1, count + 1, dtype=real)


def filled(array, more=0):
    return cl.Buffer(context, flags.READ_WRITE | flags.COPY_HOST_PTR | more, hostbuf=array)


def unset(count=N):
    """A buffer that no transfer has set: a map for reading stands in for the allocator's past."""
    buffer = cl.Buffer(context, flags.READ_WRITE, count * real().itemsize)
    view, _ = cl.enqueue_map_buffer(queue, buffer, cl.map_flags.READ, 0, count, real)
    view[:] = LEFTOVER
    view.base.release().wait()
    return buffer


def say(buffer, after=None):
    array = np.empty(buffer.size // real().itemsize, real)
    cl.enqueue_copy(queue, array, buffer, wait_for=after)
    print(array.sum())


def types(value="1.5"):
    names = "i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split()
    arrays = [np.arange(8, dtype=name) for name in names]
    arrays += [np.ones((8, 4), f32), np.ones((8, 4), f32), np.zeros(8, PARTICLE), np.zeros(8, "u2")]
    scalars = np.int32(3), f32(value), cl.LocalMemory(64)
    launch("every_type", *map(filled, arrays), *scalars, size=(1,))


def spoiled():
    for which in range(5):
        zeros = [filled(np.zeros(8 * size, "u1")) for size in (2, 8, 16, PARTICLE.itemsize, 2)]
        launch("spoil", *zeros, np.int32(which), size=(1,))


def buffers():
    whole = filled(ramp(4 * N))
    launch("scale", f32(2), whole[1024:2048], whole[2048:3072])
    launch("scale", f32(2), whole, whole)
    launch("scale", f32(2), whole[0:1024], whole, size=(4,))
    hidden = filled(ramp(), flags.HOST_NO_ACCESS)
    launch("bump", hidden, f32(1))
    own = ramp()
    in_place = cl.Buffer(context, flags.READ_WRITE | flags.USE_HOST_PTR, hostbuf=own)
    launch("scale", f32(3), hidden, in_place)
    pinned = filled(ramp(), flags.ALLOC_HOST_PTR)
    view, _ = cl.enqueue_map_buffer(queue, pinned, cl.map_flags.READ, 0, N, f32)
    launch("scale", f32(5), pinned, whole)
    print(view.sum(), pinned.get_info(cl.mem_info.MAP_COUNT))
    view.base.release()
    say(whole)
    say(in_place)


def images():
    form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    pixels = ramp(3 * 5 * 4).reshape(3, 5, 4)
    first = cl.Image(context, flags.READ_ONLY | flags.COPY_HOST_PTR, form, (5, 3), hostbuf=pixels)
    second = cl.Image(context, flags.WRITE_ONLY, form, (5, 3))
    sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)
    launch("shift", first, sampler, second, size=(5, 3))
    cl.enqueue_copy(queue, pixels, second, origin=(0, 0), region=(5, 3))
    print(pixels.sum())


def shared(array):
    memory = cl.fsvm_empty_like(context, array)
    memory[:] = array
    return memory


def address(array):
    return array.__array_interface__["data"][0]


def pointers():
    data = shared(ramp(2 * N))
    launch("bump", cl.SVM(data[N:]), f32(1)).wait()
    launch("double_span", np.array([N, address(data[8:])], "u8")).wait()
    nodes = [shared(np.zeros(1, [("next", "u8"), ("value", "f4"), ("pad", "f4")])) for _ in "abc"]
    for number, node in enumerate(nodes):
        node[0] = (address(nodes[number + 1]) if number < 2 else 0, 10**number, 0)
    total = filled(ramp(1))
    launch("walk", cl.SVM(nodes[0]), total, size=(1,)).wait()
    # With reads left to the queue, it is too late to follow pointers.
    gate = cl.UserEvent(context)
    done = launch("walk", cl.SVM(nodes[0]), total, size=(1,), after=[gate])
    gate.set_status(cl.command_execution_status.COMPLETE)
    say(total, [done])
    print(data.sum())


def cloned():
    data = filled(ramp())
    original = cl.Kernel(program, "bump")
    original.set_args(data, f32(1))
    clone = original.clone()
    original.set_arg(1, f32(10))
    launch(clone)
    launch(original)
    say(data)


def gated():
    """Launches wait for a user event, across queues, and a write follows close behind them."""
    unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    other = cl.CommandQueue(context, properties=unordered)
    data, out = filled(ramp()), filled(ramp())
    gate = cl.UserEvent(context)
    first = launch("bump", data, f32(1), after=[gate])
    second = launch("scale", f32(2), data, out, on=other, after=[first])
    zeroed = cl.enqueue_fill_buffer(other, data, f32(0), 0, data.size, wait_for=[second])
    last = launch("bump", out, f32(1), on=other, after=[zeroed])
    gate.set_status(cl.command_execution_status.COMPLETE)
    queue.flush()
    other.flush()
    say(out, [last])


def threads(shares_queue=""):
    def work(data, number):
        own = queue if shares_queue else cl.CommandQueue(context)
        for _ in range(20):
            launch("bump", data, f32(number), on=own)
        own.finish()

    common = filled(ramp())
    datas = [common if shares_queue else filled(ramp()) for _ in range(4)]
    workers = [threading.Thread(target=work, args=(data, n + 1)) for n, data in enumerate(datas)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    for data in datas:
        say(data)


def steps(count="6", odd="0", by="0"):
    """Scales and bumps in turn. Before step `odd`, the host moves one element by `by`."""
    data, out = filled(ramp() / 3), unset()
    for step in range(1, int(count) + 1):
        if step == int(odd):
            host = np.empty(N, real)
            cl.enqueue_copy(queue, host, data)
            host[100] += real(by)
            cl.enqueue_copy(queue, data, host)
        launch("scale", real(1.25), data, out)
        launch("bump", data, real(step))
    say(out)


def bumps(*amounts):
    for amount in amounts:
        launch("bump", filled(ramp()), real(amount))


def partial():
    launch("scale", real(2), filled(ramp()), unset(), size=(N // 2,))


def partial_twice(factor):
    """Its first elements are zeros, so only the min and max can show the factor."""
    data, out = filled(np.maximum(ramp() - 100, 0)), unset()
    for _ in range(2):
        launch("scale", real(factor), data, out, size=(N // 2,))


def integers():
    launch("put", filled(ramp()), np.uint32(0x7FC00000))


def untyped():
    launch("opaque", filled(ramp()), np.uint32(0x7FC00000))


def infinite():
    data, out = filled(ramp() - 10), unset()
    launch("divide", data, out)
    launch("scale", real(0), out, data)


def from_host(way):
    host = ramp()
    host[17] = np.nan
    data = filled(host if way == "create" else ramp())
    if way == "write":
        cl.enqueue_copy(queue, data, host)
    if way == "map":
        view, _ = cl.enqueue_map_buffer(queue, data, cl.map_flags.WRITE, 0, N, real)
        view[:] = host
        view.base.release()
    if way == "copy":
        cl.enqueue_copy(queue, data, filled(host))
    cl.enqueue_copy(queue, data, host[:4])  # A later transfer that is not to blame.
    launch("scale", real(2), data, unset())


def noise(count):
    random = np.random.default_rng(1)
    for _ in range(int(count)):
        launch("bump", filled(random.random(1 << 18, f32)), f32(1))


def crash():
    data = filled(ramp())
    launch("bump", data, f32(1))
    launch("poke", data, np.uint64(1 << 60), size=(1,))


for word in sys.argv[1:]:
    name, _, arguments = word.partition(":")
    globals()[name](*filter(None, arguments.split(",")))
    queue.finish()
