"""Programs from hipcc, on the real libamdhip64 and on a stand-in for it that has two devices."""

import json
import os
import shutil

import pytest
from hanging import blocked_by, chain, hung
from harness import BUILD, ROOT, execute, gputap, gputap_json, launches
from scanning import PLACES, scan_tensors, scanned_on
from scenes import answer, exported, place, replay_results

SOURCES = ROOT / "tests" / "hip"
pytestmark = pytest.mark.skipif(
    not (shutil.which("hipcc") and (BUILD / "lib/gputap/apis/hip.api").exists()),
    reason="needs hipcc, and gputap built with HIP's headers",
)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hip")
    hipcc = ["hipcc", "--offload-arch=gfx90a", "-std=c++17", "-g", "-O1"]
    execute(*hipcc, "-c", SOURCES / "scenes.hip", cwd=folder)
    execute(*hipcc, "--genco", SOURCES / "module.hip", "-o", "module.co", cwd=folder)
    library = ["-std=c++20", "-O1", "-D__HIP_PLATFORM_AMD__", "-shared", "-fPIC", "-Wl,-Bsymbolic"]
    execute("c++", *library, SOURCES / "stand_in.cpp", "-o", folder / "libstand_in.so")
    execute("hipcc", "--offload-arch=gfx90a", "scenes.o", "-o", "real", cwd=folder)
    execute("c++", "scenes.o", folder / "libstand_in.so", "-o", "simulated", cwd=folder)
    return folder


class Recording:
    """Runs a command traced, and checks that it prints what it does untraced."""

    def __init__(self, trace, *command, **options):
        traced = gputap("run", "-o", trace, *command, **options)
        assert traced.stdout == execute(*command, **options).stdout
        self.report = gputap_json("report", trace)
        items = [json.loads(line) for line in gputap("show", "--json", trace).stdout.splitlines()]
        self.launches = [item for item in items if item["type"] == "launch"]
        self.calls = [item for item in items if item["type"] == "call"]


def values(item):
    return {argument["name"]: argument["value"] for argument in item["args"]}


def lasts(item, microseconds):
    """Events also see the host's time between them, which a busy machine stretches."""
    return microseconds * 999 <= item["device_ns"] < microseconds * 1000 + 100_000_000


@pytest.mark.skipif(os.path.exists("/dev/kfd"), reason="this machine has an AMD GPU")
def test_without_a_gpu_launches_are_recorded_as_failed(built, tmp_path):
    run = Recording(tmp_path, built / "real", "direct")
    scale, blend = run.launches
    assert values(scale) == {"factor": 2.5, "data": None, "count": 7}
    assert values(blend)["window"] == {"first": 3, "weight": 0.5}
    assert scale["error"].startswith("hipError") and scale["device_ns"] is None
    assert [kernel["failed"] for kernel in run.report["kernels"]] == [1, 1]
    assert "hipGetLastError" not in [failure["function"] for failure in run.report["failures"]]
    (refused,) = [call for call in run.calls if call["name"] == "__hipPushCallConfiguration"]
    assert values(refused)["gridDim"]["x"] == 9 and "scenes.hip:" in refused["site"]


def test_registering_kernels_records_nothing(built, tmp_path):
    assert Recording(tmp_path, built / "real").report["processes"] == []


