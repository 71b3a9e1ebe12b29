#!/usr/bin/env python3
"""Times tracing CUDA beside nsys and torch.profiler, and checking it. scripts/gpu-check runs it."""

import argparse
import glob
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCONCLUSIVE = 3
MAX_CHECK_RATIO = 3


def find_nsys() -> str | None:
    bundled = glob.glob("/opt/nvidia/nsight-*/*/*/target-linux-x64/nsys")
    return shutil.which("nsys") or next(iter(bundled), None)


def time_variants(variants: dict[str, list[str]], rounds: int) -> dict[str, float]:
    """Runs them in turn, and returns the median of the nanoseconds that each prints."""
    times: dict[str, list[int]] = {name: [] for name in variants}
    for _ in range(rounds):
        for name, command in variants.items():
            with tempfile.TemporaryDirectory() as folder:
                done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            found = re.search(r"\bns (\d+)", done.stdout)
            # After a finding, `check` lets the program run at full speed.
            if found is None or done.returncode not in (0, INCONCLUSIVE):
                sys.exit(f"{name} failed: {done.stdout[-500:]}{done.stderr[-500:]}")
            if done.returncode == INCONCLUSIVE:
                print(f"{name} did not examine everything: {done.stdout[-500:]}")
            times[name].append(int(found[1]))
    return {name: statistics.median(values) for name, values in times.items()}


def compare(title: str, variants: dict[str, list[str]], rounds: int) -> bool:
    times = time_variants(variants, rounds)
    untraced = times.pop("untraced")
    added = {name: time - untraced for name, time in times.items()}
    ours = added.pop("gputap")
    print(f"{title}: {untraced / 1000:.2f} us untraced; gputap adds {ours / 1000:.2f} us")
    met = True
    for peer, theirs in added.items():
        limit = {"nsys": 0.5, "torch.profiler": 1.0}.get(peer)
        verdict = "" if limit is None else f" (target {limit})"
        print(f"  {peer} adds {theirs / 1000:.2f} us; ratio {ours / theirs:.2f}{verdict}")
        met = met and (limit is None or ours <= limit * theirs)
    return met


def check_gpt2(gputap: str, how: str) -> bool:
    load = [sys.executable, str(HERE / "gpt2_step.py"), how]
    times = time_variants({"untraced": load, "check": [gputap, "check", "--", *load]}, 1)
    ratio = times["check"] / times["untraced"]
    print(f"GPT-2 small, {how}: {times['untraced'] / 1e6:.1f} ms a step untraced")
    print(f"  check takes {ratio:.2f} times that (target {MAX_CHECK_RATIO})")
    return ratio <= MAX_CHECK_RATIO


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gputap")
    parser.add_argument("programs", type=Path, help="holds cuda_load and cupti_floor.so")
    parser.add_argument("work", choices=["launches", "torch", "eager", "graph"])
    options = parser.parse_args()
    if options.work in ("eager", "graph"):
        return 0 if check_gpt2(options.gputap, options.work) else 1

    torch = options.work == "torch"
    load = [str(options.programs / "cuda_load")]
    if torch:
        load = [sys.executable, str(HERE / "torch_step.py")]
    floor = f"CUDA_INJECTION64_PATH={options.programs / 'cupti_floor.so'}"
    variants = {
        "untraced": load,
        "gputap": [options.gputap, "run", "-q", *load],
        "CUPTI's kernel timing alone": ["env", floor, *load],
    }
    if nsys := find_nsys():
        settings = ["-t", "cuda,nvtx", "--sample=none", "--cpuctxsw=none"]
        variants["nsys"] = [nsys, "profile", *settings, *load]
    if torch:
        variants["torch.profiler"] = [*load, "--profile"]
    title = "A training step" if torch else "A launch"
    return 0 if compare(title, variants, 2 if torch else 5) else 1


if __name__ == "__main__":
    sys.exit(main())
