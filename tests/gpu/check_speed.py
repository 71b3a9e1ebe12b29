"""Runs the benchmarks that need a GPU. They report; a missed target does not fail the run."""

import sys

from runner import HERE, PROGRAMS, execute, skip_without


def measure(work):
    command = [sys.executable, HERE / "bench" / "cuda.py", "gputap", PROGRAMS, work]
    done = execute(*command, status=None, timeout=240)
    assert done.stdout, done.stderr
    return done.stdout + ("" if done.returncode == 0 else "target missed")


def check_speed_of_launches():
    return measure("launches")


def check_speed_of_training():
    skip_without("torch")
    return measure("torch")


def check_speed_of_checking_gpt2():
    skip_without("torch")
    return measure("eager")


def check_speed_of_checking_gpt2_in_a_graph():
    skip_without("torch")
    return measure("graph")
