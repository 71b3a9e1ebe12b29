"""Python stacks, against the interpreter's own account of them."""

import json
import sys
from pathlib import Path

import pytest
from harness import SOURCES, environment, gputap, record, show_json

STACKS = SOURCES / "python_stacks.py"


@pytest.fixture(params=["debian", "torch-oldest", "torch-newest"])
def python(request):
    if request.param == "debian":
        return sys.executable
    return environment(request.param) / "bin" / "python"


def python_frames(call):
    return [[f["file"], f["line"], f["function"]] for f in call["stack"] if "address" not in f]


def probes(trace, *command, **options):
    """What each probe printed, with its call."""
    printed = record(trace, *command, **options).stdout.splitlines()
    calls = {
        (call["pid"], int(call["args"][2]["value"])): call
        for call in show_json(trace, "--stacks")
        if call["name"] == "clCreateBuffer"
    }
    assert len(calls) == len(printed) > 0
    return [(probe, calls[probe["pid"], probe["number"]]) for probe in map(json.loads, printed)]


def test_stacks_are_those_of_the_interpreter(python, trace):
    for probe, call in probes(trace, python, "-B", STACKS, "frames", "threads", "churn", "workers"):
        own, probing, *outer = python_frames(call)
        assert [own[2], probing[2]] == ["<lambda>", "probe"]
        assert outer == probe["stack"]
        assert call["site"] == f"{Path(own[0]).name}:{own[1]}"
        assert call["stack_is_whole"]
    assert "Python" not in gputap("report", trace).stdout


@pytest.mark.parametrize("name", ["torch-oldest", "torch-newest"])
def test_modules_have_the_paths_they_were_reached_by(name, trace):
    found = probes(trace, environment(name) / "bin" / "python", "-B", SOURCES / "module_paths.py")
    assert [call.get("module", "") for _, call in found] == [probe["module"] for probe, _ in found]
