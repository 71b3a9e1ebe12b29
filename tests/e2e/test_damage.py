"""A cut or damaged trace gives all that is intact, and says what is not."""

import json
import os
import random
import shutil
import signal
import struct

import pytest
from harness import (
    GPUTAP,
    PROGRAMS,
    call_numbers,
    children_of,
    gputap,
    make_calls,
    record,
    report,
    show,
    started,
    state_of,
    wait_until,
)

CALLS = 12_000
HEADER_BYTES = 80
RECORDS = 2


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """A long trace, one of every kind of record, and a killed one whose end is in its pool."""
    folder = tmp_path_factory.mktemp("originals")
    record(folder / "long", PROGRAMS / "waiting", input=f"{CALLS}\n")
    record(folder / "varied", PROGRAMS / "sub_buffers")
    with started(GPUTAP, "run", "-o", folder / "killed", PROGRAMS / "waiting") as job:
        make_calls(job, CALLS - 100)
        wait_until(lambda: len(chunks(only(folder / "killed", "*.calls"), RECORDS)) > 1)
        children = children_of(job.pid)
        os.kill(children["gputap-recorder"], signal.SIGKILL)
        wait_until(lambda: state_of(children["gputap-recorder"]) == "Z")
        make_calls(job, 100)
    wait_until(lambda: state_of(children["waiting"]) == "Z")
    return folder


def only(trace, pattern):
    (file,) = trace.glob(pattern)
    return file


def chunks(file, wanted):
    """The start, end and count of calls of each chunk of one kind."""
    data, start, found = file.read_bytes(), 0, []
    while start + HEADER_BYTES <= len(data):
        kind, size, calls = struct.unpack_from("<6xHI24xI", data, start)
        if kind == wanted:
            found.append((start, start + HEADER_BYTES + size, calls))
        start += HEADER_BYTES + size
    return found


def copy(originals, name, trace, pattern="*.calls"):
    shutil.copytree(originals / name, trace)
    file = only(trace, pattern)
    return file, file.read_bytes()


def flipped(data, offset):
    return data[:offset] + bytes([data[offset] ^ 0x55]) + data[offset + 1 :]


def test_cut_file_gives_every_whole_chunk(originals, trace):
    file, data = copy(originals, "long", trace)
    runs = chunks(file, RECORDS)
    for size in [0, 1, runs[0][1], len(data) - 1, *random.Random(1).sample(range(len(data)), 12)]:
        file.write_bytes(data[:size])
        assert call_numbers(trace) == list(range(sum(n for _, end, n in runs if end <= size)))
        assert "cut short" in gputap("report", trace).stdout


def test_flipped_byte_costs_only_its_chunk(originals, trace):
    file, data = copy(originals, "long", trace)
    runs = chunks(file, RECORDS)
    for offset in [0, runs[1][0] + 9, *random.Random(2).sample(range(len(data)), 12)]:
        file.write_bytes(flipped(data, offset))
        lost = sum(calls for start, end, calls in runs if start <= offset < end)
        assert len(set(call_numbers(trace))) == CALLS - lost
        assert not report(trace)["processes"][0]["complete"]


def test_missing_chunk_is_noticed(originals, trace):
    file, data = copy(originals, "long", trace)
    start, end, calls = chunks(file, RECORDS)[1]
    file.write_bytes(data[:start] + data[end:])
    assert len(call_numbers(trace)) == CALLS - calls
    assert "damaged" in gputap("report", trace).stdout


def test_cut_file_beside_a_pool_is_noticed(originals, trace):
    file, data = copy(originals, "killed", trace)
    assert call_numbers(trace) == list(range(CALLS))
    file.write_bytes(data[: chunks(file, RECORDS)[0][1] + 5])
    numbers = call_numbers(trace)
    assert numbers[0] == 0 and numbers[-1] == CALLS - 1 and len(numbers) < CALLS
    assert "damaged" in gputap("report", trace).stdout


def test_cut_or_missing_pool_is_noticed(originals, trace):
    pool, data = copy(originals, "killed", trace, "*.pool")
    for size in 20000, 100, 0, None:
        pool.unlink() if size is None else pool.write_bytes(data[:size])
        assert call_numbers(trace)[:100] == list(range(100))
        assert "cut short" in gputap("report", trace).stdout


def test_garbage_in_a_pool_breaks_no_reader(originals, trace):
    """A pool has no checksums, and lies open to the program's wild writes."""
    pool, data = copy(originals, "killed", trace, "*.pool")
    generator = random.Random(3)
    for _ in range(25):
        damaged = bytearray(data)
        for _ in range(2000):
            block = 16384 * generator.randrange(1, len(data) // 16384)
            damaged[block + int(generator.random() ** 2 * 16384)] = generator.randrange(256)
        pool.write_bytes(damaged)
        assert report(trace)["processes"][0]["calls"] > 100
        json.loads(show(trace, "--json", "--time", "0-")[-1])


def test_damage_never_invents_a_launch(originals, trace):
    file, data = copy(originals, "varied", trace)
    intact = [line.split(">>>")[0] for line in show(trace, "--launches", "1-")]
    for offset in random.Random(4).sample(range(len(data)), 40):
        file.write_bytes(flipped(data, offset))
        for line in show(trace, "--launches", "1-"):
            assert line.split(">>>")[0].replace("(unknown kernel)", "saxpy") in intact
        assert not report(trace)["processes"][0]["complete"]


@pytest.mark.parametrize("pattern", ["gputap.json", "opencl.*.api"])
def test_other_files_can_be_done_without(originals, trace, pattern):
    file, data = copy(originals, "varied", trace, pattern)
    intact = show(trace)
    for offset in random.Random(5).sample(range(len(data)), 6):
        for damaged in data[:offset], flipped(data, offset):
            file.write_bytes(damaged)
            assert len(show(trace)) == len(intact)
    file.unlink()
    assert len(show(trace)) == len(intact) or "damaged" in gputap("report", trace).stdout


@pytest.mark.parametrize("verb", ["report", "show"])
def test_what_is_no_trace(tmp_path, verb):
    (tmp_path / "empty").mkdir()
    (tmp_path / "file").write_text("text")
    os.mkfifo(tmp_path / "pipe")
    for name in "empty", "file", "pipe", ".", "absent":
        done = gputap(verb, name, status=2, cwd=tmp_path)
        assert done.stdout == "" and done.stderr.startswith(f"gputap: {name} ")
        assert ("does not exist" if name == "absent" else "is not a trace") in done.stderr
    assert "no trace in this directory" in gputap(verb, status=2, cwd=tmp_path).stderr


def test_later_format_asks_for_an_upgrade(originals, trace):
    file, data = copy(originals, "long", trace, "gputap.json")
    file.write_text(json.dumps({**json.loads(data), "format": 999}))
    assert "upgrade gputap" in gputap("report", trace, status=2).stderr
