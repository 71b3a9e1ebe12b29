"""Usage: python_stacks.py SCENE... Makes traced calls from all kinds of Python frames, and prints
each one's stack as the interpreter sees it. It needs only the standard library, from 3.9 on."""

import asyncio
import atexit
import ctypes
import json
import multiprocessing
import os
import signal
import sys
import threading


def entry_point(library):
    """With no context it fails at once. Its size is the number of the call."""
    function = library("libOpenCL.so.1").clCreateBuffer
    function.argtypes = [ctypes.c_void_p, ctypes.c_ulong, ctypes.c_size_t, *[ctypes.c_void_p] * 2]
    return lambda number: function(None, 0, number, None, None)


CALLS = [entry_point(ctypes.CDLL), entry_point(ctypes.PyDLL)]  # The second keeps the GIL.
numbers = iter(range(1, 1 << 30))


def probe(frame_of=sys._getframe, write=os.write, pid=os.getpid, dumps=json.dumps, **facts):
    number, stack, frame = next(numbers), [], frame_of(1)
    while frame:
        stack.append([frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name])
        frame = frame.f_back
    write(1, dumps({"pid": pid(), "number": number, "stack": stack, **facts}).encode() + b"\n")
    CALLS[number % 2](number)


def generator():
    probe()
    yield
    yield from (probe() for _ in range(2))


async def coroutine():
    probe()
    await asyncio.sleep(0)
    probe()


async def coroutines():
    await asyncio.gather(coroutine(), coroutine())
    await coroutine()


class Größe:
    def __init__(self):
        probe()

    @property
    def 値(self):  # noqa: N802
        return [
            probe(),
            sorted([1, 2], key=lambda key: probe() or key),
        ]

    def __del__(self):
        probe()


def recurse(depth):
    return recurse(depth - 1) if depth else probe()


def frames():
    for _ in range(40):  # The interpreter specializes code that it has run often.
        list(generator())
        assert Größe().値
    asyncio.run(coroutines())
    try:
        raise ValueError
    except ValueError:
        probe()
    recurse(300)
    # Long steps between lines, forwards and back.
    source = "for _ in 1, 2:\n" + "\n" * 700 + "  probe(x=[\n" + "len(''),\n" * 300 + "])\nprobe()"
    for name in "far.py", "größe.py", "値.py", "🐍.py":
        exec(compile(source, name, "exec"))


def ending():
    atexit.register(lambda: probe())


def deep():
    sys.setrecursionlimit(2000)
    recurse(1500)


def threads():
    running = [threading.Thread(target=recurse, args=[depth]) for depth in range(8)]
    for thread in running:
        thread.start()
    for thread in running:
        thread.join()


def churn():
    """Each code object takes the address of the one before."""
    for i in range(300):
        exec(compile("\n" * (i % 7) + "probe()", f"made{i % 11}.py", "exec"))


def workers():
    for method in "fork", "spawn", "forkserver":
        recurse(2)
        worker = multiprocessing.get_context(method).Process(target=recurse, args=[2])
        worker.start()
        worker.join()
    for forks in True, False:  # The child's second stack is one that its parent has recorded.
        recurse(1)
        child = os.fork() if forks else child  # noqa: F821
    os.waitpid(child, 0) if child else os._exit(0)


def killed():
    probe()
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    for scene in sys.argv[1:]:
        globals()[scene]()
