"""`check` of PyTorch's tensors on a real GPU."""

import sys
import tempfile

from check_values import ask
from runner import PROGRAMS, skip_without


def find_and_replay(how):
    skip_without("torch")
    with tempfile.TemporaryDirectory() as folder:
        trace = f"{folder}/trace"
        check = "check", "--overwrite", "-o", trace, "--", sys.executable, PROGRAMS / "tensors.py"
        assert ask(*check, how, 100, status=0) == {"first": None, "unchecked": []}
        first = ask(*check, how, -100, status=1)["first"]
        assert first["operator"] == "aten::log" and first["kernel"], first
        assert first["index"] == (2 * 16 + 7) * 64 + 5, first
        ask("replay", trace, "--launch", first["launch"], status=0)


def check_tensors_of_eager_operators():
    find_and_replay("eager")


def check_tensors_in_a_graph():
    find_and_replay("graph")
