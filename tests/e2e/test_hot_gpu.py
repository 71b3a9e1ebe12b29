"""gputap hot on real cubins, with samples planted in place of a GPU's."""

import csv
import json
import os
import re
import shutil

import pytest
from harness import BUILD, ROOT, execute, gputap, gputap_json

TOOLS = f"{os.environ['PATH']}:{os.environ.get('CUDA_HOME', '/usr/local/cuda')}/bin"
NVCC, NVDISASM = (shutil.which(name, path=TOOLS) for name in ("nvcc", "nvdisasm"))
SOURCE = ROOT / "tests" / "gpu" / "programs" / "hot.cu"
pytestmark = pytest.mark.skipif(not NVCC, reason="nvcc is not installed")


def plant(folder, source, *flags):
    execute(NVCC, "-arch=sm_90", "-cubin", *flags, source, "-o", folder / "code.cubin")
    execute(BUILD / "tests" / "time" / "plant_gpu_samples", folder / "code.cubin", folder / "trace")
    return folder / "trace"


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return plant(tmp_path_factory.mktemp("with lines"), SOURCE, "-lineinfo")


def place(comment):
    lines = SOURCE.read_text().splitlines()
    (number,) = [n for n, text in enumerate(lines, 1) if text.endswith(f"// hot: {comment}")]
    return f"{SOURCE}:{number}"


def test_lines_inlined_calls_and_stalls(planted):
    rows = gputap_json("hot", planted)
    assert all(row["hits"] == 3 and row["stalls"] == {"selected": 1, "wait": 2} for row in rows)
    sources = {(row["function"], row["source"]) for row in rows}
    assert ("chase", f"{place('memory')} -> {place('caller')}") in sources
    assert ("grind", place("arithmetic")) in sources
    assert ("chase", place("arithmetic")) not in sources
    text = gputap("hot", planted, "--kernel", "gr*").stdout
    assert re.search(r"hot.cu:\d+  value = value .* wait 67%, selected 33%", text)
    assert "chase" not in text
    assert "matches --kernel" in gputap("hot", planted, "-k", "none", status=2).stderr


@pytest.mark.skipif(not NVDISASM, reason="nvdisasm is not installed")
def test_agrees_with_nvdisasm(planted):
    expected, frames, is_new = {}, [], True
    for line in execute(NVDISASM, "-gi", "-c", planted.parent / "code.cubin").stdout.splitlines():
        if found := re.match(r"_Z\d([a-z]+)\w+:", line):
            function = found[1]
        elif found := re.search(r'//## File "(.*?)", line (\d+)', line):
            frames, is_new = ([] if is_new else frames) + [f"{found[1]}:{found[2]}"], False
        elif found := re.search(r"/\*(\w{4})\*/\s+(.*?) ?;", line):
            expected[function, int(found[1], 16)], is_new = (found[2], " -> ".join(frames)), True
    assert expected == {
        (row["function"], row["address"]): (row["instruction"], row["source"])
        for row in gputap_json("hot", planted)
    }


def test_writes_the_files_of_att(planted, tmp_path):
    gputap("hot", planted, "--format", "csv,json", cwd=tmp_path)
    folder = tmp_path / "hot-results"
    with open(folder / "stats.csv") as file:
        hits = sum(int(row["Hitcount"]) for row in csv.DictReader(file))
    code = json.loads((folder / "code.json").read_text())["code"]
    assert hits == sum(row[6] for row in code) == 3 * len(gputap_json("hot", planted))
    assert (folder / "source_0_hot.cu").read_text() == SOURCE.read_text()
    assert "exists" in gputap("hot", planted, "-o", folder, status=2).stderr


def test_missing_lines_are_mentioned_once(tmp_path):
    assert gputap("hot", plant(tmp_path, SOURCE)).stderr.count("nvcc -lineinfo") == 1
