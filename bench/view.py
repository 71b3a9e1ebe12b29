#!/usr/bin/env python3
"""Times gputap view in Chromium, from the command's start to the timeline's first picture."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from measuring import GPUTAP, ROOT, Targets, measure

LOAD = str(ROOT / "build" / "bench" / "opencl_load")
# A launch is five calls and a kernel. Each has the most seconds that its first picture may take.
SHAPES: list[tuple[str, list[str], float]] = [
    ("10M calls", ["calls", "10000000"], 1),
    ("10M events of launches", ["launches", "1670000"], 1),
    ("100M calls", ["calls", "100000000"], 5),
    ("100M calls on 64 threads", ["calls", "1562500", "64"], 5),
]


def time_view(targets: Targets, shape: str, trace: Path, limit: float) -> None:
    seen = json.loads(measure(["node", str(ROOT / "bench" / "view.js"), GPUTAP, str(trace)]).output)
    targets.at_most(f"view, {shape}: first picture", seen["first"], limit, "s")
    targets.at_most(f"view, {shape}: opened again", seen["again"], 1, "s")
    targets.at_most(
        f"view, {shape}: slowest answer to a zoom or pan", max(seen["answers"]), 50, "ms"
    )
    targets.at_most(
        f"view, {shape}: median from key to picture", statistics.median(seen["moves"]), 50, "ms"
    )
    targets.at_most(f"view, {shape}: server's memory", seen["megabytes"], 1000, "MB")


def main() -> int:
    targets = Targets()
    for shape, load, limit in SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            trace = Path(folder) / "trace"
            measure([GPUTAP, "run", "-q", "-o", str(trace), LOAD, *load])
            time_view(targets, shape, trace, limit)
    return 0 if targets.all_met else 1


if __name__ == "__main__":
    sys.exit(main())
