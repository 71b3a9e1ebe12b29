"""Times `gputap att` beside `gzip -6` over the same JSON, which stands in for AMD's tools.

On the machine where they were measured together, rocprofv3's decoder and writers took at least as
long as gzip, and its decoder alone took the share of gzip's time that each case states.
"""

import os
import shutil
import tarfile
from dataclasses import dataclass
from pathlib import Path

from measuring import BUILD, GPUTAP, Missing, Usage, fastest, measure
from table import Table

ROUNDS = 3
SAMPLES = os.environ.get("GPUTAP_ATT_SAMPLES", "")


@dataclass
class Case:
    title: str
    sample: str
    dispatches: str  # A pattern for their numbers.
    stream: str  # The one for the decoder alone.
    code_object: int
    amd_decoder_share: float


CASES = [
    Case("one dispatch", "mi355-rocprofv3", "1", "*_0_1.att", 1, 29 / 339),
    Case("three larger ones", "gfx1200-gemm-large", "*", "*_0_3.att", 3, 39 / 1480),
]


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


def time_case(table: Table, case: Case) -> None:
    sample, inputs = Path(SAMPLES, case.sample), Path(case.sample)
    link_inputs(sample, case.dispatches, inputs)
    join_expected_json(sample, case.dispatches, Path("joined"))
    options = (sample / "options.txt").read_text().split()
    base = [word.split("=")[1] for word in options if word.startswith(f"{case.code_object}=")]
    files = [*inputs.glob(case.stream), *inputs.glob(f"*_{case.code_object}.out")]
    decode = [str(word) for word in (BUILD / "bench/att_decode", *files, case.code_object, *base)]
    gzip, whole, alone = [], [], []
    for _ in range(ROUNDS):
        gzip.append(measure(["gzip", "-6", "-c", "joined"], keep_output=False))
        whole.append(measure([GPUTAP, "att", str(inputs), "-o", "out", *options]))
        shutil.rmtree("out")
        alone.append(tuple(map(float, measure(decode).output.split())))
    table.race(f"`att`, {case.title}", fastest(whole), "`gzip -6`", fastest(gzip), 1 / 5)
    seconds, instructions = min(alone)
    amd = case.amd_decoder_share * fastest(gzip).seconds
    work = f"Decoding {instructions:,.0f} instructions alone"
    table.share(work, seconds, "AMD's decoder, scaled by `gzip`,", amd, 1 / 2)


def convert_copies(dispatches: int) -> Usage:
    inputs = Path(f"copies{dispatches}")
    (stream,) = link_inputs(Path(SAMPLES, CASES[0].sample), "1", inputs)
    for number in range(2, dispatches + 1):
        stream.with_name(stream.name.replace("_1.att", f"_{number}.att")).symlink_to(stream.name)
    return measure([GPUTAP, "att", str(inputs), "-o", f"out{dispatches}"])


def run(table: Table) -> None:
    if not SAMPLES:
        raise Missing("GPUTAP_ATT_SAMPLES names no folder of samples")
    table.heading("AMD thread traces")
    for case in CASES:
        time_case(table, case)
    one, many = convert_copies(1), convert_copies(100)
    table.flat("`att`, 100 dispatches", many, "one dispatch", one, 1.2)
