#!/usr/bin/env python3
"""Times recording and reporting OpenCL, beside uftrace and, if on PATH, Intel's cliloader."""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from typing import Callable

from measuring import GPUTAP, ROOT, Targets, Usage, bytes_in, interleaved, measure

LOAD = str(ROOT / "build" / "bench" / "opencl_load")
RUN = [GPUTAP, "run", "-q", "--overwrite", "-o", "trace"]
UFTRACE = [
    *"uftrace record --force --no-event --no-sched -b 4M -R ^cl@retval/i32".split(),
    *("-A", "clSetKernelArg@arg1/p,arg2/u32,arg3,arg4/p", "-A", "clFinish@arg1/p", "-A"),
    "clEnqueueNDRangeKernel@arg1/p,arg2/p,arg3/u32,arg4/p,arg5/p,arg6/p,arg7/u32,arg8/p,arg9/p",
]
INTERCEPT = [
    *"env CLI_ChromeCallLogging=1 CLI_ChromeTraceBufferingBlockingCallFlush=0".split(),
    *"CLI_ChromePerformanceTiming=1 CLI_DumpDir=intercepted cliloader".split(),
]


def loop_ns(usage: Usage) -> float:
    return float(usage.output.split()[0])


def added(runs: dict[str, list[Usage]], figure: Callable[[Usage], float]) -> dict[str, float]:
    """What each tool adds to the untraced figure: the median over the rounds."""
    medians = {name: statistics.median(map(figure, usages)) for name, usages in runs.items()}
    return {name: median - medians["untraced"] for name, median in medians.items()}


def compare(
    arguments: list[str], tools: dict[str, list[str]], rounds: int
) -> dict[str, list[Usage]]:
    prefixes: dict[str, list[str]] = {"untraced": [], "gputap": RUN, **tools}
    return interleaved({name: [*run, LOAD, *arguments] for name, run in prefixes.items()}, rounds)


def calls(targets: Targets, rounds: int) -> None:
    count = 4_000_000
    for threads in (1, 2):
        runs = compare(["calls", str(count), str(threads)], {"uftrace": UFTRACE}, rounds)
        ns = added(runs, lambda usage: loop_ns(usage) / count)
        work = f"ns added a call, {threads} thread(s)"
        targets.share(work, ns["gputap"], "uftrace", ns["uftrace"], 1 / 4)
        cpu = added(runs, lambda usage: usage.cpu_seconds * 1e9 / (count * threads))
        targets.share(f"CPU {work}", cpu["gputap"], "uftrace", cpu["uftrace"], 1 / 3)
    targets.at_most("On disk a call", bytes_in("trace") / (2 * count), 6, "bytes")


def launches(targets: Targets, rounds: int) -> None:
    count = 100_000
    tools = {"uftrace": UFTRACE}
    if shutil.which("cliloader"):
        tools["Intercept Layer"] = INTERCEPT
    runs = compare(["launches", str(count)], tools, 2 * rounds)
    ns = added(runs, lambda usage: loop_ns(usage) / count)
    for peer, limit in zip(tools, (1 / 2, 1 / 5)):
        targets.share("ns added a launch", ns["gputap"], peer, ns[peer], limit)
    targets.at_most("On disk a call, with launches", bytes_in("trace") / (5 * count), 6, "bytes")


def reports(targets: Targets, rounds: int) -> None:
    compare(["calls", "10000000"], {"uftrace": UFTRACE}, 1)
    theirs = measure(["uftrace", "report"]).seconds
    ours = min((measure([GPUTAP, "report", "trace"]) for _ in range(rounds)), key=seconds)
    targets.share("Seconds to report 10M calls", ours.seconds, "uftrace", theirs, 1 / 10)
    targets.at_most("Memory to report 10M calls", ours.megabytes, 200, "MB")
    measure([*RUN, LOAD, "calls", "100000000"])
    large = measure([GPUTAP, "report", "trace"])
    work = f"Memory to report 100M calls, in {large.seconds:.1f} s"
    targets.at_most(work, large.megabytes, 2 * ours.megabytes, "MB")


def seconds(usage: Usage) -> float:
    return usage.seconds


def fixed_costs(targets: Targets, rounds: int) -> None:
    def outside_the_loop(usages: list[Usage]) -> float:
        return min(1000 * usage.seconds - loop_ns(usage) / 1e6 for usage in usages)

    for count in (0, 30_000_000):
        runs = compare(["calls", str(count)], {}, 2 * rounds)
        ms = outside_the_loop(runs["gputap"]) - outside_the_loop(runs["untraced"])
        targets.at_most(f"Start-up and exit added, {count:,} calls", ms, 10, "ms")
        megabytes = added(runs, lambda usage: int(usage.output.split()[1]) / 1024)["gputap"]
        targets.at_most(f"Memory added to the program, {count:,} calls", megabytes, 32, "MB")


def main() -> int:
    parts = {part.__name__: part for part in (calls, launches, reports, fixed_costs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if not shutil.which("uftrace"):
        parser.error("uftrace is not on PATH; run scripts/setup bench")
    targets = Targets()
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
        os.chdir(folder)
        measure([*RUN, LOAD, "launches", "1"])  # Fills the driver's kernel cache.
        measure([LOAD, "launches", "1"])
        for name in options.parts or parts:
            parts[name](targets, options.rounds)
    return 0 if targets.all_met else 1


if __name__ == "__main__":
    sys.exit(main())
