#!/usr/bin/env python3
"""Times `gputap run --sample` beside perf at the same rate, and checks that both find the same."""

import argparse
import collections
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import GPUTAP, bytes_in, interleaved

RATE = 249
MAX_OVERHEAD = 0.02
MAX_DISK_RATIO = 0.1
TOP = 3
WORK = "import json; [json.loads(json.dumps(sorted(map(str, range(9999))))) for _ in range(2500)]"


def our_functions(gputap: str, trace: Path) -> list[str]:
    hits: collections.Counter[str] = collections.Counter()
    listing = subprocess.check_output([gputap, "hot", "--all", trace], text=True)
    for name, count in re.findall(r"^([^[\s].*): .* CPU time, ([\d,]+) hit", listing, re.M):
        hits[name] += int(count.replace(",", ""))
    return [name for name, _ in hits.most_common()]


def perf_functions(data: Path) -> list[str]:
    command = ["perf", "report", "-i", str(data), "--no-children", "-g", "none", "-s", "symbol"]
    listing = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
    return re.findall(r"\[\.\] (?!0x)([^\s.]+)", listing)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs="*", default=["/usr/bin/python3", "-c", WORK])
    parser.add_argument("--gputap", default=GPUTAP)
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        trace, data = Path(folder, "trace"), Path(folder, "perf.data")
        tools = {
            "untraced": [],
            "gputap": [options.gputap, "run", "-q", "--sample", "--overwrite", "-o", str(trace)],
            "perf": [
                *f"perf record -N -e task-clock:u -F {RATE} --call-graph dwarf -o".split(),
                str(data),
            ],
        }
        commands = {name: prefix + options.command for name, prefix in tools.items()}
        runs = interleaved(commands, options.runs)
        sizes = {
            "untraced": 0,
            "gputap": bytes_in(trace),
            "perf": data.stat().st_size,
        }
        ours, theirs = our_functions(options.gputap, trace), perf_functions(data)

    wall = {name: min(run.seconds for run in times) for name, times in runs.items()}
    for name, times in runs.items():
        cpu = min(run.cpu_seconds for run in times)
        print(f"{name:9} {wall[name]:6.3f} s {cpu:6.3f} CPU s {sizes[name] / 1024:8.0f} KiB")
    overhead = wall["gputap"] / wall["untraced"] - 1
    agree = bool(theirs) and set(theirs[:TOP]) <= set(ours[: 2 * TOP])
    print(f"adds {overhead:.1%}\ngputap: {ours[:TOP]}\nperf:   {theirs[:TOP]}")
    is_small = sizes["gputap"] <= MAX_DISK_RATIO * sizes["perf"]
    is_cheap = overhead < MAX_OVERHEAD and wall["gputap"] <= wall["perf"]
    return 0 if agree and is_small and is_cheap else 1


if __name__ == "__main__":
    sys.exit(main())
