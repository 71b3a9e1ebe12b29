"""`check` works out the types that can be known, and its hints for the rest are safe to follow."""

import re
import sys

import pytest
from harness import SOURCES
from scenes import answer, place


@pytest.fixture
def check(trace, tmp_path):
    def run(*words, options=(), status, no_cache=""):
        command = ["env", "-u", "PYOPENCL_NO_CACHE", f"XDG_CACHE_HOME={tmp_path / 'cache'}"]
        command += [f"PYOPENCL_NO_CACHE={no_cache}"] if no_cache else []
        command += [sys.executable, SOURCES / "array_scenes.py", *words]
        return answer("check", "-o", trace, "--overwrite", *options, "--", *command, status=status)

    return run


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_numbers_are_floats(check, dtype):
    check("complex_quotient", dtype, 2, status=0, no_cache="1")
    found = check("complex_quotient", dtype, 0, status=1, no_cache="1")
    assert place(found["first"]) == (1, "divide", "z__base", 0)


def test_a_union_has_a_type_only_if_its_members_agree(check):
    assert check("unions", "floats", status=1)["first"]["field"] == ".all[1]"
    check("unions", "mixed", status=3)


def test_a_binary_has_the_types_of_the_source_that_the_process_built_it_from(check):
    check("reloaded", 2, status=0)
    assert place(check("reloaded", 0, status=1)["first"]) == (1, "invert", "x", 0)


def test_a_hint_reaches_one_of_the_kernels_that_share_a_name(check):
    assert check("sums", status=1)["first"]["launch"] == 2
    reasons = [gap["reason"] for gap in check("sums", status=3)["unchecked"]]
    assert all(
        "PYOPENCL_NO_CACHE=1" in each and "run the command again" in each for each in reasons
    )
    integers, floats = (re.search(r"--type (\S+)=TYPE", each)[1] for each in reasons)
    check("sums", options=["--type", f"{integers}=bytes"], status=3)
    options = ["--type", f"{floats}=float", "--type", f"{integers}=bytes"]
    assert check("sums", options=options, status=1)["first"]["launch"] == 2
    assert check("sums", status=1, no_cache="1")["first"]["launch"] == 2
