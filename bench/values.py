#!/usr/bin/env python3
"""Measures --values, --capture, check and diff, beside the Intercept Layer if it is on PATH."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import ROOT, bytes_in

BUFFER_BYTES = 16 << 20
SETUP_BUFFERS = 4  # Three fills and the launch that compiles.
PEER_LAUNCHES = 6
# The share of the peer's added time that each may add.
SHARES = {"run --values": 1 / 10, "check": 1 / 10, "run --capture": 1 / 5}
DIFF_LAUNCHES = 112  # Over 1.5 GB a trace.
MAX_DIFF_MEGABYTES = 300


def launch_ms(command: list[str], **variables: str) -> float:
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, check=True)
    return float(done.stdout.split()[0]) / 1e6


class Bench:
    def __init__(self, build: Path, folder: Path) -> None:
        self.gputap = str(build / "bin" / "gputap")
        self.load = str(build / "bench" / "values_load")
        self.folder = folder

    def traced(self, verb: str, trace: str, *arguments: object) -> float:
        options = ["-o", str(self.folder / trace), "--overwrite", "--"]
        return launch_ms([self.gputap, *verb.split(), *options, self.load, *map(str, arguments)])

    def peer(self, data: str) -> float:
        dump = self.folder / "peer"
        command = ["cliloader", "-q", "--dump-dir", str(dump), self.load, data, str(PEER_LAUNCHES)]
        ms = launch_ms(command, CLI_CaptureReplay="1")
        if bytes_in(dump) < PEER_LAUNCHES * BUFFER_BYTES:
            sys.exit("cliloader captured nothing")
        shutil.rmtree(dump)
        return ms

    def recording(self, data: str, launches: int, runs: int) -> bool:
        """Prints the time that each way of recording adds. Returns whether the targets are met."""
        times: dict[str, list[float]] = {}
        for _ in range(runs):
            times.setdefault("bare", []).append(launch_ms([self.load, data, str(launches)]))
            if shutil.which("cliloader"):
                times.setdefault("peer", []).append(self.peer(data))
            for verb in SHARES:
                times.setdefault(verb, []).append(self.traced(verb, "trace", data, launches))
        added = {name: min(each) - min(times["bare"]) for name, each in times.items()}
        stored = bytes_in(self.folder / "trace") / ((launches + SETUP_BUFFERS) * BUFFER_BYTES)
        print(f"{data}: {min(times['bare']):.1f} ms a launch; stores {stored:.1%} of new contents")
        met = stored <= 1
        if "peer" in added:
            print(f"  {'Intercept Layer':16} adds {added['peer']:6.1f} ms")
        for verb, most in SHARES.items():
            line = f"  {verb:16} adds {added[verb]:6.1f} ms"
            if "peer" in added:
                share = added[verb] / added["peer"]
                line += f", {share:.3f} of that (at most {most})"
                met = met and share <= most
            print(line)
        return met

    def diff(self, name: str, odd: int, *options: str) -> bool:
        """Compares the trace `a` with a run that has one element off from launch `odd` on."""
        self.traced("run --capture", "b", "noisy", DIFF_LAUNCHES, odd)
        traces = [str(self.folder / side) for side in "ab"]
        start = time.perf_counter()
        command = [self.gputap, "diff", "--json", *traces, *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            assert process.stdout
            first = json.load(process.stdout)["first"]
            megabytes = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
        print(f"diff, {name}: {time.perf_counter() - start:.2f} s, {megabytes:.0f} MB")
        expected = None if options else (odd + SETUP_BUFFERS, 1234567)
        found = first and (first["launch"], first["index"])
        return found == expected and megabytes < MAX_DIFF_MEGABYTES

    def diffs(self) -> bool:
        self.traced("run --capture", "a", "noisy", DIFF_LAUNCHES)
        print(f"two traces of {bytes_in(self.folder / 'a') / 1e9:.1f} GB")
        late = self.diff("the last launch differs", DIFF_LAUNCHES)
        return self.diff("all differ within the tolerance", 0, "--atol", "2") and late


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["smooth", "noisy", "sparse", "constant", "diff"]
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--launches", type=int, default=20)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.build, Path(folder))
        met = [
            (
                bench.diffs()
                if part == "diff"
                else bench.recording(part, options.launches, options.runs)
            )
            for part in options.only or parts
        ]
    print("the targets are met" if all(met) else "a target is MISSED")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
