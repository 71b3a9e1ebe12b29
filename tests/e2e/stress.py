"""Kills the traced program, its recorder or both at random moments, and checks each trace against
the program's own count of the calls that returned."""

import argparse
import collections
import contextlib
import ctypes
import os
import random
import re
import signal
import struct
import subprocess
import tempfile
import time
from pathlib import Path

from harness import GPUTAP, PROGRAMS, children_of, gputap, report, started, wait_until

PR_SET_CHILD_SUBREAPER = 36
VICTIMS = [("program",), ("recorder",), ("program", "recorder"), ("recorder", "program")]


def read_counts(file):
    pid, *returned = struct.unpack("3q", file.read_bytes())
    return pid, returned


def find(victim, job):
    """A descriptor for one of the job's own children, or None if it is not there."""
    name = "gputap-recorder" if victim == "recorder" else "counted_calls"
    with contextlib.suppress(KeyError, FileNotFoundError, ProcessLookupError):
        return os.pidfd_open(children_of(job.pid)[name])


def all_have_ended():
    """Whatever a round leaves behind becomes our child."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return True
    return False


def shared_memory():
    files = {name for name in os.listdir("/dev/shm") if "gputap" in name}
    return files | set(Path("/proc/sysvipc/shm").read_text().splitlines())


def run_and_kill(folder, calls, victims, delay):
    """Returns how many calls each thread saw return, and whether anything was killed."""
    counts = folder / "counts"
    counts.write_bytes(bytes(24))
    command = [GPUTAP, "run", "-q", "-o", folder / "trace", PROGRAMS / "counted_calls"]
    struck = False
    with started(*command, counts, calls, stderr=subprocess.DEVNULL) as job:
        while job.poll() is None and not read_counts(counts)[0]:
            os.sched_yield()
        targets = [find(victim, job) for victim in victims]
        time.sleep(delay)
        for target in filter(None, targets):
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(target, signal.SIGKILL)
                struck = True
            os.close(target)
        status = job.wait(30)
    assert status in ((0, -signal.SIGKILL) if "program" in victims else (0,)), status
    wait_until(all_have_ended, seconds=30)
    return read_counts(counts)[1], struck


def check(trace, returned):
    """Returns how many calls the trace has, and how many it reports as lost."""
    lost = report(trace)["lost_events"]
    listing = gputap("show", trace).stdout
    kept = missing = 0
    for thread, count in enumerate(returned, 1):
        numbers = re.findall(rf"arg_index=(\d+), arg_size={thread},", listing)
        assert list(map(int, numbers)) == list(range(len(numbers))), "a hole or a repeat"
        assert len(numbers) <= count + 1, "a call that was never made"
        kept += len(numbers)
        missing += max(count - len(numbers), 0)
    # Each thread may have had one more call under way.
    assert missing <= lost <= missing + len(returned), f"{missing} missing, {lost} reported"
    return kept, lost


def stress(rounds, seed):
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    before = shared_memory()
    choose = random.Random(seed)
    totals = collections.Counter()
    for number in range(1, rounds + 1):
        calls, victims = choose.randrange(2_000, 30_000), choose.choice(VICTIMS)
        delay = choose.random() ** 2 * (0.002 + calls * 2e-7)
        with tempfile.TemporaryDirectory() as name:
            try:
                returned, struck = run_and_kill(Path(name), calls, victims, delay)
                kept, lost = check(Path(name) / "trace", returned)
            except (AssertionError, subprocess.TimeoutExpired) as failure:
                raise SystemExit(f"seed {seed}, round {number}, killing {victims}: {failure!r}")
        cut_short = sum(returned) < 2 * calls or lost > 0
        totals.update(struck=struck, cut_short=cut_short, kept=kept, lost=lost)
    assert shared_memory() <= before, "shared memory was left behind"
    print(
        f"seed {seed}: {rounds:,} rounds, {totals['struck']:,} with a kill and "
        f"{totals['cut_short']:,} cut short by it; {totals['kept']:,} calls kept, "
        f"{totals['lost']:,} reported as lost, none lost silently"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    stress(**vars(parser.parse_args()))
