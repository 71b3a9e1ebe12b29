"""Times what Python stacks add to a launch, and that other programs do not pay for them."""

import os

import opencl
from measuring import ROOT, RUN, Missing, interleaved, measure
from table import Table

ROUNDS = 15


def stacks(table: Table) -> None:
    usage = measure([*RUN, "/usr/bin/python3", str(ROOT / "bench" / "python_launches.py")])
    added = float(usage.output.split()[1]) / 1e9
    table.at_most("Added to a PyOpenCL launch by 30 frames", added, 0.4e-6, "s")


def other_programs(table: Table) -> None:
    before = os.environ.get("GPUTAP_BASELINE")
    if not before:
        raise Missing("GPUTAP_BASELINE does not name an earlier gputap program")
    for work, load in ("call", ["calls", "4000000"]), ("launch", ["launches", "100000"]):
        tools = {"now": RUN, "before": [before, *RUN[1:-1], "baseline"]}
        runs = interleaved(
            {name: [*run, opencl.LOAD, *load] for name, run in tools.items()}, ROUNDS
        )
        now, then = (min(map(opencl.loop_seconds, runs[name])) / int(load[1]) for name in tools)
        table.share(f"A traced {work} of a C program", now, "before Python stacks", then, 1)


def run(table: Table) -> None:
    table.heading("Python stacks")
    stacks(table)
    other_programs(table)
