"""Measures check --for all, beside the untraced program and Oclgrind."""

from measuring import BUILD, GPUTAP, interleaved, measure, require
from table import Table
from values import launch_seconds

LOAD = str(BUILD / "bench" / "hazards_load")
KERNELS = {"multiply": "A product of 160 x 160 matrices", "stream": "A sum of 32 MiB arrays"}
LAUNCHES = "50"
ROUNDS = 5


def run(table: Table) -> None:
    require("oclgrind")
    table.heading("A launch under `check --for all`")
    check = [GPUTAP, "check", "--for", "all", "-o", "trace", "--overwrite", "--"]
    for kernel, work in KERNELS.items():
        program = [LOAD, kernel, LAUNCHES]
        runs = interleaved({"untraced": program, "checked": [*check, *program]}, ROUNDS)
        untraced, checked = (min(map(launch_seconds, usages)) for usages in runs.values())
        table.share(work, checked, "untraced", untraced, 2)
        if kernel == "multiply":  # For the other, Oclgrind takes minutes and gigabytes.
            simulated = launch_seconds(measure(["oclgrind", LOAD, kernel, "1"]))
            table.share("The same", checked, "Oclgrind", simulated, 1 / 100)
