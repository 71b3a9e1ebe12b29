#!/usr/bin/env python3
"""Times `gputap kernels` beside cuobjdump on one library, and checks that both find the same."""

import argparse
import collections
import json
import shutil
import sys

from measuring import GPUTAP, interleaved

MIN_SPEEDUP = 2
MAX_MEGABYTES = 500


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", nargs="?", default="/usr/local/cuda/lib64/libcublasLt.so")
    parser.add_argument("--gputap", default=GPUTAP)
    parser.add_argument("--cuobjdump", default=shutil.which("cuobjdump"))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if not options.cuobjdump:
        parser.error("cuobjdump is not on PATH; name it with --cuobjdump")

    commands = {
        "gputap": [options.gputap, "kernels", "--json", options.library],
        "cuobjdump": [options.cuobjdump, "--dump-elf-symbols", options.library],
    }
    ours, theirs = (
        min(runs, key=lambda run: run.seconds)
        for runs in interleaved(commands, options.runs).values()
    )
    found = collections.Counter(
        kernel["symbol"]
        for kernel in json.loads(ours.output)
        for build in kernel["builds"]
        if build["target"].startswith("sm_")
    )
    expected = collections.Counter(
        line.split()[-1] for line in theirs.output.splitlines() if "STO_ENTRY" in line
    )

    for name, run, kernels in [("gputap", ours, found), ("cuobjdump", theirs, expected)]:
        print(f"{name:10} {run.seconds:6.2f} s {run.megabytes:6.0f} MB {kernels.total():7} kernels")
    speedup = theirs.seconds / ours.seconds
    print(f"{speedup:.1f} times as fast; the kernels {'agree' if found == expected else 'DIFFER'}")
    met = found == expected and speedup >= MIN_SPEEDUP and ours.megabytes < MAX_MEGABYTES
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
