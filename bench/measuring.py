"""Running commands and setting figures against targets, for the benchmarks."""

import dataclasses
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
GPUTAP = str(ROOT / "build" / "bin" / "gputap")


@dataclasses.dataclass
class Usage:
    output: str
    seconds: float
    cpu_seconds: float  # With its children's.
    megabytes: float


def measure(command: list[str], keep_output: bool = True) -> Usage:
    # GNU time starts the command, whose peak memory would otherwise begin at this process's.
    with tempfile.TemporaryFile("w+") as output, tempfile.NamedTemporaryFile("r") as memory:
        start = time.perf_counter()
        process = subprocess.Popen(
            ["/usr/bin/time", "-f", "%M", "-o", memory.name, *command],
            stdout=output if keep_output else subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            sys.exit(f"{' '.join(command)} failed")
        output.seek(0)
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Usage(output.read(), seconds, cpu_seconds, int(memory.read()) / 1024)


def interleaved(commands: dict[str, list[str]], rounds: int) -> dict[str, list[Usage]]:
    """Runs the commands in turn, so that a change in the machine's load falls on all alike."""
    runs = [{name: measure(command) for name, command in commands.items()} for _ in range(rounds)]
    return {name: [run[name] for run in runs] for name in commands}


def bytes_in(folder: str | Path) -> int:
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


class Targets:
    def __init__(self) -> None:
        self.all_met = True

    def at_most(self, work: str, figure: float, limit: float, unit: str) -> None:
        self.state(f"{work}: {figure:.3g} {unit} (at most {limit:.3g})", figure <= limit)

    def share(self, work: str, ours: float, peer: str, theirs: float, limit: float) -> None:
        text = f"{work}: {ours:.3g}, {peer} {theirs:.3g}; ratio {ours / theirs:.3f}"
        self.state(f"{text} (at most {limit:.3g})", ours <= limit * theirs)

    def state(self, text: str, met: bool) -> None:
        print("met   " if met else "MISSED", text, flush=True)
        self.all_met = self.all_met and met
