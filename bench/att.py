#!/usr/bin/env python3
"""Times `gputap att` beside `gzip -6` over the same JSON, which stands in for AMD's tools.

On the machine where they were measured together, rocprofv3's decoder and writers took at least as
long as gzip, and its decoder alone took the share of gzip's time that each case states.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measuring import ROOT, measure

MIN_SPEEDUP = 5
MIN_DECODER_SPEEDUP = 2
MAX_MEMORY_GROWTH = 1.2


@dataclass
class Case:
    sample: str
    dispatches: str  # A pattern for their numbers.
    stream: str  # The one for the decoder alone.
    code_object: int
    amd_decoder_share: float


CASES = [
    Case("mi355-rocprofv3", "1", "*_0_1.att", 1, 29 / 339),
    Case("gfx1200-gemm-large", "*", "*_0_3.att", 3, 39 / 1480),
]


def seconds_of(command: list[str | Path]) -> float:
    return measure(list(map(str, command)), keep_output=False).seconds


def link_inputs(sample: Path, dispatches: str, folder: Path) -> list[Path]:
    """Links the code objects and the chosen streams into `folder`, and returns the streams."""
    folder.mkdir()
    for pattern in ("*.out", f"*_{dispatches}.att"):
        for path in (sample / "input").glob(pattern):
            (folder / path.name).symlink_to(path.resolve())
    return list(folder.glob("*.att"))


def join_expected_json(sample: Path, dispatches: str, joined: Path) -> None:
    with joined.open("wb") as out:
        for archive in sorted((sample / "expected").glob(f"*_{dispatches}.tar.xz")):
            with tarfile.open(archive) as files:
                for member in files:
                    if content := files.extractfile(member):
                        out.write(content.read())


def time_case(case: Case, samples: Path, build: Path, runs: int, folder: Path) -> bool:
    sample, inputs, out = samples / case.sample, folder / "input", folder / "out"
    link_inputs(sample, case.dispatches, inputs)
    join_expected_json(sample, case.dispatches, folder / "joined")
    options = (sample / "options.txt").read_text().split()
    base = [word.split("=")[1] for word in options if word.startswith(f"{case.code_object}=")]
    files = [*inputs.glob(case.stream), *inputs.glob(f"*_{case.code_object}.out")]
    decode = [str(word) for word in (build / "bench/att_decode", *files, case.code_object, *base)]
    gzip = whole = alone = float("inf")
    for _ in range(runs):
        gzip = min(gzip, seconds_of(["gzip", "-6", "-c", folder / "joined"]))
        whole = min(whole, seconds_of([build / "bin/gputap", "att", inputs, "-o", out, *options]))
        shutil.rmtree(out)
        seconds, instructions = map(float, subprocess.check_output(decode).split())
        alone = min(alone, seconds)
    speedup, decoder_speedup = gzip / whole, case.amd_decoder_share * gzip / alone
    print(f"{case.sample}: gzip -6 {1e3 * gzip:.0f} ms")
    print(f"  gputap att     {1e3 * whole:6.1f} ms, {speedup:.1f} times as fast")
    print(
        f"  decoding alone {1e3 * alone:6.1f} ms, {decoder_speedup:.1f} times AMD's rate "
        f"({instructions / alone / 1e6:.0f} million instructions a second)"
    )
    return speedup >= MIN_SPEEDUP and decoder_speedup >= MIN_DECODER_SPEEDUP


def peak_megabytes(samples: Path, build: Path, dispatches: int, folder: Path) -> float:
    (stream,) = link_inputs(samples / CASES[0].sample, "1", folder / "input")
    for number in range(2, dispatches + 1):
        stream.with_name(stream.name.replace("_1.att", f"_{number}.att")).symlink_to(stream)
    command = [build / "bin/gputap", "att", folder / "input", "-o", folder / "out"]
    return measure(list(map(str, command))).megabytes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", nargs="?", default=os.environ.get("GPUTAP_ATT_SAMPLES"))
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if not options.samples:
        parser.error("name the folder of samples, here or in GPUTAP_ATT_SAMPLES")
    samples, met, peaks = Path(options.samples), True, []
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            met &= time_case(case, samples, options.build, options.runs, Path(folder))
    for dispatches in (1, 100):
        with tempfile.TemporaryDirectory() as folder:
            peaks.append(peak_megabytes(samples, options.build, dispatches, Path(folder)))
    print(f"peak memory: {peaks[0]:.1f} MiB for 1 dispatch, {peaks[1]:.1f} MiB for 100")
    met &= peaks[1] <= MAX_MEMORY_GROWTH * peaks[0]
    print("all targets met" if met else "a target is missed")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
