"""Kernels inside CUDA graphs, and tensors in a framework's pool, on stand-ins."""

import json

import pytest
from cuda_harness import Recording, ask, needs_toolkit, on_stand_ins, site
from harness import ROOT, environment, gputap, launches

pytestmark = needs_toolkit
MIB = 1 << 20


def line(text):
    return site("gpu/programs/in_graphs.cu", text)


def check(trace, *command, status):
    return ask("check", "-o", trace, "--", *command, status=status)


def test_a_kernel_has_the_site_that_put_it_in_the_graph(trace):
    root = Recording(trace, "in_graphs", "fine").launches[1]
    put, launched = line("root<<<"), line("++i) cudaGraphLaunch")
    assert (root["site"], root["graph_site"]) == (put, launched)
    assert f"{put}, in a graph launched at {launched}" in gputap("show", trace).stdout


def test_a_nan_that_a_later_kernel_overwrites_is_found_and_replays(trace):
    first = check(trace, "./in_graphs", "nan", status=1)["first"]
    assert [first[key] for key in ("launch", "kernel", "arg", "index")] == [2, "root", "out", 0]
    assert (first["site"], first["inputs_finite"]) == (line("root<<<"), True)
    assert ask("replay", trace, "--launch", 2)["result"] == "same"


@pytest.mark.parametrize(
    "command", [["./in_graphs", "fine"], ["./in_graphs", "built"], ["./graphs"]]
)
def test_a_healthy_graph_is_clean(trace, command):
    assert check(trace, *command, status=0) == {"first": None, "unchecked": []}


def totals(run):
    return [launch["buffers"][0]["after"]["first"][0] for launch in run.launches]


def test_updates_children_and_disabled_nodes_are_followed(trace):
    run = Recording(trace, "graphs", options=["--capture"])
    assert totals(run) == [1, 2, 4, 14, 28, 39, 139, 150, 151, 302, 304]
    assert run.transfers("count") == {"on_device": 4, "to_host": 1, "fill": 1}
    assert all(launch["device_ns"] for launch in run.launches)
    assert [each["result"] for each in ask("replay", trace, "--all")["launches"]] == ["same"] * 11


def test_nodes_run_in_the_order_of_their_dependencies(trace):
    run = Recording(trace, "in_graphs", "built", options=["--values"])
    assert run.output.splitlines() == ["before the change", *["after the change"] * 2, "8"]
    assert totals(run) == [3, 6, 4, 8, 4, 8]
    assert [launch["site"] for launch in run.launches] == [line("&adding)"), line("&doubling)")] * 3


def test_only_the_chosen_launches_are_read(trace):
    run = Recording(trace, "in_graphs", "fine", options=["--values", "--launches", "5"])
    assert [launch["launch"] for launch in run.launches if "buffers" in launch] == [5]


def test_a_graph_that_allocates_is_launched_whole(trace):
    (gap,) = check(trace, "./in_graphs", "allocating", status=3)["unchecked"]
    assert "part of a graph" in gap["reason"] and gap["count"] == 6


def test_a_driver_that_ignores_the_swap_runs_the_graph_once(trace):
    run = Recording(trace, "graphs", options=["--values"], STAND_IN_KEEPS_ARGUMENTS="1")
    assert all("part of a graph" in launch["skipped"] for launch in run.launches)
    assert "one by one" in run.report["processes"][0]["notices"][0]


def on_tensors(verb, trace, *scene, status=0):
    """Returns what gputap printed, and the bytes of the pool that were touched."""
    touched = trace.with_name("touched")
    python = environment("torch-newest") / "bin/python"
    command = [python, "-B", ROOT / "tests/cuda/tensor_scenes.py", touched, *scene]
    how = on_stand_ins(status=status, TRITON_CACHE_DIR=trace.with_name("cache"))
    done = gputap(*verb.split(), "-o", trace, "--", *command, **how)
    return done.stdout, int(touched.read_text())


def test_a_pointer_into_a_pool_reaches_to_the_end_of_its_block(trace):
    output, touched = on_tensors("check --json --type float", trace, "eager", "-1", status=1)
    assert json.loads(output)["first"]["index"] == 0 and touched <= 3 * MIB
    assert [each["bytes"] for each in launches(trace)[0]["buffers"]] == [MIB, MIB - 256]
    assert ask("replay", trace)["result"] == "same"


@pytest.mark.parametrize("how", ["eager", "graph"])
def test_an_operator_gives_its_kernel_types_and_the_finding_names_both(trace, how):
    on_tensors("check", trace, "in_operator", how, "0")
    output, _ = on_tensors("check --json --overwrite", trace, "in_operator", how, "-0.5", status=1)
    first = json.loads(output)["first"]
    assert (first["operator"], first["kernel"], first["index"]) == ("scenes::root", "root", 21)
    assert first["site"] == site("cuda/tensor_scenes.py", "# operator")
    assert ask("replay", trace, "--launch", first["launch"])["result"] == "same"


def test_tritons_signature_gives_the_types(trace):
    output, touched = on_tensors("check --json", trace, "triton", "f32", status=1)
    first = json.loads(output)["first"]
    assert (first["arg"], first["nans"]) == ("out_ptr0", 64) and touched <= 3 * MIB


def test_tritons_integers_are_not_taken_for_floats(trace):
    on_tensors("check --type float", trace, "triton", "i32")


def test_a_graph_keeps_the_blocks_that_it_was_captured_with(trace):
    _, touched = on_tensors("run --values", trace, "graph")
    (launch,) = launches(trace)
    assert [each["bytes"] for each in launch["buffers"]] == [MIB, MIB] and touched <= 3 * MIB
    assert launch["site"] == site("cuda/tensor_scenes.py", "cuda.cuLaunchKernel")


@pytest.mark.parametrize("how", ["value", "moved", "pointer"])
def test_a_tensor_map_gives_the_extent_and_the_type(trace, how):
    output, touched = on_tensors("check --json", trace, "mapped", how, "130", status=1)
    first = json.loads(output)["first"]
    assert (first["index"], first["nans"]) == (65, 1) and touched <= MIB


def test_the_gaps_of_a_tensor_map_are_not_its_elements(trace):
    on_tensors("check", trace, "mapped", "value", "32")
