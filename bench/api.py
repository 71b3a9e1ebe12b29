#!/usr/bin/env python3
"""Times `gputap run --api`: a trivial call beside uftrace's, start-up, and an uncached build."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from measuring import GPUTAP, measure

MAX_SHARE_OF_UFTRACE = 0.25
MAX_CACHED_MS = 10
MAX_UNCACHED_S = 5

HEADER = "int trivial(int a, int b);\n"
LIBRARY = "int trivial(int a, int b) { return a + b; }\n"
PROGRAM = """
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include "trivial.h"
int main(int argc, char** argv) {
  const int calls = atoi(argv[argc - 1]);
  struct timespec start, end;
  int sum = trivial(0, 0);
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (int i = 0; i < calls; ++i) sum ^= trivial(i, 1);
  clock_gettime(CLOCK_MONOTONIC, &end);
  printf("%f %d", ((end.tv_sec - start.tv_sec) * 1e9 + end.tv_nsec - start.tv_nsec) / calls, sum);
}
"""


def output_of(*command: str) -> str:
    return measure(list(command)).output


def seconds_of(*command: str) -> float:
    return measure(list(command)).seconds


def build(gputap: str) -> None:
    for name, text in [("trivial.h", HEADER), ("trivial.c", LIBRARY), ("main.c", PROGRAM)]:
        Path(name).write_text(text)
    forward = ["--style", "forward", "--library", os.path.abspath("libtrivial.so")]
    output_of(gputap, "shim", "trivial.h", *forward, "-o", "shim.c")
    for name in ["trivial", "shim"]:
        output_of("cc", "-O2", "-shared", "-fPIC", f"{name}.c", "-o", f"lib{name}.so")
        output_of("cc", "-O2", "main.c", "-L.", f"-l{name}", "-Wl,-rpath,$ORIGIN", "-o", name)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gputap", default=GPUTAP)
    parser.add_argument("--calls", default="2000000")
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    if not shutil.which("uftrace"):
        parser.error("uftrace is not on PATH; install it")
    gputap = os.path.abspath(options.gputap)
    run = [gputap, "run", "-q", "--overwrite", "-o", "trace"]
    uftrace = "uftrace record --force --no-event --no-sched -b 4M".split()
    uftrace += ["-A", "trivial@arg1/i32,arg2/i32", "-R", "trivial@retval/i32"]
    commands = {
        "untraced": ["./trivial"],
        "shim": ["./shim"],
        "gputap": [*run, "--api", "trivial.h:libtrivial.so", "./trivial"],
        "uftrace": [*uftrace, "./trivial"],
    }
    sqlite = [*run, "--api", "sqlite3.h:libsqlite3.so.0", "true"]

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_CACHE_HOME"] = folder
        build(gputap)
        uncached_s = seconds_of(*sqlite)
        starts = [(seconds_of(*sqlite), seconds_of(*run, "true")) for _ in range(3 * options.runs)]
        ns = {name: float("inf") for name in commands}
        for _ in range(options.runs):
            for name, command in commands.items():
                ns[name] = min(ns[name], float(output_of(*command, options.calls).split()[0]))

    added = {name: value - ns["untraced"] for name, value in ns.items()}
    share = added["gputap"] / added["uftrace"]
    cached_ms = 1000 * (min(pair[0] for pair in starts) - min(pair[1] for pair in starts))
    print(f"a traced call adds {added['gputap']:.1f} ns, and {added['uftrace']:.1f} ns in uftrace")
    print(f"that is {share:.2f} of uftrace's (at most {MAX_SHARE_OF_UFTRACE})")
    print(f"a forwarded call adds {added['shim']:.1f} ns")
    print(f"sqlite3.h cached adds {cached_ms:.1f} ms (under {MAX_CACHED_MS})")
    print(f"sqlite3.h uncached takes {uncached_s:.2f} s (under {MAX_UNCACHED_S})")
    met = share <= MAX_SHARE_OF_UFTRACE and cached_ms < MAX_CACHED_MS
    return 0 if met and uncached_s < MAX_UNCACHED_S else 1


if __name__ == "__main__":
    sys.exit(main())
