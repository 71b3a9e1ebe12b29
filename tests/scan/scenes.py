"""Runs the scenes that its arguments name. Their buffers have several pieces."""

import sys

import numpy as np
import pyopencl as cl

SOURCE = """
typedef struct { int id; float weight[2]; double mass; } Mixed;
typedef struct __attribute__((packed)) { char tag; float value; } Packed;
kernel void bump(global float* data, float by) { data[get_global_id(0)] += by; }
kernel void put(global float* data, int at, float value) { data[at] = value; }
kernel void put_mixed(global Mixed* data, int at, float value) { data[at].mass = value; }
kernel void put_packed(global Packed* data, int at, float value) { data[at].value = value; }
kernel void put_half(global half* data, int at, float value) { vstore_half(value, at, data); }
kernel void put_bits(global uint* data, int at, float value) { data[at] = 0x12345; }
kernel void put_char(global char* data, int at, float value) { data[at] = (char)as_int(value); }
kernel void put_behind(global ulong* table, int at, float value) {
  ((global float*)table[40000])[at] = value;
}
"""
COUNT = 100_003
f32 = np.float32
flags = cl.mem_flags
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build(cache_dir=False)
random = np.random.default_rng(1)


def filled(array, more=flags.READ_WRITE):
    return cl.Buffer(context, flags.COPY_HOST_PTR | more, hostbuf=array)


def put(data, at, value, kernel="put", on=queue):
    cl.Kernel(program, kernel)(on, (1,), None, data, np.int32(at), f32(value)).wait()


def layouts():
    """Random bits hold leftover NaNs of every width."""
    for kernel, size in ("put", 4), ("put_mixed", 24), ("put_packed", 5), ("put_half", 2):
        data = filled(random.integers(0, 256, COUNT * size, np.uint8))
        for at, value in (70_000, 1), (5, np.inf), (COUNT - 1, np.nan):
            put(data, at, value, kernel)
    for size in 1, 240, 241, 1025, 131072, 131072 + 17:
        put(filled(random.integers(0, 256, size, np.uint8)), 0, 1.1, "put_char")
    for more in flags.WRITE_ONLY, flags.HOST_NO_ACCESS:
        put(filled(np.ones(COUNT, f32), more), 90_000, 2)
    put(filled(np.ones(COUNT, f32))[4096:300_000], 60_000, 2)
    unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    put(filled(np.ones(COUNT, f32)), 1, 2, on=cl.CommandQueue(context, properties=unordered))


def finite():
    """Numbers of either sign, which the kernel takes its quick way through."""
    for kernel, kind in ("put", f32), ("put_half", np.float16), ("put_bits", np.uint32):
        data = filled(random.normal(0, 1000, COUNT).astype(np.int32).astype(kind))
        for at, value in (70_000, -60_000), (300, 60_000), (40_000, -np.inf):
            put(data, at, value, kernel)


def pointers():
    target = cl.fsvm_empty(context, COUNT, f32)
    table = cl.fsvm_empty(context, 50_000, np.uint64)
    target[:], table[:] = 1, 0
    table[40_000] = target.ctypes.data
    put(cl.SVM(target[3:]), 7, 2)


def new_nan_among_old():
    array = np.ones(COUNT, f32)
    array[[10, 80_001]] = np.nan
    data = filled(array)
    put(data, 3, 2)
    put(data, 80_002, np.nan)


def old_nans(overwritten):
    array = np.ones(COUNT, f32)
    array[[10, 80_001]] = np.nan
    data = filled(array)
    put(data, 10, 2)
    put(data, overwritten, 0, "put_bits")
    cl.enqueue_copy(queue, array, data)


def old_nan_is_read():
    old_nans(80_002)


def old_nan_is_overwritten():
    old_nans(80_001)


def slow_kernel():
    """It ends long after the wait for it has been given up."""
    source = """kernel void slow(global float* data, global volatile int* flag) {
      while (*flag == 0) {}
      data[70000] = NAN;
    }"""
    flag = cl.fsvm_empty(context, 1, np.int32)
    flag[0] = 0
    data = filled(np.ones(COUNT, f32))
    cl.Program(context, source).build(cache_dir=False).slow(queue, (1,), None, data, cl.SVM(flag))
    flag[0] = 1
    queue.finish()


