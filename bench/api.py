"""Times `run --api` and `shim`: a trivial call beside uftrace's, start-up, and generating."""

import os
from pathlib import Path

from measuring import GPUTAP, RUN, fastest, interleaved, measure, require
from table import Table, quantity

CALLS = "2000000"
ROUNDS = 7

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


def build() -> None:
    for name, text in [("trivial.h", HEADER), ("trivial.c", LIBRARY), ("main.c", PROGRAM)]:
        Path(name).write_text(text)
    measure(shim("trivial.h", os.path.abspath("libtrivial.so")) + ["-o", "shim.c"])
    for name in ["trivial", "shim"]:
        measure(["cc", "-O2", "-shared", "-fPIC", f"{name}.c", "-o", f"lib{name}.so"])
        measure(["cc", "-O2", "main.c", "-L.", f"-l{name}", "-Wl,-rpath,$ORIGIN", "-o", name])


def shim(header: str, library: str) -> list[str]:
    return [GPUTAP, "shim", header, "--style", "forward", "--library", library]


def calls(table: Table, traced: list[str]) -> None:
    uftrace = "uftrace record --force --no-event --no-sched -b 4M".split()
    uftrace += ["-A", "trivial@arg1/i32,arg2/i32", "-R", "trivial@retval/i32"]
    commands = {
        "untraced": ["./trivial", CALLS],
        "shim": ["./shim", CALLS],
        "gputap": [*traced, "--api", "trivial.h:libtrivial.so", "./trivial", CALLS],
        "uftrace": [*uftrace, "./trivial", CALLS],
    }
    seconds = {
        name: min(float(usage.output.split()[0]) for usage in usages) / 1e9
        for name, usages in interleaved(commands, ROUNDS).items()
    }
    added = {name: each - seconds["untraced"] for name, each in seconds.items()}
    table.share(
        "Added to a trivial call by `--api`", added["gputap"], "uftrace", added["uftrace"], 1 / 4
    )
    table.row("Added by a forwarding shim", quantity(added["shim"], "s"))


def starts(table: Table, traced: list[str]) -> None:
    sqlite = [*traced, "--api", "sqlite3.h:libsqlite3.so.0", "true"]
    table.at_most("Start-up with sqlite3.h, not cached", table.seconds(measure(sqlite)), 5, "s")
    runs = interleaved({"sqlite": sqlite, "bare": [*traced, "true"]}, 3 * ROUNDS)
    cached = table.seconds(fastest(runs["sqlite"])) - table.seconds(fastest(runs["bare"]))
    table.at_most("Added to start-up once it is cached", cached, 0.010, "s")


def run(table: Table) -> None:
    require("uftrace")
    table.heading("Any C library")
    build()
    traced = ["env", f"XDG_CACHE_HOME={os.getcwd()}", *RUN]
    calls(table, traced)
    starts(table, traced)
    shims = {
        "one function": shim("trivial.h", "libtrivial.so"),
        "sqlite3.h": shim("sqlite3.h", "libsqlite3.so.0"),
    }
    for name, usages in interleaved(shims, ROUNDS).items():
        table.row(f"`shim`, {name}", table.cost(fastest(usages)))
