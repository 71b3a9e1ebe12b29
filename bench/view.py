"""Times gputap view: in Chromium up to the timeline's first picture, and the server alone."""

import http.client
import json
import os
import re
import statistics
import subprocess
import sys
import time
import urllib.parse
from pathlib import Path

from measuring import GPUTAP, ROOT, RUN, Missing, Usage, measure, require
from opencl import LOAD
from table import Table

# A launch is five calls and a kernel. Each has the most seconds that its first picture may take.
SHAPES: list[tuple[str, list[str], float]] = [
    ("10M calls", ["calls", "10000000"], 1),
    ("10M events of launches", ["launches", "1670000"], 1),
    ("100M calls", ["calls", "100000000"], 5),
    ("100M calls on 64 threads", ["calls", "1562500", "64"], 5),
]


def open_timeline(trace: str) -> Usage:
    """From the start until the server has indexed the trace, and lists the timeline's tracks."""
    Path(trace, "view.index").unlink(missing_ok=True)
    start = time.perf_counter()
    command = [GPUTAP, "view", "--no-browser", trace]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdout
        try:
            address = urllib.parse.urlsplit(server.stdout.readline().decode().strip())
            connection = http.client.HTTPConnection("127.0.0.1", address.port)
            connection.request("GET", f"{address.path}tracks?subject=0")
            answer = connection.getresponse()
            text, seconds = answer.read().decode(), time.perf_counter() - start
            peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())
        finally:
            server.terminate()
        usage = os.wait4(server.pid, 0)[2]
    if answer.status != 200:
        sys.exit(f"{' '.join(command)} answered: {text}")
    return Usage(text, seconds, usage.ru_utime + usage.ru_stime, int(peak[0]) / 1024)


def run(table: Table) -> None:
    require("node")
    if not (ROOT / "node_modules").exists():
        raise Missing("Playwright is not installed; run scripts/setup bench")
    for shape, load, limit in SHAPES:
        table.heading(f"`view` in Chromium, {shape}")
        measure([*RUN, LOAD, *load])
        seen = json.loads(measure(["node", f"{ROOT}/bench/view.js", GPUTAP, "trace"]).output)
        table.at_most("From the start to the first picture", seen["first"], limit, "s")
        table.at_most("The same, opened again", seen["again"], 1, "s")
        table.at_most("Slowest answer to a zoom or pan", max(seen["answers"]) / 1000, 0.05, "s")
        table.at_most("From key to picture", statistics.median(seen["moves"]) / 1000, 0.05, "s")
        table.at_most("The server's memory", seen["megabytes"], 1000, "MB")
