"""Counts how often `gputap compare --fail-over 5%` fails equal runs, and catches a 30% slowdown."""

import subprocess
import sys

from measuring import BUILD, GPUTAP, measure
from table import Table

PROGRAM = str(BUILD / "tests" / "time" / "wasteful")
STEPS = 100_000
PAIRS = 100


def record(trace: str, steps: int) -> str:
    measure([GPUTAP, "run", "-q", "--overwrite", "-o", trace, PROGRAM, "none", "60", str(steps)])
    return trace


def status(before: str, after: str) -> int:
    command = [GPUTAP, "compare", "--fail-over", "5%", before, after]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 2:
        sys.exit(done.stderr)
    return done.returncode


def run(table: Table) -> None:
    table.heading(f"`compare --fail-over 5%`, {PAIRS} pairs of runs")
    alarms = missed = 0
    for _ in range(PAIRS):
        before = record("before", STEPS)
        alarms += status(before, record("same", STEPS)) != 0
        missed += status(before, record("slow", STEPS * 13 // 10)) != 1
    table.at_most("Equal runs that fail", alarms, PAIRS / 20, "")
    table.at_most("Runs 30% slower that pass", missed, PAIRS / 20, "")
