#!/usr/bin/env python3
"""Times `gputap kernels` beside cuobjdump on one library, and checks that both find the same."""

import argparse
import collections
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MIN_SPEEDUP = 2
MAX_MEGABYTES = 500


def measure(command: list[str], output: Path) -> tuple[float, float]:
    """Returns the wall seconds and peak megabytes of a run."""
    with output.open("wb") as stream:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=stream, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", nargs="?", default="/usr/local/cuda/lib64/libcublasLt.so")
    parser.add_argument("--gputap", default=str(ROOT / "build" / "bin" / "gputap"))
    parser.add_argument("--cuobjdump", default=shutil.which("cuobjdump"))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if not options.cuobjdump:
        parser.error("cuobjdump is not on PATH; name it with --cuobjdump")

    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours"), Path(folder, "theirs")
        our_runs, their_runs = [], []
        for _ in range(options.runs):
            our_runs.append(measure([options.gputap, "kernels", "--json", options.library], ours))
            their_runs.append(
                measure([options.cuobjdump, "--dump-elf-symbols", options.library], theirs)
            )
        found = collections.Counter(
            kernel["symbol"]
            for kernel in json.loads(ours.read_text())
            for build in kernel["builds"]
            if build["target"].startswith("sm_")
        )
        expected = collections.Counter(
            line.split()[-1] for line in theirs.read_text().splitlines() if "STO_ENTRY" in line
        )

    for name, runs, kernels in [("gputap", our_runs, found), ("cuobjdump", their_runs, expected)]:
        seconds, megabytes = min(runs)
        print(f"{name:10} {seconds:6.2f} s {megabytes:6.0f} MB {kernels.total():7} kernels")
    speedup = min(their_runs)[0] / min(our_runs)[0]
    print(f"{speedup:.1f} times as fast; the kernels {'agree' if found == expected else 'DIFFER'}")
    met = found == expected and speedup >= MIN_SPEEDUP and min(our_runs)[1] < MAX_MEGABYTES
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
