"""A device's fault is traced back to the launches that could have caused it."""

import json

import signal

from cuda_harness import Recording, needs_toolkit, on_stand_ins, site
from harness import PROGRAMS, gputap, record, report

GRAPHS = "gpu/programs/in_graphs.cu"


def fault_in(trace):
    (process,) = report(trace)["processes"]
    return process["fault"]


def suspects(fault):
    return [(each["launch"], each["kernel"]) for each in fault["launches"]]


def test_a_crash_with_no_kernel_in_flight_is_no_fault(trace):
    record(trace, PROGRAMS / "dying", "segv", status=-signal.SIGSEGV)
    assert fault_in(trace) is None


def test_check_names_a_kernel_that_crashes_the_process(trace):
    done = gputap("check", "-o", trace, "--", PROGRAMS / "dying", "in_kernel", status=3)
    assert "it was launch #3 of wild" in done.stdout


@needs_toolkit
def test_a_fault_that_the_program_survives(trace):
    Recording(trace, "endings", "fault")
    fault = fault_in(trace)
    assert (fault["call"], fault["error"]) == ("cudaDeviceSynchronize", "cudaErrorIllegalAddress")
    assert suspects(fault) == [(101, "spin")]
    assert fault["launches"][0]["site"] == site("gpu/programs/endings.cu", "(0, nullptr)")


@needs_toolkit
def test_other_errors_are_no_fault(trace):
    assert Recording(trace, "launches").report["failures"] and fault_in(trace) is None


@needs_toolkit
def test_a_fault_inside_a_graph(trace):
    Recording(trace, "in_graphs", "fault")
    fault = fault_in(trace)
    assert [number for number, _ in suspects(fault)] == [4, 5, 6, 7, 8, 9]
    first = fault["launches"][0]
    assert (first["kernel"], first["site"]) == ("spin", site(GRAPHS, "(0, nullptr)"))
    assert first["graph_site"] == site(GRAPHS, "i < 2")
    assert "one of these 6 launches" in gputap("report", trace).stdout


@needs_toolkit
def test_check_names_the_one_in_the_graph(trace):
    done = gputap("check", "-o", trace, "--", "./in_graphs", "fault", **on_stand_ins(status=3))
    assert suspects(fault_in(trace)) == [(4, "spin")]
    assert f"The cause was launch #4 of spin at {site(GRAPHS, '(0, nullptr)')}" in done.stdout
    (fault,) = json.loads(gputap("check", "--json", trace, status=3).stdout)["faults"]
    assert suspects(fault) == [(4, "spin")]
