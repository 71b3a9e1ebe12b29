#!/usr/bin/env python3
"""Counts how often `gputap compare --fail-over 5%` fails equal runs, and catches a 30% slowdown."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"
GPUTAP = str(BUILD / "bin" / "gputap")
PROGRAM = str(BUILD / "tests" / "time" / "wasteful")
STEPS = 100_000


def record(trace: Path, steps: int) -> str:
    command = [GPUTAP, "run", "-q", "--overwrite", "-o", str(trace)]
    subprocess.run([*command, PROGRAM, "none", "60", str(steps)], check=True)
    return str(trace)


def fails(before: str, after: str) -> bool:
    command = [GPUTAP, "compare", "--fail-over", "5%", before, after]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(done.stderr)
    return done.returncode == 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=100)
    pairs = parser.parse_args().pairs
    alarms = caught = 0
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(pairs):
            before = record(Path(folder, "before"), STEPS)
            alarms += fails(before, record(Path(folder, "same"), STEPS))
            caught += fails(before, record(Path(folder, "slow"), STEPS * 13 // 10))
    print(f"of {pairs} pairs: {alarms} false alarms, {caught} slowdowns caught")
    return 0 if alarms <= 0.05 * pairs and caught >= 0.95 * pairs else 1


if __name__ == "__main__":
    sys.exit(main())
