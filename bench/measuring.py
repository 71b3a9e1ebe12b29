"""Running commands and measuring what they use, for the benchmarks."""

import dataclasses
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("GPUTAP_BUILD", ROOT / "build")).resolve()
GPUTAP = str(BUILD / "bin" / "gputap")
RUN = [GPUTAP, "run", "-q", "--overwrite", "-o", "trace"]


class Missing(Exception):
    """Says what a part needs, and this machine lacks."""


def require(program: str) -> None:
    if not shutil.which(program):
        raise Missing(f"{program} is not on PATH")


@dataclasses.dataclass
class Usage:
    output: str
    seconds: float
    cpu_seconds: float  # With its children's.
    megabytes: float  # Of the largest process.


def measure(command: list[str], keep_output: bool = True, status: int = 0) -> Usage:
    # GNU time starts the command, whose peak memory would otherwise begin at this process's.
    with (
        tempfile.TemporaryFile("w+") as output,
        tempfile.TemporaryFile("w+") as errors,
        tempfile.NamedTemporaryFile("r") as memory,
    ):
        start = time.perf_counter()
        process = subprocess.Popen(
            ["/usr/bin/time", "-q", "-f", "%M", "-o", memory.name, *command],
            stdout=output if keep_output else subprocess.DEVNULL,
            stderr=errors,
        )
        _, ending, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if os.waitstatus_to_exitcode(ending) != status:
            sys.exit(f"{' '.join(command)} failed:\n{errors.read()[-2000:]}")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Usage(output.read(), seconds, cpu_seconds, int(memory.read()) / 1024)


def interleaved(commands: dict[str, list[str]], rounds: int) -> dict[str, list[Usage]]:
    """Runs the commands in turn, so that a change in the machine's load falls on all alike."""
    runs = [{name: measure(command) for name, command in commands.items()} for _ in range(rounds)]
    return {name: [run[name] for run in runs] for name in commands}


def fastest(usages: list[Usage]) -> Usage:
    return min(usages, key=lambda usage: usage.seconds)


def bytes_in(folder: str | Path) -> int:
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def torch_python() -> str:
    """The newest PyTorch that the tests use."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("GPUTAP_ENVIRONMENTS") or cache / "gputap-tests")
    python = folder / "torch-newest" / "bin" / "python"
    if not python.exists():
        raise Missing("PyTorch is not installed; run 'scripts/environments create'")
    return str(python)
