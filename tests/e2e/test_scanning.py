"""The scanning kernel: on PoCL, through the vendors' tools, and as C++ behind the CUDA stand-in."""

import json
import re
import shutil
import sys

import pytest
from cuda_harness import BUILT, Recording, ask, needs_toolkit, on_stand_ins
from harness import BUILD, ROOT, execute, gputap, launches, show_json
from scanning import NOTICE, PLACES, scan_tensors, scanned_on
from scenes import answer, exported, place, replay_results

CODE = BUILD / "generated" / "scan"
SELF_TEST_LAUNCHES = 2 * 29


def scenes(*names):
    return [sys.executable, ROOT / "tests/scan/scenes.py", *names]


def check(trace, where, scene, status):
    return answer("check", "--scan-on", where, "-o", trace, "--", *scenes(scene), status=status)


def test_the_device_records_what_the_host_does(tmp_path):
    host, device = (
        scanned_on(where, tmp_path, *scenes("layouts", "finite", "pointers")) for where in PLACES
    )
    assert host == device and len(host) == 32
    assert set(replay_results(tmp_path / "device")) == {"same"}


def test_the_kernel_runs_on_pocl_only_when_asked_to(tmp_path):
    counts = {}
    for where in "auto", "device":
        command = "run", "--values", "--scan-on", where, "-o", tmp_path / where, *scenes("chain")
        log = gputap(*command, env={"POCL_DEBUG": "general"}).stderr
        counts[where] = len(re.findall("Preparing kernel gputap_scan", log))
        assert [each["kernel"] for each in launches(tmp_path / where)] == ["put"] * 3
    # One before the first launch, and one after each.
    assert counts == {"auto": 0, "device": SELF_TEST_LAUNCHES + 1 + 3}


@pytest.mark.parametrize(
    "scene, launch, index",
    [("new_nan_among_old", 2, 80_002), ("chain", 3, 70_000), ("slow_kernel", 1, 70_000)],
)
def test_a_finding_on_the_device_has_its_inputs(trace, tmp_path, scene, launch, index):
    first = check(trace, "device", scene, status=1)["first"]
    assert (first["launch"], first["arg"], first["index"]) == (launch, "data", index)
    before = exported(trace, launch, tmp_path)["data.before"]
    assert before[index] == (3 if scene == "chain" else 1)
    assert scene == "slow_kernel" or replay_results(trace, status=0) == ["same"]


def test_leftover_nans_are_followed_on_the_device(tmp_path):
    first = check(tmp_path / "read", "device", "old_nan_is_read", status=1)["first"]
    assert first["index"] == 80_001 and first["reached_host"]["function"] == "clEnqueueReadBuffer"
    check(tmp_path / "overwritten", "device", "old_nan_is_overwritten", status=0)


def test_the_context_has_no_reference_of_ours(trace):
    command = scenes("references")
    done = gputap("run", "--values", "--scan-on", "device", "-o", trace, *command)
    assert done.stdout == execute(*command).stdout and NOTICE not in done.stderr


def test_no_write_between_launches_goes_unseen(trace):
    command = "--values", "--kernel", "put", "-o", trace, *scenes("writes_between_launches")
    gputap("run", *command, env={"POCL_MAX_PTHREAD_COUNT": 2})
    states = [each["buffers"][0] for each in show_json(trace, "--kernel", "put")]
    seconds = [each["before"]["first"][0] for each in states if each["after"]["first"][1] == 3]
    assert seconds == [7] * 8


@pytest.mark.parametrize("scene, arg", [("stored_launch", None), ("stored_launch_changed", "x")])
def test_format_1_diffs_against_summaries_from_the_device(trace, tmp_path, scene, arg):
    shutil.unpack_archive(ROOT / "tests/formats/1/trace.tar.xz", tmp_path)
    gputap("run", "--values", "--scan-on", "device", "-o", trace, *scenes(scene), env={"RANK": 0})
    # The stored trace has further processes, which find no partner.
    first = answer("diff", tmp_path / "trace", trace, status=1 if arg else 3)["first"]
    assert (first and first["arg"]) == arg


def test_a_const_argument_is_not_scanned_again(trace):
    command = "run", "--values", "--scan-on", "device", "-o", trace, *scenes("const_input")
    log = gputap(*command, env={"POCL_DEBUG": "general"}).stderr
    # After the self-test, both buffers once, and then only the output of each launch.
    assert log.count("Preparing kernel gputap_scan") == SELF_TEST_LAUNCHES + 2 + 3
    inputs = [each["buffers"][0] for each in launches(trace)]
    assert [each["before"] for each in inputs] == [each["after"] for each in inputs]


def test_writes_that_get_round_a_const_are_seen(trace):
    gputap("run", "--values", "-o", trace, *scenes("const_is_written"))
    assert [each["buffers"][0]["after"]["first"][0] for each in launches(trace)] == [7] * 9


