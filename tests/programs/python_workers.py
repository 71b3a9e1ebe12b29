"""Usage: python_workers.py METHOD. Calls OpenCL once, then twice in each of three workers."""

import ctypes
import multiprocessing
import sys

opencl = ctypes.CDLL("libOpenCL.so.1")


def work():
    opencl.clFinish(None)
    opencl.clFinish(None)


if __name__ == "__main__":
    opencl.clFlush(None)
    workers = [multiprocessing.get_context(sys.argv[1]).Process(target=work) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