def test_launches_copies_and_objects(built, tmp_path):
    run = Recording(tmp_path, built / "simulated", "basics")
    scale, blend = run.launches
    assert values(scale) == {"factor": 2.5, "data": "buf#1+16", "count": 7}
    assert (scale["grid"], scale["block"], scale["shared_bytes"]) == ([20000], [64], 128)
    assert (blend["kernel"], blend["grid"], blend["queue"]) == (
        "blend<float>",
        [5000, 2],
        "stream#1",
    )
    assert "scenes.hip:" in scale["site"]
    assert lasts(scale, 20000) and lasts(blend, 5000)
    wait = next(call for call in run.calls if call["name"] == "hipStreamSynchronize")
    assert scale["enqueued_ns"] <= scale["device_start_ns"]
    assert scale["device_start_ns"] + scale["device_ns"] <= blend["device_start_ns"] + 1000
    assert blend["device_start_ns"] + blend["device_ns"] <= wait["end_ns"]
    moved = {row["kind"]: row["bytes"] for row in run.report["transfers"]}
    assert moved == {"to_device": 1 << 20, "to_host": 2000, "on_device": 300, "fill": 400}
    assert run.report["processes"][0]["peak_device_bytes"] == 1 << 20
    assert run.report["failures"] == run.report["unreleased"] == []
    assert not any("Event" in call["name"] for call in run.calls)


@pytest.mark.parametrize("env", [{}, {"STICKY_ERRORS": 1}])
def test_the_last_error_is_the_programs_own(built, tmp_path, env):
    run = Recording(tmp_path, built / "simulated", "errors", env=env)
    failures = [(row["function"], row["error"], row["count"]) for row in run.report["failures"]]
    assert failures == [("hipLaunchKernel", "hipErrorInvalidConfiguration", 1)]
    assert run.report["kernels"][0]["timed"] == 81


def test_every_form_of_launch(built, tmp_path):
    run = Recording(tmp_path, built / "simulated", "forms")
    assert [launch["grid"] for launch in run.launches] == [[100 * n] for n in range(1, 7)]
    for launch in run.launches:
        assert values(launch) == {"factor": 2.5, "data": "buf#1", "count": 7}
        assert lasts(launch, launch["grid"][0])
    assert {(device["label"], device["bus_id"]) for device in run.report["devices"]} == {
        ("stand-in #0", "0000:1a:00.0"),
        ("stand-in #1", "0000:1b:00.0"),
    }


@pytest.mark.parametrize("form", ["bundle", "code object"])
def test_modules(built, tmp_path, form):
    image = (built / "module.co").read_bytes()
    module = tmp_path / "a module"
    module.write_bytes(image if form == "bundle" else image[image.index(b"\x7fELF") :])
    run = Recording(tmp_path / "trace", built / "simulated", "modules", module)
    assert len(run.launches) == 6
    for launch in run.launches:
        assert (launch["kernel"], launch["grid"], launch["block"]) == ("shift", [4], [64])
        assert values(launch) == {"tag": 120, "by": 1.5, "data": "buf#1"}
        assert "scenes.hip:" in launch["site"] and lasts(launch, 4)


def test_graphs_count_when_launched_not_when_captured(built, tmp_path):
    run = Recording(tmp_path, built / "simulated", "graphs")
    counts = [values(launch)["count"] for launch in run.launches]
    assert counts == [-1, *range(20), 0, 7, *range(2, 20), *range(20)]
    assert [launch["launch"] for launch in run.launches] == list(range(1, 62))
    whole = [call for call in run.calls if call["name"] == "hipGraphLaunch"]
    assert [lasts(call, 2000) for call in whole] == [True] * 3
    assert run.report["graphs"]["launches"] == 3
    assert run.report["failures"] == run.report["transfers"] == []


def test_threads(built, tmp_path):
    run = Recording(tmp_path, built / "simulated", "threads", 2000)
    assert sorted(launch["launch"] for launch in run.launches) == list(range(1, 8001))
    assert run.report["kernels"][0]["timed"] == 8000


def test_timing_goes_on_after_a_reset(built, tmp_path):
    before, after = Recording(tmp_path, built / "simulated", "reset").launches
    assert before["device_ns"] is None and lasts(after, 100)


def test_a_crash_shows_the_kernel_in_flight(built, tmp_path):
    run = Recording(tmp_path, built / "simulated", "crash", status=None)
    assert run.report["processes"][0]["in_flight"] == ["scale"]
    assert values(run.launches[0])["count"] == 7


