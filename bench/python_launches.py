"""Prints the nanoseconds of a PyOpenCL launch under no Python frame, and what 30 frames add.

The loop and its clock are built-in functions, so a thread can run them with an empty stack.
"""

import _thread
import collections
import functools
import itertools
import operator
import statistics
import time
from typing import Any, Callable

import pyopencl as cl  # type: ignore[import]

BATCH = 200
ROUNDS = 300
FRAMES = 30


def under_frames(work: Callable[[], None], count: int) -> Callable[[], None]:
    """Each frame has a code object of its own, as in a real program."""
    for level in range(count):
        work = eval(compile("lambda: work()", f"level{level}.py", "eval"), {"work": work})
    return work


def time_launches(queue: Any, kernel: Any, frames: int) -> float:
    gate = cl.UserEvent(queue.context)  # It keeps the driver's threads idle meanwhile.
    cl.enqueue_barrier(queue, [gate])
    arguments = itertools.repeat((queue, kernel, (1,), None), BATCH)
    launches = itertools.starmap(cl.enqueue_nd_range_kernel, arguments)
    done = _thread.allocate_lock()
    done.acquire()
    clock = time.thread_time_ns
    steps: list[Callable[[], Any]] = [clock, functools.partial(collections.deque, launches, 0)]
    results: list[Any] = []
    work = functools.partial(results.extend, map(operator.call, [*steps, clock, done.release]))
    _thread.start_new_thread(under_frames(work, frames), ())
    done.acquire()
    gate.set_status(cl.command_execution_status.COMPLETE)
    queue.finish()
    return float(results[2] - results[0]) / BATCH


def main() -> None:
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    kernel = cl.Program(context, "kernel void nothing() {}").build().nothing
    rounds = [[time_launches(queue, kernel, n) for n in (0, FRAMES)] for _ in range(ROUNDS)]
    print(
        statistics.median(bare for bare, _ in rounds), statistics.median(b - a for a, b in rounds)
    )


if __name__ == "__main__":
    main()
