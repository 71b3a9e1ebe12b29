"""Times recording and reporting OpenCL, beside uftrace and, if on PATH, Intel's cliloader."""

import shutil
import statistics
from typing import Callable

from measuring import BUILD, GPUTAP, RUN, Usage, bytes_in, fastest, interleaved, measure, require
from table import Table

ROUNDS = 5
LOAD = str(BUILD / "bench" / "opencl_load")
UFTRACE = [
    *"uftrace record --force --no-event --no-sched -b 4M -R ^cl@retval/i32".split(),
    *("-A", "clSetKernelArg@arg1/p,arg2/u32,arg3,arg4/p", "-A", "clFinish@arg1/p", "-A"),
    "clEnqueueNDRangeKernel@arg1/p,arg2/p,arg3/u32,arg4/p,arg5/p,arg6/p,arg7/u32,arg8/p,arg9/p",
]
INTERCEPT = [
    *"env CLI_ChromeCallLogging=1 CLI_ChromeTraceBufferingBlockingCallFlush=0".split(),
    *"CLI_ChromePerformanceTiming=1 CLI_DumpDir=intercepted cliloader".split(),
]


def loop_seconds(usage: Usage) -> float:
    return float(usage.output.split()[0]) / 1e9


def added(runs: dict[str, list[Usage]], figure: Callable[[Usage], float]) -> dict[str, float]:
    """What each tool adds to the untraced figure: the median over the rounds."""
    medians = {name: statistics.median(map(figure, usages)) for name, usages in runs.items()}
    return {name: median - medians["untraced"] for name, median in medians.items()}


def compare(
    arguments: list[str], tools: dict[str, list[str]], rounds: int
) -> dict[str, list[Usage]]:
    prefixes: dict[str, list[str]] = {"untraced": [], "gputap": RUN, **tools}
    return interleaved({name: [*run, LOAD, *arguments] for name, run in prefixes.items()}, rounds)


def calls(table: Table) -> None:
    count = 4_000_000
    for threads in (1, 2):
        runs = compare(["calls", str(count), str(threads)], {"uftrace": UFTRACE}, ROUNDS)
        each = added(runs, lambda usage: loop_seconds(usage) / count)
        work = "Added to a `clSetKernelArg`" if threads == 1 else "The same, on 2 threads"
        table.share(work, each["gputap"], "uftrace", each["uftrace"], 1 / 4)
    cpu = added(runs, lambda usage: usage.cpu_seconds / (2 * count))
    table.share(
        "CPU added a call, recorder included", cpu["gputap"], "uftrace", cpu["uftrace"], 1 / 3
    )
    table.at_most("On disk a call", bytes_in("trace") / (2 * count), 6, "bytes")


def launches(table: Table) -> None:
    count = 100_000
    tools = {"uftrace": UFTRACE}
    if shutil.which("cliloader"):
        tools["Intercept Layer"] = INTERCEPT
    runs = compare(["launches", str(count)], tools, 2 * ROUNDS)
    each = added(runs, lambda usage: loop_seconds(usage) / count)
    for peer, limit in zip(tools, (1 / 2, 1 / 5)):
        table.share(
            "Added to a launch with 4 arguments set", each["gputap"], peer, each[peer], limit
        )
    table.at_most("On disk a call, with launches", bytes_in("trace") / (5 * count), 6, "bytes")


def fixed_costs(table: Table) -> None:
    def outside_the_loop(usages: list[Usage]) -> float:
        return min(usage.seconds - loop_seconds(usage) for usage in usages)

    for count, rounds in [(0, 2 * ROUNDS), (30_000_000, ROUNDS)]:
        runs = compare(["calls", str(count)], {}, rounds)
        seconds = outside_the_loop(runs["gputap"]) - outside_the_loop(runs["untraced"])
        table.at_most(f"Added to start-up and exit, {count:,} calls", seconds, 0.010, "s")
    megabytes = added(runs, lambda usage: int(usage.output.split()[1]) / 1024)["gputap"]
    table.at_most("Memory added to the program", megabytes, 32, "MB")


def reports(table: Table) -> None:
    compare(["calls", "10000000"], {"uftrace": UFTRACE}, 1)
    ours = fastest([measure([GPUTAP, "report", "trace"]) for _ in range(ROUNDS)])
    table.race("`report`, 10M calls", ours, "uftrace", measure(["uftrace", "report"]), 1 / 10)
    measure([*RUN, LOAD, "calls", "100000000"])
    large = measure([GPUTAP, "report", "trace"])
    table.flat("`report`, 100M calls", large, "10M calls", ours, 2)


def run(table: Table) -> None:
    require("uftrace")
    table.heading("OpenCL")
    compare(["launches", "1"], {}, 1)  # Fills the driver's kernel cache.
    for part in (calls, launches, fixed_costs, reports):
        part(table)
