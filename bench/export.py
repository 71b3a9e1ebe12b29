#!/usr/bin/env python3
"""Times `show` and `export` beside uftrace, on the same calls with the same arguments."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from measuring import GPUTAP, Targets, Usage, measure
from opencl import LOAD, RUN, UFTRACE

MAX_SHARE_OF_UFTRACE = 1 / 5
FORMATS = ["chrome", "perfetto", "csv", "sqlite"]
OUTPUT = Path("output")


def into_file(*command: str) -> list[str]:
    return ["sh", "-c", f'exec "$@" >{OUTPUT}', "sh", *command]


def export(name: str) -> list[str]:
    return [GPUTAP, "export", "trace", "--format", name, "-o", str(OUTPUT)]


def write(command: list[str]) -> tuple[Usage, int]:
    """What it took to make the output, and its size."""
    usage, size = measure(command), OUTPUT.stat().st_size
    OUTPUT.unlink()
    return usage, size


def race(targets: Targets, load: list[str], calls: int, rounds: int) -> None:
    measure([*RUN, LOAD, *load])
    measure([*UFTRACE, LOAD, *load])
    commands = {
        "uftrace replay": into_file("uftrace", "replay"),
        "show": into_file(GPUTAP, "show", "trace"),
        "show --json": into_file(GPUTAP, "show", "--json", "trace"),
        "uftrace dump --chrome": into_file("uftrace", "dump", "--chrome"),
        **{name: export(name) for name in FORMATS},
    }
    runs = [{name: write(command) for name, command in commands.items()} for _ in range(rounds)]
    print(f"\n{' '.join(load)}, for each call:")
    ns = {}
    for name in commands:
        usage, size = min((run[name] for run in runs), key=lambda result: result[0].seconds)
        ns[name] = usage.seconds * 1e9 / calls
        cost = f"{ns[name]:6.0f} ns {usage.cpu_seconds * 1e9 / calls:6.0f} ns of CPU"
        print(f"  {name:22}{cost} {size / calls:4.0f} bytes; peak {usage.megabytes:.0f} MB")
    for ours, peer in (("chrome", "uftrace dump --chrome"), ("show", "uftrace replay")):
        targets.share(f"ns a call, {ours}", ns[ours], peer, ns[peer], MAX_SHARE_OF_UFTRACE)


def flat_memory(targets: Targets, launches: int) -> None:
    peaks = []
    for count in (launches, 10 * launches):
        measure([*RUN, LOAD, "launches", str(count)])
        peaks.append({name: write(export(name))[0].megabytes for name in FORMATS})
    print()
    for name in FORMATS:
        work = f"Memory for {name} of {10 * launches:,} launches"
        targets.at_most(work, peaks[1][name], 1.5 * peaks[0][name], "MB")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=2_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not shutil.which("uftrace"):
        parser.error("uftrace is not on PATH; install it")
    targets = Targets()
    launches = options.calls // 5  # Each comes with four calls that set its arguments.
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        race(targets, ["calls", str(options.calls)], options.calls, options.rounds)
        race(targets, ["launches", str(launches)], options.calls, options.rounds)
        flat_memory(targets, launches // 4)
    return 0 if targets.all_met else 1


if __name__ == "__main__":
    sys.exit(main())