def references():
    before = context.reference_count
    for _ in range(2):
        put(filled(np.ones(COUNT, f32)), 1, 2)
        print(context.reference_count - before)


def writes_between_launches():
    """Each pair of launches has 7 written between them, in another way."""
    seven = np.full(1, 7, f32)
    other = cl.CommandQueue(context)

    def around(data, write):
        put(data, 1, 2)
        write(data)
        put(data, 1, 3)

    def fresh():
        queue.finish()
        return filled(np.ones(COUNT, f32))

    def mapped(data):
        return cl.enqueue_map_buffer(queue, data, cl.map_flags.WRITE, 0, 1, f32)[0]

    def through_map(data):
        view = mapped(data)
        view[0] = 7
        view.base.release().wait()

    around(fresh(), lambda data: cl.enqueue_copy(other, data, seven))
    around(fresh(), lambda data: cl.enqueue_fill_buffer(queue, data, seven, 0, 4))
    around(fresh(), lambda data: put(data[:4096], 0, 7, on=other))
    around(fresh(), through_map)

    whole = fresh()
    view = mapped(whole)
    around(whole[:4096], lambda _: view.fill(7))
    view.base.release().wait()

    own = np.ones(COUNT, f32)
    around(cl.Buffer(context, flags.USE_HOST_PTR, hostbuf=own), lambda _: own.fill(7))
    shared = cl.fsvm_empty(context, COUNT, f32)
    shared[:] = 1
    around(cl.SVM(shared), lambda _: shared.fill(7))

    # The write is enqueued before the first launch, and runs after it.
    source = """kernel void late(global float* data, global volatile int* flag) {
      while (*flag == 0) {}
      data[0] = 7;
    }"""
    late = cl.Program(context, source).build(cache_dir=False).late
    data, flag = fresh(), cl.fsvm_empty(context, 1, np.int32)
    flag[0] = 0
    late(other, (1,), None, data, cl.SVM(flag))
    other.flush()
    around(data, lambda _: (flag.fill(1), other.finish()))


def with_const(body, first, second, preamble=""):
    source = f"{preamble} kernel void k(global const float* in, global float* out) {{ {body} }}"
    kernel = cl.Program(context, source).build(cache_dir=False).k
    return lambda: kernel(queue, (1,), None, first, second).wait()


def const_input():
    first, second = (filled(np.ones(COUNT, f32)) for _ in range(2))
    launch = with_const("out[0] += vload2(0, in).x + *(in + 1);", first, second)
    for _ in range(3):
        launch()


def const_is_written():
    """Each launch writes 7 to its const argument, in another way."""
    for body, preamble in (
        ("*(global float*)in = 7;", ""),
        ("*(global float*)(size_t)in = 7;", ""),
        ("set(in);", "void set(global const float p[]) { *(global float*)p = 7; }"),
        ("union { global const float* a; global float* b; } u = {in}; *u.b = 7;", ""),
        ("global const float* volatile p = in; **(global float* volatile*)&p = 7;", ""),
        (
            "struct { global const float* p; } s = {in}; *(global float*)*(volatile ulong*)&s = 7;",
            "",
        ),
        ("\n#ifdef POCL_DEVICE_ADDRESS_BITS\n*(global float*)in = 7;\n#endif\n", ""),
    ):
        with_const(body, *(filled(np.ones(COUNT, f32)) for _ in range(2)), preamble)()
    for view in (lambda whole: whole, lambda whole: whole[:4096]):
        data = filled(np.ones(COUNT, f32))
        with_const("out[0] = 7;", data, view(data))()


def stored_launch(shift=3):
    """What tests/formats/scenes.c does."""
    source = """typedef struct { float factor; int shift; } Step;
    kernel void advance(Step step, global float* x) {
      x[get_global_id(0)] = step.factor * x[get_global_id(0)] + step.shift;
    }"""
    step = np.array((0.5, shift), "f4, i4")[()]
    advance = cl.Program(context, source).build(cache_dir=False).advance
    advance(queue, (40_000,), None, step, filled(np.arange(40_000, dtype=f32))).wait()


def stored_launch_changed():
    stored_launch(4)


def chain():
    data = filled(np.ones(COUNT, f32))
    for value in 2, 3, np.nan:
        put(data, 70_000, value)


for name in sys.argv[1:]:
    globals()[name]()