def test_a_hang_names_the_running_launch(built, trace):
    with hung(trace, built / "simulated", "hang"):
        blocked = blocked_by(trace, "running")
    assert blocked["call"] == "hipDeviceSynchronize" and "scenes.hip:" in blocked["site"]
    assert chain(blocked) == [("launch", "scale", 2, "running")]


def test_values_are_captured_checked_compared_and_replayed(built, tmp_path, monkeypatch):
    monkeypatch.setenv("ALL_SCALE", "1")
    good, bad = tmp_path / "good", tmp_path / "bad"
    gputap("run", "--capture", "-o", good, built / "simulated", "values", 2)
    gputap("run", "--capture", "-o", bad, built / "simulated", "values", 1e38)
    assert exported(good, 2, tmp_path)["data.after"][:8].tolist() == [10] * 3 + [4] * 4 + [2]
    assert place(answer("check", bad, status=1)["first"]) == (2, "scale", "data", 0)
    assert answer("diff", good, bad, status=1)["first"]["inputs"][0]["arg"] == "factor"
    monkeypatch.setenv("LD_PRELOAD", str(built / "libstand_in.so"))
    assert replay_results(good, status=3) == ["same"] * 2  # The module's variable is not compared.
    monkeypatch.delenv("ALL_SCALE")
    outcome = answer("replay", good, "--launch", 1, status=3)
    assert outcome["result"] == "refused" and "variable module_state," in outcome["reason"]


def test_the_scanning_kernel_records_what_the_host_does(built, tmp_path):
    command = built / "simulated", "values", 1e38
    found = [scanned_on(place, tmp_path, *command, env={"ALL_SCALE": 1}) for place in PLACES]
    assert found[0] == found[1] and found[0][1][0]["after"]["infinities"] != 0
    for scene in ["errors"], ["graphs"], ["reset"]:
        options = "--values", "--scan-on", "device", "--overwrite", "-o", tmp_path / "other"
        traced = gputap("run", *options, built / "simulated", *scene)
        assert traced.stdout == execute(built / "simulated", *scene).stdout


def test_a_chip_without_the_scanning_kernel_gets_a_notice(built, trace):
    command = "--scan-on", "device", "-o", trace, "--", built / "simulated", "values", 1e38
    done = gputap("check", *command, env={"ALL_SCALE": 1, "STAND_IN_CHIP": "gfx803"}, status=1)
    assert "could not be loaded" in done.stderr


def test_tensors_are_scanned_on_their_device(built, tmp_path):
    scan_tensors(tmp_path, built / "libstand_in.so")


def test_values_leave_stream_capture_alone(built, trace):
    command = built / "simulated", "graphs"
    assert gputap("run", "--values", "-o", trace, *command).stdout == execute(*command).stdout
    assert ["buffers" in launch for launch in launches(trace)] == [True] * 61


def test_a_graphs_kernels_are_checked_one_by_one(built, tmp_path, monkeypatch):
    monkeypatch.setenv("ALL_SCALE", "1")
    command = built / "simulated", "values-in-graph"
    good, bad, newer = (tmp_path / name for name in ("good", "bad", "newer"))
    assert "\n40\n" in gputap("run", "--values", "-o", good, *command, 5).stdout
    assert [each["buffers"][0]["after"]["first"][0] for each in launches(good)] == [4, 20, 40]
    gputap("check", "-o", bad, "--", *command, 1e38, status=1)
    first = answer("check", bad, status=1)["first"]
    assert place(first) == (2, "scale", "data", 0)
    number = int(first["site"].removeprefix("scenes.hip:"))
    assert (SOURCES / "scenes.hip").read_text().splitlines()[number - 1].endswith("// captured")
    done = gputap("check", "-o", newer, "--", *command, 1e38, env={"NEWER_RUNTIME": "1"}, status=3)
    assert "part of a graph" in done.stdout + done.stderr
