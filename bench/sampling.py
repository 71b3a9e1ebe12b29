"""Times `run --sample` and `hot` beside perf, and checks that both find the same functions."""

import collections
import os
import re
import sys

from measuring import GPUTAP, RUN, bytes_in, fastest, interleaved, measure, require
from table import Table, quantity

ROUNDS = 3
TOP = 3
WORK = "import json; [json.loads(json.dumps(sorted(map(str, range(9999))))) for _ in range(2500)]"
# gputap names a Python script's functions and perf the interpreter's, so they are compared on Perl.
NATIVE_WORK = "for (1 .. 600) { my %seen = map { $_ => 1 } sort map { qq(n$_) } 1 .. 9999 }"
RECORDERS: dict[str, list[str]] = {
    "untraced": [],
    "gputap": [*RUN, "--sample"],
    "perf": "perf record -N -e task-clock:u -F 249 --call-graph dwarf -o perf.data".split(),
}
READERS = {
    "gputap": [GPUTAP, "hot", "--all", "trace"],
    "perf": "perf report -i perf.data --no-children -g none -s symbol".split(),
}


def our_functions(listing: str) -> list[str]:
    hits: collections.Counter[str] = collections.Counter()
    for name, count in re.findall(r"^([^[\s].*): .* CPU time, ([\d,]+) hit", listing, re.M):
        hits[name] += int(count.replace(",", ""))
    return [name for name, _ in hits.most_common()]


def run(table: Table) -> None:
    require("perf")
    table.heading("CPU samples of 3 s of Python")
    commands = {name: [*tool, "/usr/bin/python3", "-c", WORK] for name, tool in RECORDERS.items()}
    untraced, *traced = (
        table.seconds(fastest(usages)) for usages in interleaved(commands, ROUNDS).values()
    )
    added, perf_adds = (100 * (seconds / untraced - 1) for seconds in traced)
    figures = quantity(added, "%"), f"`perf record` {quantity(perf_adds, '%')}"
    table.row("Added by `--sample`", *figures, target="2%", met=added <= 2)
    sizes = bytes_in("trace") / 1024, os.path.getsize("perf.data") / 1024
    table.share("On disk", sizes[0], "perf", sizes[1], 1 / 10, "KB")

    for tool in RECORDERS["gputap"], RECORDERS["perf"]:
        measure([*tool, "perl", "-e", NATIVE_WORK])
    ours, theirs = map(fastest, interleaved(READERS, ROUNDS).values())
    top = re.findall(r"\[\.\] (?!0x)([^\s.]+)", theirs.output)[:TOP]
    if not top or not set(top) <= set(our_functions(ours.output)[: 2 * TOP]):
        sys.exit(f"perf's hottest functions, {top}, are not gputap's")
    table.race("`hot --all`, on as much Perl", ours, "`perf report`", theirs, 1)
