"""Capturing, checking, comparing and replaying data on a real GPU."""

import json
import sys

from runner import NVIDIA_OPENCL, PROGRAMS, execute, fixture, record, skip_without

VALUES = PROGRAMS / "values"
FRAMEWORKS = [sys.executable, PROGRAMS / "frameworks.py"]


def ask(*arguments, status, **options):
    done = execute("gputap", arguments[0], "--json", *arguments[1:], status=None, **options)
    assert done.returncode == status, (done.stdout[-800:], done.stderr[-800:])
    return json.loads(done.stdout)


def assert_replays(trace, **options):
    outcomes = ask("replay", trace.path, "--all", status=0, **options)["launches"]
    assert outcomes and all(outcome["original"]["identical"] for outcome in outcomes), outcomes
    return len(outcomes)


def check_capture_and_replay():
    trace = record(VALUES, "fine", options=["--capture"])
    narrow = trace.launches("--kernel", "narrow")[0]["buffers"]
    assert [buffer["after"]["first"][:3] for buffer in narrow] == [[0, 1, 2]] * 3, narrow
    assert {row["kind"]: row["count"] for row in trace.report()["transfers"]}["to_host"] == 1
    assert assert_replays(trace) == 6
    fixture(trace, "cuda-capture")


def check_replay_of_an_edit():
    trace = record(VALUES, "fine", options=["--capture", "--kernel", "ramp"])
    edited = trace.path / "edited.cu"
    for value, status in (("(float)i", 0), ("i + (i == 7)", 1)):
        edited.write_text(
            "__global__ void ramp(float* v, int n) {"
            f" int i = blockIdx.x * 256 + threadIdx.x; v[i] = {value}; }}"
        )
        outcome = ask("replay", trace.path, "--launch", 1, "--source", edited, status=status)
    assert outcome["edited"]["differences"][0]["index"] == 7
    assert outcome["speedup"]["low"] < outcome["speedup"]["high"]


def check_first_nan():
    trace = record("true").path
    command = ["check", "-o", trace, "--overwrite", "--", VALUES]
    assert ask(*command, "fine", status=0, cwd=PROGRAMS) == {"first": None, "unchecked": []}
    first = ask(*command, "nan", status=1, cwd=PROGRAMS)["first"]
    assert [first[key] for key in ("launch", "kernel", "arg", "index")] == [6, "root", "out", 1021]
    assert ask("replay", trace, "--launch", 6, status=0)["result"] == "same"


def check_diff():
    traces = [record(VALUES, how, options=["--capture"]).path for how in ("fine", "nan")]
    first = ask("diff", *traces, status=1)["first"]
    assert (first["launch"], first["arg"], first["inputs"][0]["arg"]) == (6, "out", "shift"), first


def check_kernel_that_waits_for_the_host():
    launches = record(VALUES, "spin", options=["--values"]).launches()
    assert "skipped" in launches[-1] and "skipped" not in launches[-2]


def check_replay_of_pytorch():
    skip_without("torch")
    return f"{assert_replays(record(*FRAMEWORKS, 'torch', options=['--capture']))} launches"


def check_replay_of_triton():
    skip_without("triton")
    trace = record(*FRAMEWORKS, "triton", options=["--capture", "--kernel", "scale"])
    assert trace.launches("--kernel", "scale")[0]["buffers"][0]["after"]["first"][0] == 2.5
    assert assert_replays(trace) == 2


def check_first_nan_in_pytorch():
    skip_without("torch")
    options = ["--type", "float", "-o", record("true").path, "--overwrite"]
    first = ask("check", *options, "--", *FRAMEWORKS, "nan", status=1)["first"]
    assert "sqrt" in first["kernel"] and first["index"] == 5, first


def check_opencl_capture_and_replay():
    trace = record(PROGRAMS / "heat", 50, options=["--capture"], env=NVIDIA_OPENCL)
    assert assert_replays(trace, env=NVIDIA_OPENCL) == 52
