"""What tracing adds to a training step on the CPU, beside torch.profiler."""

import contextlib
import re
import statistics
import subprocess
import sys
from pathlib import Path

from measuring import GPUTAP, ROOT, bytes_in, torch_python
from table import Table, number, quantity

TITLES = {"tiny": "a tiny transformer", "gpt2": "GPT-2 small's size"}
# How many turns each process gets, and the steps in one.
TURNS = {"tiny": (40, 5), "gpt2": (30, 1)}
LONG_RUN = 100_000
MAX_GROWTH_MEGABYTES = 1


def training(size: str, *options: str) -> list[str]:
    return [torch_python(), "-B", str(ROOT / "bench" / "training.py"), size, *options]


def under(verb: str, trace: str, *options: str) -> list[str]:
    return [GPUTAP, verb, "-q", "--overwrite", "-o", trace, *options, "--"]


class Trainer:
    """A running training.py."""

    def __init__(self, command: list[str]) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)

    def take(self, steps: int, by_cpu_time: bool = False) -> float:
        """Returns the seconds of the fastest."""
        assert self.process.stdout
        print(steps, file=self.process.stdin, flush=True)
        times = self.process.stdout.readline().split()
        if not times:
            sys.exit(f"{self.process.args!r} ended early")
        return int(times[by_cpu_time]) / 1e9

    def kill(self) -> None:
        """Spares the minutes that a profiler takes to stop."""
        self.process.kill()
        self.close()

    def close(self) -> None:
        self.process.communicate()


def step_times(table: Table, size: str, commands: dict[str, list[str]]) -> dict[str, float]:
    """The seconds of a step under each command. The processes take turns, so that a change in the
    machine's load falls on all alike. Each is the lower quartile of its turns."""
    turns, steps = TURNS[size]
    with contextlib.ExitStack() as stack:
        trainers = {name: Trainer(command) for name, command in commands.items()}
        for trainer in trainers.values():
            stack.callback(trainer.kill if "--peer" in str(trainer.process.args) else trainer.close)
        rounds = [
            {name: trainer.take(steps, table.by_cpu_time) for name, trainer in trainers.items()}
            for _ in range(turns + 1)
        ]
    return {name: statistics.quantiles(each[name] for each in rounds[1:])[0] for name in commands}


def add_time_rows(table: Table, size: str) -> None:
    times = step_times(
        table,
        size,
        {
            "untraced": training(size),
            "run": under("run", "names") + training(size),
            "stacks": training(size, "--peer", "stacks"),
            "again": training(size),
            "--tensors": under("run", "tensors", "--tensors") + training(size),
            "shapes": training(size, "--peer", "shapes"),
        },
    )
    untraced = (times["untraced"] + times["again"]) / 2
    noise = abs(times["untraced"] - times["again"])
    table.row("Untraced", quantity(untraced, "s"), f"two runs differ by {quantity(noise, 's')}")
    added = {name: seconds - untraced for name, seconds in times.items()}
    table.share("Added by `run`", added["run"], "`with_stack`", added["stacks"], 1 / 4)
    table.share("With `--tensors`", added["--tensors"], "`record_shapes`", added["shapes"], 1 / 2)


def add_disk_rows(table: Table, size: str) -> None:
    """Follows add_time_rows, whose traces it weighs."""
    turns, steps = TURNS[size]
    for work, trace, peer in ("Disk a step", "names", "stacks"), (
        "With `--tensors`",
        "tensors",
        "shapes",
    ):
        profiled = Trainer(training(size, "--peer", peer, "--export", "profile.json"))
        profiled.take(2 * steps)
        profiled.close()
        ours = bytes_in(trace) / ((turns + 1) * steps) / 1000
        theirs = Path("profile.json").stat().st_size / (2 * steps) / 1000
        table.share(work, ours, "its JSON", theirs, 1 / 50, "kB")


def megabytes_under(pid: int) -> float:
    """Of the process and its descendants, among which is the recorder."""
    own = re.findall(r"Rss(?:Anon|Shmem):\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return sum(map(int, own)) / 1024 + sum(megabytes_under(int(child)) for child in children)


def run_long(table: Table) -> None:
    table.heading(f"PyTorch, {LONG_RUN:,} steps of {TITLES['tiny']}", "A tenth of that")
    trainer = Trainer(under("run", "trace", "--tensors") + training("tiny"))
    sizes = []
    for steps in LONG_RUN // 10, LONG_RUN - LONG_RUN // 10:
        trainer.take(steps)
        sizes.append(megabytes_under(trainer.process.pid))
    trainer.close()
    early, late = sizes
    table.row(
        "Memory of the program and the recorder, with `--tensors`",
        f"{late:.1f} MB",
        f"{early:.1f} MB",
        target=f"{number(MAX_GROWTH_MEGABYTES)} MB more",
        met=late - early <= MAX_GROWTH_MEGABYTES,
    )


def run(size: str, table: Table) -> None:
    table.heading(f"PyTorch, a step of {TITLES[size]}", "`torch.profiler`")
    add_time_rows(table, size)
    add_disk_rows(table, size)
