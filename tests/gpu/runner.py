"""Runs the checks that need an NVIDIA GPU, from the folder that scripts/gpu-check packs.

Usage: runner.py [PATTERN...]. With GPU_CHECK_KEEP set, small traces are copied to that folder.
"""

import fnmatch
import importlib
import importlib.util
import json
import os
import shutil
import sys
import tempfile
import textwrap
import time
import traceback
from pathlib import Path

from harness import execute

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE / "programs"
NVIDIA_OPENCL = {
    "OCL_ICD_VENDORS": f"{HERE}/vendors/",
    "OCL_ICD_FILENAMES": "libnvidia-opencl.so.1",
}
TIME_LIMIT = 480


class Skipped(Exception):
    pass


def skip_without(module):
    if importlib.util.find_spec(module) is None:
        raise Skipped(f"{module} is not installed")


class Trace:
    def __init__(self, path, output):
        self.path = path
        self.output = output

    def report(self):
        return json.loads(execute("gputap", "report", "--json", self.path).stdout)

    def launches(self, *options):
        lines = execute("gputap", "show", "--json", *options, self.path).stdout.splitlines()
        return [item for item in map(json.loads, lines) if item["type"] == "launch"]


def record(*command, options=(), env=None):
    """Traces a command, and checks that it behaves as it does untraced."""
    path = Path(tempfile.mkdtemp(dir=".")).resolve()
    how = {"status": None, "env": env, "timeout": 90, "cwd": PROGRAMS}
    plain = execute(*command, **how)
    traced = execute("gputap", "run", "-q", "-o", path, *options, *command, **how)
    assert traced.returncode == plain.returncode <= 0, (plain.stderr, traced.stderr)
    assert traced.stdout == plain.stdout, (plain.stdout, traced.stdout)
    return Trace(path, traced.stdout)


def arguments_of(launch):
    return {argument["name"]: argument["value"] for argument in launch["args"]}


def fixture(trace, name):
    if "GPU_CHECK_KEEP" in os.environ:
        shutil.make_archive(Path(os.environ["GPU_CHECK_KEEP"], name), "gztar", trace.path)


def run_check(check):
    try:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            return "ok", check() or ""
    except Exception as error:
        if type(error).__name__ == "Skipped":
            return "skipped", str(error)
        return "FAILED", traceback.format_exc(limit=-1)[-1500:]


def main():
    os.environ["PATH"] = f"{HERE / 'bin'}:{os.environ['PATH']}"
    # Copying the pack may have left a source newer than its program, as if it had been edited.
    for source in PROGRAMS.glob("*.cu"):
        source.with_suffix("").touch()
    deadline = time.monotonic() + TIME_LIMIT
    results = []
    for path in sorted(HERE.glob("check_*.py")):
        for name, check in vars(importlib.import_module(path.stem)).items():
            chosen = any(fnmatch.fnmatch(name, f"*{word}*") for word in sys.argv[1:] or [""])
            if not name.startswith("check_") or not chosen:
                continue
            start = time.monotonic()
            result, detail = run_check(check) if start < deadline else ("FAILED", "out of time")
            title = name.removeprefix("check_").replace("_", " ")
            print(f"{title:48} {result:8} {time.monotonic() - start:5.1f} s")
            print(textwrap.indent(detail.rstrip(), "    "), end="\n" if detail else "", flush=True)
            results.append(result)
    counts = [results.count(result) for result in ("ok", "FAILED", "skipped")]
    print("{} passed, {} failed, {} skipped".format(*counts))
    return 1 if "FAILED" in results else 0


if __name__ == "__main__":
    sys.exit(main())