@pytest.mark.parametrize("chip", ["sm_75", "sm_90", "sm_120"])
def test_ptxas_assembles_the_kernel(tmp_path, chip):
    if not (shutil.which("ptxas") and (CODE / "ptx").exists()):
        pytest.skip("needs ptxas, and gputap built with CUDA's headers")
    done = execute("ptxas", "-v", "-arch", chip, CODE / "ptx", "-o", tmp_path / "scan.cubin")
    assert "entry function 'gputap_scan'" in done.stderr
    assert " 0 bytes spill stores" in done.stderr or chip != "sm_90"
    assert int(re.search(r"Used (\d+) registers", done.stderr)[1]) * 512 <= 65536
    assert (CODE / "ptx").read_bytes() in (BUILD / "lib/gputap/libgputap.so").read_bytes()


def test_amd_code_objects_take_the_arguments_that_are_passed():
    if not (CODE / "gfx942").exists():
        pytest.skip("needs gputap built with HIP's headers")
    library = (BUILD / "lib/gputap/libgputap.so").read_bytes()
    for path in CODE.glob("gfx*"):
        notes = execute("llvm-readelf-22", "--notes", path).stdout
        assert f"amdgcn-amd-amdhsa--{path.name}\n" in notes and path.read_bytes() in library
        assert re.findall(r"\.offset: +(\d+)", notes) == ["0", "8", "16", "24"]
        # No thread has a copy of the job.
        assert int(re.search(r"\.private_segment_fixed_size: +(\d+)", notes)[1]) < 64


@needs_toolkit
def test_cuda_records_what_the_host_does(tmp_path):
    command = "./values", "nan"
    host, device = (scanned_on(where, tmp_path, *command, **on_stand_ins()) for where in PLACES)
    del host[2][0], device[2][0]  # Addresses.
    assert host == device
    assert (
        ask("report", tmp_path / "device")["kernels"] == ask("report", tmp_path / "host")["kernels"]
    )
    outcomes = ask("replay", tmp_path / "device", "--all")["launches"]
    assert [outcome["original"]["identical"] for outcome in outcomes] == [True] * 6


@needs_toolkit
def test_only_summaries_cross_the_bus(trace):
    how = on_stand_ins(STAND_IN_TRAFFIC=1)
    done = gputap("check", "-o", trace, "--", "./scans", "large", 40, **how)
    assert 0 < int(done.stdout.split()[0]) < 400_000


@needs_toolkit
@pytest.mark.parametrize(
    "variables, notice",
    [
        ({}, None),
        ({"STAND_IN_MISCOMPILES": 1}, "failed its self-test"),
        ({"STAND_IN_FREE_BYTES": 1_000_000}, "had no room"),
    ],
)
def test_a_finding_replays_wherever_it_was_scanned(trace, variables, notice):
    command = "check", "--json", "-o", trace, "--", "./scans", "large", 2, "nan"
    done = gputap(*command, **on_stand_ins(status=1, **variables))
    assert place(json.loads(done.stdout)["first"]) == (2, "mark", "values", 499_999)
    assert done.stderr.count(notice or NOTICE) == (1 if notice else 0)
    assert ask("replay", trace, "--launch", 2)["result"] == "same"


@needs_toolkit
def test_a_collective_is_not_waited_for_and_not_called_clean(trace):
    (gap,) = ask("check", "-o", trace, "--", "./scans", "collective", status=3)["unchecked"]
    assert "it is a collective" in gap["reason"] and gap["count"] == 1


@needs_toolkit
def test_devices_do_not_wait_for_each_other(trace):
    run = Recording(trace, "scans", "devices", options=["--values"], CUDA_VISIBLE_DEVICES="0,1")
    assert [("skipped" in each) for each in run.launches] == [False, False]


@needs_toolkit
def test_a_graph_does_not_wait_for_a_collective_that_its_thread_has_yet_to_join(trace):
    run = Recording(trace, "scans", "graphs", options=["--values"], CUDA_VISIBLE_DEVICES="0,1")
    assert [("skipped" in each) for each in run.launches] == [False, True, True] * 2


@needs_toolkit
@pytest.mark.parametrize("how, is_whole", [("chain", False), ("branches", True)])
def test_collectives_on_parallel_branches_are_not_put_in_turn(trace, how, is_whole):
    run = Recording(trace, "scans", how, options=["--values"])
    assert ("part of a graph" in run.launches[1].get("skipped", "")) == is_whole


@needs_toolkit
def test_tensors_are_scanned_on_their_device(tmp_path):
    scan_tensors(tmp_path, BUILT / "cuda/libcuda.so.1", **on_stand_ins(CUDA_VISIBLE_DEVICES="0,1"))
