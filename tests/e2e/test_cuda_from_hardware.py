"""Traces that scripts/gpu-check recorded on an H100. Reading them needs no GPU and no toolkit."""

import shutil

import pytest
from cuda_harness import BUILT, Trace, ask, needs_toolkit
from harness import ROOT, arguments, gputap


@pytest.fixture
def unpack(tmp_path):
    def unpacked(name):
        shutil.unpack_archive(ROOT / f"tests/gpu/traces/{name}.tar.gz", tmp_path / name)
        trace = Trace(tmp_path / name)
        assert trace.report["lost_events"] == 0 and trace.report["processes"][0]["complete"]
        for launch in trace.launches:
            assert "error" in launch or launch["enqueued_ns"] < launch["device_start_ns"]
        return trace

    return unpacked


def test_launches(unpack):
    trace = unpack("cuda-launches")
    names = ["saxpy", "filters::clamp<float>", "saxpy", "saxpy", "look_up", "saxpy"]
    assert [launch["kernel"] for launch in trace.launches] == names
    plain, template, cooperative, configured, large, refused = trace.launches
    assert arguments(plain) == {"count": 4096, "alpha": 2, "x": "buf#1", "y": "buf#2"}
    assert plain["range"] == "setup" and plain["site"].startswith("launches.cu:")
    assert arguments(template) == {"bounds": {"low": 1, "high": 9}, "values": "buf#2+128"}
    assert (arguments(cooperative)["alpha"], cooperative["queue"]) == (0.5, "stream#1")
    assert configured["grid"] == [2, 3]
    assert arguments(large)["table"]["entries"][1499] == 77
    assert refused["error"] == "cudaErrorInvalidValue"
    assert trace.transfers("bytes") == {"to_device": 16384, "to_host": 16384, "fill": 16384}
    assert [row["first"] for row in trace.report["unreleased"]] == ["buf#2"]


def test_graphs(unpack):
    trace = unpack("cuda-graphs")
    amounts = [arguments(launch).get("amount") for launch in trace.launches]
    assert amounts == [1, None, 2, 10, None, 11, 100, 11, 1, None, 2]
    starts = [launch["device_start_ns"] for launch in trace.launches]
    assert starts == sorted(set(starts))
    assert trace.transfers("count") == {"on_device": 4, "to_host": 1, "fill": 1}


def test_captured_values(unpack):
    trace = unpack("cuda-capture")
    outputs = {each["kernel"]: each["buffers"][-1]["after"]["first"][:2] for each in trace.launches}
    assert list(outputs) == ["ramp", "amplify", "gather", "narrow", "reverse", "root"]
    assert (outputs["amplify"], outputs["gather"]) == ([2, 4], [5, 20])
    assert (outputs["narrow"], outputs["reverse"]) == ([0, 1], [1023, 1022])
    assert ask("check", trace.path)["first"] is None


def test_the_gpu_and_pocl_computed_the_same(unpack, trace):
    ported = "--kernel", "ramp", "--kernel", "reverse", "--kernel", "root"
    gputap("run", "--capture", *ported, "-o", trace, BUILT / "values_in_opencl", 0)
    assert ask("diff", unpack("cuda-capture").path, trace)["first"] is None


@needs_toolkit
def test_the_stand_ins_compute_what_the_gpu_did(unpack):
    outcomes = ask("replay", unpack("cuda-capture").path, "--all")["launches"]
    assert [outcome["original"]["identical"] for outcome in outcomes] == [True] * 6
