"""Spends 0.2 s of CPU time in each of several kinds of frame. It needs no package."""

import asyncio
import hashlib
import subprocess
import sys
import threading
import time


def spin(seconds=0.2):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(2000))


def on_a_thread():
    spin()


def generator():
    yield spin()


async def coroutine():
    spin()


def without_the_gil(data=bytes(1 << 22)):
    end = time.thread_time() + 0.2
    while time.thread_time() < end:
        hashlib.sha512(data)  # native


def churn():
    """Each code object takes the address of the one before."""
    for _ in range(10):
        exec(compile("spin(0.02)", "one.py", "exec"))
        exec(compile("\nspin(0.02)", "other.py", "exec"))


def in_a_child():
    spin()


if sys.argv[1:]:
    in_a_child()
else:
    thread = threading.Thread(target=on_a_thread)
    thread.start()
    thread.join()
    list(generator())
    asyncio.run(coroutine())
    without_the_gil()
    churn()
    subprocess.run([sys.executable, __file__, "child"], check=True)
