"""Runs CUDA programs on the stand-ins in tests/cuda."""

import json

import pytest
from harness import BUILD, ROOT, execute, gputap, report, show_json

BUILT = BUILD / "tests" / "cuda"
needs_toolkit = pytest.mark.skipif(
    not (BUILT / "launches").exists(), reason="gputap was built without the CUDA 13 toolkit"
)


def on_stand_ins(libraries=("cuda", "cudart", "cupti"), status=0, **variables):
    """Options for `execute`."""
    path = ":".join(str(BUILT / library) for library in libraries)
    return {"env": {"LD_LIBRARY_PATH": path, **variables}, "cwd": BUILT, "status": status}


def ask(verb, *arguments, status=0):
    return json.loads(gputap(verb, "--json", *arguments, **on_stand_ins(status=status)).stdout)


def site(source, text):
    """FILE:LINE for the line of a file under tests/ that has this text."""
    path = ROOT / "tests" / source
    (number,) = [n for n, line in enumerate(path.read_text().splitlines(), 1) if text in line]
    return f"{path.name}:{number}"


class Trace:
    def __init__(self, path):
        self.path = path
        self.report = report(path)
        items = show_json(path)
        self.launches = [item for item in items if item["type"] == "launch"]
        self.calls = [item for item in items if item["type"] == "call"]

    def calls_to(self, name):
        return [call for call in self.calls if call["name"] == name]

    def transfers(self, key):
        return {row["kind"]: row[key] for row in self.report["transfers"]}


class Recording(Trace):
    """Runs a program traced and, unless told otherwise, checks that it prints the same untraced."""

    def __init__(self, path, program, *arguments, options=(), compare=True, **setting):
        how = on_stand_ins(**setting)
        traced = gputap("run", "-o", path, *options, "--", f"./{program}", *arguments, **how)
        assert not compare or traced.stdout == execute(f"./{program}", *arguments, **how).stdout
        self.output = traced.stdout
        self.summary = traced.stderr
        super().__init__(path)
