"""Measures --values, --capture, check and diff, beside the Intercept Layer if it is on PATH."""

import json
import os
import shutil
import sys
from pathlib import Path

from measuring import BUILD, GPUTAP, Usage, bytes_in, measure
from table import Table, quantity

LOAD = str(BUILD / "bench" / "values_load")
BUFFER_BYTES = 16 << 20
SETUP_BUFFERS = 4  # Three fills and the launch that compiles.
LAUNCHES = 20
PEER_LAUNCHES = 6
ROUNDS = 2
# The share of the peer's added time that each may add.
SHARES = {"run --values": 1 / 10, "check": 1 / 10, "run --capture": 1 / 5}
DIFF_LAUNCHES = 112  # Over 1.5 GB a trace.
ODD_ELEMENT = 1234567
MAX_DIFF_MEGABYTES = 300
LONG_RUN_LAUNCHES = 20_000
MAX_CHECK_BYTES = 100


def traced(verb: str, trace: str, *arguments: object) -> list[str]:
    return [GPUTAP, *verb.split(), "-o", trace, "--overwrite", "--", LOAD, *map(str, arguments)]


def launch_seconds(usage: Usage) -> float:
    return float(usage.output.split()[0]) / 1e9


def peer_seconds(data: str) -> float:
    peer = [*"env CLI_CaptureReplay=1 cliloader -q --dump-dir".split(), os.path.abspath("peer")]
    usage = measure([*peer, LOAD, data, str(PEER_LAUNCHES)])
    if bytes_in("peer") < PEER_LAUNCHES * BUFFER_BYTES:
        sys.exit("cliloader captured nothing")
    shutil.rmtree("peer")
    return launch_seconds(usage)


def recording(table: Table, data: str) -> None:
    """Each row has the round with the worst ratio."""
    commands = {"untraced": [LOAD, data, str(LAUNCHES)]}
    commands |= {verb: traced(verb, "trace", data, LAUNCHES) for verb in SHARES}
    rounds = []
    for _ in range(ROUNDS):
        seconds = {name: launch_seconds(measure(command)) for name, command in commands.items()}
        if shutil.which("cliloader"):
            seconds["peer"] = peer_seconds(data)
        rounds.append({name: each - seconds["untraced"] for name, each in seconds.items()})
    for verb, limit in SHARES.items():
        work = f"Added a launch by `{verb}`, {data} data"
        worst = max(rounds, key=lambda added: added[verb] / added.get("peer", 1))
        if "peer" in worst:
            table.share(work, worst[verb], "Intercept Layer", worst["peer"], limit)
        else:
            table.row(work, quantity(worst[verb], "s"))
    stored = bytes_in("trace") / ((LAUNCHES + SETUP_BUFFERS) * BUFFER_BYTES)
    table.at_most("Stored, of the new bytes", round(100 * stored), 100, "%")


def diff(table: Table, work: str, odd: int, *options: str) -> None:
    """Compares the trace `a` with a run that has one element off from launch `odd` on."""
    measure(traced("run --capture", "b", "noisy", DIFF_LAUNCHES, odd))
    expected = None if options else (odd + SETUP_BUFFERS, ODD_ELEMENT)
    usage = measure([GPUTAP, "diff", "--json", "a", "b", *options], status=1 if expected else 0)
    first = json.loads(usage.output)["first"]
    if expected != (first and (first["launch"], first["index"])):
        sys.exit(f"diff found {first}")
    is_small = usage.megabytes <= MAX_DIFF_MEGABYTES
    table.row(work, table.cost(usage), target=f"{MAX_DIFF_MEGABYTES} MB", met=is_small)


def check_size(table: Table) -> None:
    program = BUILD / "tests" / "programs" / "long_run"
    measure([GPUTAP, "check", "-o", "long", "--", str(program), str(LONG_RUN_LAUNCHES // 2)])
    size = sum(file.stat().st_size for file in Path("long").glob("*.calls"))
    work = "Trace of `check`, a launch with its 8 calls"
    table.at_most(work, round(size / LONG_RUN_LAUNCHES), MAX_CHECK_BYTES, "B")


def run(table: Table) -> None:
    table.heading("Values: three 16 MiB buffers, of which each launch changes one")
    for data in ("smooth", "noisy", "sparse", "constant"):
        recording(table, data)
    check_size(table)
    measure(traced("run --capture", "a", "noisy", DIFF_LAUNCHES))
    size = quantity(bytes_in("a") / 1e9, "GB")
    diff(table, f"`diff`, two traces of {size} that part at the end", DIFF_LAUNCHES)
    diff(table, "The same, all within the tolerance", 0, "--atol", "2")
