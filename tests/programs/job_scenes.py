"""Whole runs for diff, compare and replay: SCENE ARGUMENT..."""

import glob
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pyopencl as cl

ADD = "kernel void add(global float* data, float by) { data[get_global_id(0)] += by; }"
TWICE = "kernel void twice(global float* data) { data[get_global_id(0)] *= 2; }"
GRIND = """kernel void k(global float* data, int rounds) {
  for (volatile int i = 0; i < rounds * %d; ++i);
  data[get_global_id(0)] += %d;
}"""
COUNT = """global int counter = 0;
int next(void) { return ++counter; }
kernel void count(global float* data) { data[0] = next(); }
kernel void count_locally(global float* data) { static global int calls; data[0] = ++calls; }
constant int table[] = {4, 5};
kernel void look_up(global float* data) { data[0] = table[get_global_id(0)]; }"""

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)


def build(source, options=""):
    return cl.Program(context, source).build(options, cache_dir=False)


def ones(count=64):
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    return cl.Buffer(context, flags, hostbuf=np.ones(count, np.float32))


def adds(amount, count="3", size="64", on=queue):
    """The amount is BY, or BY@PLACE for data that has a peak there."""
    kernel, data = build(ADD).add, ones(int(size))
    by, _, place = str(amount).partition("@")
    if place:
        cl.enqueue_copy(on, data, np.float32([9]), dst_offset=4 * int(place))
    for _ in range(int(count)):
        kernel(on, (int(size),), None, data, np.float32(by))
    on.finish()


def doubles(way, value, leftover="0"):
    """Element 5 gets a value that doubling leaves as it is, and the upper half holds leftovers."""
    kernel, data = build(TWICE).twice, cl.Buffer(context, cl.mem_flags.READ_WRITE, 256)
    host = np.full(32, way != "alone", np.float32)
    host[5] = float(value)
    # A map for reading stands in for the allocator's past.
    view, _ = cl.enqueue_map_buffer(queue, data, cl.map_flags.READ, 0, 64, np.float32)
    view[:] = float(leftover)
    view.base.release().wait()
    if way == "map":
        access = cl.map_flags.READ | cl.map_flags.WRITE
        view, _ = cl.enqueue_map_buffer(queue, data, access, 0, 32, np.float32)
        view[:] = host
        view.base.release().wait()
    else:
        cl.enqueue_copy(queue, data, host)
    if way == "copy":
        source, data = data, ones()
        cl.enqueue_copy(queue, data, source)
    kernel(queue, (32,), None, data)


def killed(count):
    adds(1, count)
    os.kill(os.getpid(), signal.SIGKILL)


def gives_up():
    adds(1)
    sys.exit(4)


def threads(*amounts):
    """One after another, but all alive at once, so that no two share an id."""
    turns = [threading.Event() for _ in range(len(amounts) + 1)]

    def work(number):
        turns[number].wait()
        adds(amounts[number], on=cl.CommandQueue(context))
        turns[number + 1].set()

    for number in range(len(amounts)):
        threading.Thread(target=work, args=(number,)).start()
    turns[0].set()
    turns[-1].wait()


def worker():
    adds(os.environ["BY"])


def workers(*amounts):
    for by in amounts:
        subprocess.run(
            [sys.executable, __file__, "worker"], env=os.environ | {"BY": by}, check=True
        )


def waiting_worker(state):
    adds(1)
    if state == "busy":
        never = cl.UserEvent(context)
        build(ADD).add(queue, (1,), None, ones(), np.float32(1), wait_for=[never])
    signal.signal(signal.SIGSEGV, signal.SIG_DFL)  # LLVM has a handler, which returns.
    print(flush=True)
    signal.pause()


def ends_worker(name, state="idle"):
    command = [sys.executable, __file__, "waiting_worker", state]
    child = subprocess.Popen(command, stdout=subprocess.PIPE)
    child.stdout.readline()
    child.send_signal(signal.Signals[name])
    # Every kernel tells the signal of a child that is not yet reaped.
    os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    while glob.glob(f"{os.environ['_GPUTAP_TRACE']}/*.{child.pid}.*.pool"):
        time.sleep(0.01)
    child.wait()


def untyped(by):
    source = "kernel void raw(global void* p, float by) { ((global float*)p)[0] += by; }"
    build(source).raw(queue, (1,), None, ones(), np.float32(by))


def variants(*codes):
    """Kernels that are all called k. Each is WORK/STEP[/LAUNCHES]."""
    for code in codes:
        work, step, count = map(int, f"{code}/20".split("/")[:3])
        kernel, data = build(GRIND % (work, step)).k, ones()
        for _ in range(count):
            kernel(queue, (1,), None, data, np.int32(1000))
        queue.finish()


def now_and_then(factor):
    kernel, data = build(GRIND % (1, 1)).k, ones()
    for step in range(200):
        kernel(queue, (1,), None, data, np.int32(20_000 * (int(factor) if step % 5 == 0 else 1)))


def pauses(seconds):
    kernel, data = build(GRIND % (100, 1)).k, ones()
    for step in range(40):
        kernel(queue, (1,), None, data, np.int32(1000)).wait()
        time.sleep(float(seconds) if step == 20 else 0)


def counted():
    program = build(COUNT, "-cl-std=CL2.0")
    for name in ("look_up", "count", "count", "count_locally", "count_locally"):
        cl.Kernel(program, name)(queue, (1,), None, ones())


def specialized():
    module = b"\x03\x02\x23\x07kernel void put(global float* data) { data[0] = CONSTANT; }"
    for value in (42, 43):
        program = cl._cl._create_program_with_il(context, module)
        program.set_specialization_constant(7, np.int32(value))
        program._build(options=b"", devices=None)
        kernel, data = cl.Kernel(program, "put"), ones()
        kernel.set_arg(0, data)
        cl.enqueue_nd_range_kernel(queue, kernel, (1,), None).wait()


globals()[sys.argv[1]](*sys.argv[2:])
queue.finish()
