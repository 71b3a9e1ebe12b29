"""What the tests of `run --api` and `shim` share."""

import json
import os
import shutil
from pathlib import Path

import pytest
from harness import ROOT, execute, gputap

SOURCES = ROOT / "tests" / "apis"
ODD_HEADER = SOURCES / "odd.h"
CUDA = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
CLANG = shutil.which("clang-22") or "clang"
SHARED = ["-shared", "-fPIC"]
MODES = ["shapes", "callbacks", "escapes", "wild_strings", "threads"]


def need(path):
    if not (Path(path).exists() or shutil.which(path)):
        pytest.skip(f"{path} is not installed")


def build_odd(folder):
    """Makes libodd.so, and the object file of a program that uses it."""
    execute("cc", "-O2", *SHARED, SOURCES / "odd.c", "-o", folder / "libodd.so")
    execute("c++", "-std=c++20", "-O2", "-c", SOURCES / "odd_user.cpp", "-o", folder / "user.o")
    link = [f"-L{folder}", "-lodd", "-Wl,-rpath,$ORIGIN"]
    execute("c++", folder / "user.o", *link, "-o", folder / "user")
    return folder


def compile_text(source, output, *flags, compiler="cc"):
    execute(compiler, "-xc", "-", "-xnone", *flags, "-o", output, input=source)
    return output


def calls_in(trace):
    """Each call as (name, {parameter: value}, result), in order of return."""
    lines = map(json.loads, gputap("show", "--json", trace).stdout.splitlines())
    return [
        (line["name"], {arg["name"]: arg["value"] for arg in line["args"]}, line["result"])
        for line in lines
        if line["type"] == "call"
    ]
