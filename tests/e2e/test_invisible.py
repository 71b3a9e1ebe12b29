"""A traced program sees what it sees untraced, and the trace has exactly the calls that it made."""

import pytest
from harness import PROGRAMS, call_counts, count_independently, execute, record, report

# Oclgrind has no SVM, runs work only when it is waited for, and cannot launch during exit.
HAZARDS = [
    "build_options",
    "callbacks",
    "images",
    "invalid_arguments",
    "out_of_order",
    "profiling",
    "reference_counts",
    "sub_buffers",
    "threads",
]


def compare(trace, untraced, counts, *command, env=None):
    traced = record(trace, *command, env=env)
    assert traced.stdout.splitlines() == untraced.stdout.splitlines()
    assert traced.stderr == untraced.stderr
    summary = report(trace)
    recorded = call_counts(summary)
    if PROGRAMS / "reference_counts" in command:  # It polls for as long as it takes.
        del recorded["clGetEventInfo"], counts["clGetEventInfo"]
    assert recorded == counts
    assert summary["lost_events"] == 0
    assert [process["complete"] for process in summary["processes"]] == [True]
    for kernel in summary["kernels"]:
        assert kernel["timed"] + kernel["failed"] == kernel["launches"]
    return summary


def compare_through_loader(trace, *command, env=None):
    return compare(trace, *count_independently(trace.parent, *command, env=env), *command, env=env)


@pytest.mark.parametrize("name", [*HAZARDS, "abandoned_work", "outside_main", "svm"])
def test_on_pocl(trace, name):
    summary = compare_through_loader(trace, PROGRAMS / name)
    assert name in ("abandoned_work", "outside_main") or summary["unreleased"] == []


@pytest.mark.parametrize("name", HAZARDS)
def test_on_oclgrind(trace, name):
    """It is preloaded and takes no layer, so the calls are counted on PoCL."""
    _, counts = count_independently(trace.parent, PROGRAMS / name)
    command = ["oclgrind", PROGRAMS / name]
    compare(trace, execute(*command), counts, *command)


def test_on_oclgrind_through_the_loader(trace):
    env = {"OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so"}
    compare_through_loader(trace, PROGRAMS / "callbacks", env=env)


@pytest.mark.parametrize("at_once, waves", [(700, 1), (4, 750)])
def test_many_threads(trace, at_once, waves):
    summary = compare_through_loader(trace, PROGRAMS / "threads", at_once, waves)
    assert summary["kernels"][0]["launches"] == at_once * waves


def test_errno_and_signal_mask(trace):
    program = PROGRAMS / "preserved_errno"
    assert record(trace, program).stdout == execute(program).stdout
    assert call_counts(report(trace)) == {"clFinish": 1, "clSetKernelArg": 6000}
