"""Counts the bytes that `check` reads and holds on a GPU, by way of the stand-in CUDA driver."""

import os

from measuring import GPUTAP, ROOT, Missing, Usage, measure, torch_python
from shapes import STAND_INS
from table import Table

MIB = 1 << 20
LAUNCHES = 10
MAX_READ_MIB = 8
LARGE_MEGABYTES = 4000
MAX_HOST_MEGABYTES = 256


def check(*arguments: str) -> tuple[Usage, list[int]]:
    """With the bytes copied to the host, those scanned on the device, and the most allocated."""
    path = ":".join(str(STAND_INS / name) for name in ("cuda", "cudart", "cupti"))
    setting = ["env", "-C", str(STAND_INS), f"LD_LIBRARY_PATH={path}", "STAND_IN_TRAFFIC=1"]
    trace = ["-o", os.path.abspath("trace"), "--overwrite"]
    usage = measure([*setting, GPUTAP, "check", *trace, *arguments])
    return usage, [int(word) for word in usage.output.split()[:3]]


def pool(table: Table, place: str) -> None:
    scene = [str(ROOT / "tests/cuda/tensor_scenes.py"), os.path.abspath("touched"), "eager", "1"]
    command = ["--scan-on", place, "--type", "float", "--", torch_python(), "-B", *scene]
    # The difference leaves out the kernel's self-test.
    one, more = (check(*command, str(count))[1] for count in (1, 1 + LAUNCHES))
    copied, scanned = ((more[i] - one[i]) / LAUNCHES for i in (0, 1))
    work = f"Read a launch on the {place}, two 1 MiB tensors in a 1 GiB pool"
    table.at_most(work, (copied + scanned) / MIB, MAX_READ_MIB, "MiB")
    table.row("Of that, over the bus", f"{copied / 1024:,.0f} KiB")


def run(table: Table) -> None:
    if not (STAND_INS / "scans").exists():
        raise Missing("the stand-in driver was not built, for want of the CUDA 13 toolkit")
    table.heading("Scanning, on the CUDA stand-in")
    for place in ("device", "host"):
        pool(table, place)
    # The stand-in's device memory is part of the process.
    usage, (_, _, on_device) = check("--", "./scans", "large", str(LARGE_MEGABYTES))
    work = "Host memory for `check` of a 4 GB buffer"
    table.at_most(work, usage.megabytes - on_device / MIB, MAX_HOST_MEGABYTES, "MB")
