"""`gputap att` on traces from real GPUs, in the folder that GPUTAP_ATT_SAMPLES names."""

import json
import os
import tarfile
from pathlib import Path

import pytest
from att_streams import costs_of, read_rows
from harness import gputap

FOLDER = os.environ.get("GPUTAP_ATT_SAMPLES")
SAMPLES = sorted(path.parent for path in Path(FOLDER).glob("*/input")) if FOLDER else []
pytestmark = pytest.mark.skipif(not FOLDER, reason="GPUTAP_ATT_SAMPLES names no folder of samples")


def comparable(name, text, places):
    """A file's JSON, with kernels by name and, if `places` is given, rows by address."""
    content = json.loads(text)
    if name == "occupancy.json":
        names = content.pop("dispatches")
        for engine in content.keys() - {"version"}:
            content[engine] = [[*row[:5], names[str(row[5])]] for row in content[engine]]
    if name.startswith("se") and places:
        wave = content["wave"]
        for step in wave["instructions"] or []:
            step[4] = places[step[4]]
        wave["waitcnt"] = [
            (places[wait], [places[row] for row, _ in rows]) for wait, rows in wave["waitcnt"] or []
        ]
    return content


def places_of(code_json, bases):
    return {row[2]: bases.get(row[4], 0) + row[5] for row in json.loads(code_json)["code"] or []}


def executed(table, bases):
    return {
        bases.get(int(row["CodeObj"]), 0) + int(row["Vaddr"]): (row["Instruction"], costs_of(row))
        for row in read_rows(table)
        if row["Hitcount"] != "0"
    }


def test_the_folder_holds_samples():
    assert SAMPLES


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_results_are_those_of_amds_tools(sample, tmp_path):
    options = (sample / "options.txt").read_text().split()
    pairs = [option.split("=") for option in options[1::2]]
    bases = {int(identifier): int(address, 0) for identifier, address in pairs}
    done = gputap("att", sample / "input", "-o", tmp_path, *options)
    assert all("wrote" in line or "no instructions" in line for line in done.stderr.splitlines())

    tables = sorted((sample / "expected").glob("*.csv"))
    assert [table.name for table in tables] == sorted(path.name for path in tmp_path.glob("*.csv"))
    for table in tables:
        assert executed(tmp_path / table.name, bases) == executed(table, bases)
        assert bases or (tmp_path / table.name).read_bytes() == table.read_bytes()

    for archive in (sample / "expected").glob("*.tar.xz"):
        with tarfile.open(archive) as files:
            theirs = {Path(f.name).name: files.extractfile(f).read() for f in files if f.isfile()}
        folder = tmp_path / archive.name.removesuffix(".tar.xz")
        ours = {path.name: path.read_bytes() for path in folder.iterdir()}
        assert ours.keys() == theirs.keys()
        # With load bases, the expected code.json lists executed instructions only.
        places = [bases and places_of(side.pop("code.json"), bases) for side in (ours, theirs)]
        for name, text in ours.items():
            same = comparable(name, text, places[0]) == comparable(name, theirs[name], places[1])
            assert same, f"{folder.name}/{name}"
