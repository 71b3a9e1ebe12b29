"""Windows and choices of APIs leave calls out, and what stays is as in a whole trace."""

import time

import pytest
from cuda_harness import Recording, needs_toolkit
from harness import (
    GPUTAP,
    PROGRAMS,
    ROOT,
    arguments,
    call_counts,
    execute,
    gputap,
    launches,
    report,
    show,
    started,
)

STEPS = PROGRAMS / "steps"


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    """Stand-ins for ROCTX and for the two profiler functions of HIP, to preload."""
    library = tmp_path_factory.mktemp("windows") / "libstand_ins.so"
    profiler = "int hipProfilerStart(void) { return 0; } int hipProfilerStop(void) { return 0; }"
    roctx = ROOT / "tests/markers/roctx_stand_in.c"
    execute("cc", "-shared", "-fPIC", roctx, "-xc", "-", "-o", library, input=profiler)
    return {"LD_PRELOAD": library}


def checked_launches(trace):
    """The numbers of the launches, each of which must have its name, arguments and time."""
    found = launches(trace)
    for launch in found:
        assert launch["kernel"] == "saxpy" and launch["device_ns"] > 0
        assert arguments(launch) == dict(count=launch["launch"], alpha=2, x="buf#1", y="buf#2")
    summary = report(trace)
    assert (summary["lost_events"], summary["unreleased"]) == (0, [])
    assert summary["processes"][0]["complete"]
    return [launch["launch"] for launch in found]


def test_wait_and_duration(trace):
    gputap("run", "-o", trace.with_name("warm"), STEPS, input="1")
    with started(GPUTAP, "run", "-o", trace, "--wait", "2s", "--duration", "1.5", STEPS) as job:
        start = time.monotonic()
        for moment in 0, 2.6, 4.1:
            time.sleep(max(start + moment - time.monotonic(), 0))
            print(2, file=job.stdin)
            job.stdout.readline()
        assert "recorded only: after 2.00 s; for 1.50 s" in job.communicate()[1]
    assert checked_launches(trace) == [3, 4]
    assert call_counts(report(trace)) == dict(
        clSetKernelArg=2, clEnqueueNDRangeKernel=2, clFinish=1
    )


@pytest.mark.parametrize("options", [[], ["--exec"]])
def test_marker_range(trace, libraries, options):
    steps = "1 +epoch +load 1 - +step 1 +step 1 - 1 - 1 <steps 1 > 1 -"
    gputap("run", "-o", trace, "--range", "step*", *options, STEPS, input=steps, env=libraries)
    assert checked_launches(trace) == [3, 4, 5, 7]
    ranges = {row["name"]: (row["launches"], row["unfinished"]) for row in report(trace)["ranges"]}
    assert ranges == {
        "epoch": (4, 0),
        "epoch/step": (3, 0),
        "epoch/step/step": (1, 0),
        "epoch/steps": (1, 0),
    }


def test_profiler_start_and_stop(trace, libraries):
    if not (GPUTAP.parents[1] / "lib/gputap/apis/hip.api").exists():
        pytest.skip("needs gputap built with HIP's headers")
    steps = "2 !hipProfilerStart 2 !hipProfilerStop 2 !hipProfilerStart 1"
    gputap("run", "-o", trace, "--profiler-api", STEPS, input=steps, env=libraries)
    assert checked_launches(trace) == [3, 4, 7]


@needs_toolkit
def test_cuda_profiler_start_and_stop(tmp_path):
    whole = Recording(tmp_path / "whole", "driver_scenes", "window")
    part = Recording(tmp_path / "part", "driver_scenes", "window", options=["--profiler-api"])
    assert [(each["launch"], each["kernel"], each["args"]) for each in part.launches] == [
        (each["launch"], each["kernel"], each["args"]) for each in whole.launches[2:4]
    ]
    assert part.report["kernels"][0]["timed"] == 2 and len(part.calls) == 4


def test_what_lies_outside_takes_little_room(tmp_path, libraries):
    sizes = []
    for name, options in ("whole", []), ("window", ["--range", "a"]):
        steps = "20000 +a 1 -"
        gputap("run", "-o", tmp_path / name, *options, STEPS, input=steps, env=libraries)
        sizes += [file.stat().st_size for file in (tmp_path / name).glob("*.calls")]
    assert checked_launches(tmp_path / "window") == [20001] and sizes[1] < sizes[0] / 2


def test_data_is_captured_only_inside(trace, libraries):
    gputap(
        "run", "-o", trace, "--capture", "--range", "a", STEPS, input="2 +a 1 - 2", env=libraries
    )
    gputap("replay", trace, "--launch", 3)
    assert checked_launches(trace) == [3]


def test_include_and_exclude(tmp_path, libraries):
    def counts(name, *options):
        gputap("run", "-o", tmp_path / name, *options, STEPS, input="+a 2 -", env=libraries)
        return call_counts(report(tmp_path / name))

    assert counts("a", "--include", "clEnqueue*,clFinish") == dict(
        clEnqueueNDRangeKernel=2, clFinish=3
    )
    rest = counts("b", "--include", "opencl", "--exclude", "clSet*", "--exclude", "markers")
    assert "clCreateKernel" in rest and "clSetKernelArg" not in rest
    assert checked_launches(tmp_path / "a") == checked_launches(tmp_path / "b") == [1, 2]
    assert [len(report(tmp_path / name)["ranges"]) for name in "ab"] == [1, 0]
    assert counts("c", "--exclude", "opencl", "--exclude", "markers") == {}
    assert show(tmp_path / "c") == []


@pytest.mark.parametrize(
    "option, value",
    [("--wait", "soon"), ("--wait", "-1"), ("--duration", "0"), ("--include", "opncl")],
)
def test_bad_values_are_refused_before_running(trace, option, value):
    assert value in gputap("run", "-o", trace, f"{option}={value}", "true", status=2).stderr
    assert not trace.exists()
