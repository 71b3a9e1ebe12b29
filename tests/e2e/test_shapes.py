"""The programs of bench/shapes.py, at sizes that are just past each cache, window and table."""

import json

from cuda_harness import ask, needs_toolkit, on_stand_ins
from harness import BUILD, gputap, report, show_json

SHAPES = BUILD / "bench" / "shapes_load"


def on_stand_in(trace, shape, count, *options, depth=0):
    program = ["./cuda_shapes", shape, count, f"shapes{depth}.cubin"]
    gputap("run", "-q", "-o", trace, *options, "--", *program, **on_stand_ins())
    return trace


def launches(trace):
    return [item for item in show_json(trace) if item["type"] == "launch"]


def test_threads_that_run_in_any_order_do_not_differ(tmp_path):
    for name in "ab":
        program = [SHAPES, "threads", 16]
        gputap("run", "-q", "--values", "-o", tmp_path / name, "--", *program)
    answer = json.loads(gputap("diff", "--json", tmp_path / "a", tmp_path / "b").stdout)
    assert answer["first"] is None


def test_a_large_buffer_replays_and_an_edit_of_its_last_element_shows(tmp_path):
    trace, edit = tmp_path / "t", tmp_path / "edit.cl"
    gputap("run", "-q", "--capture", "-o", trace, "--", SHAPES, "megabytes", 65)
    last = 65 * 2**18 - 1
    edit.write_text(
        "kernel void ramp(global float* out, float first) {"
        f"  size_t i = get_global_id(0); out[i] = first + i / 16 + (i == {last}); }}"
    )
    done = gputap("replay", trace, "--launch", 1, "--source", edit, "--json", status=1)
    result = json.loads(done.stdout)
    assert result["original"]["identical"]
    assert [(each["index"], each["count"]) for each in result["edited"]["differences"]] == [
        (last, 1)
    ]


@needs_toolkit
def test_a_kernel_replays_from_code_that_readers_do_not_keep(tmp_path):
    trace = on_stand_in(tmp_path / "t", "kernels", 8000, "--capture", "--launches", "7901-8000")
    assert len({kernel["name"] for kernel in report(trace)["kernels"]}) == 8000
    assert [each["name"] for each in launches(trace)[-1]["args"]] == ["ns", "data", "factor"]
    assert [each["result"] for each in ask("replay", trace, "--all")["launches"]] == ["same"] * 100


@needs_toolkit
def test_each_of_many_allocations_is_found_by_its_address(tmp_path):
    trace = on_stand_in(tmp_path / "t", "allocations", 5000, "--capture")
    assert len({launch["args"][1]["value"] for launch in launches(trace)}) == 50
    assert [each["result"] for each in ask("replay", trace, "--all")["launches"]] == ["same"] * 50
    assert report(trace)["unreleased"] == []


@needs_toolkit
def test_long_names_are_whole(tmp_path):
    names = {
        each["name"]
        for each in report(on_stand_in(tmp_path / "t", "launches", 100, depth=120))["kernels"]
    }
    assert len(names) == 100 and all(name.count("TileIterator") == 120 for name in names)


@needs_toolkit
def test_more_processes_than_the_recorder_has_buffers(tmp_path):
    summary = report(on_stand_in(tmp_path / "t", "processes", 40, "--capture"))
    assert [process["complete"] for process in summary["processes"]] == [True] * 40
    assert [kernel["launches"] for kernel in summary["kernels"]] == [1000] * 4
