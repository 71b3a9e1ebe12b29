"""What `check` and `run --values` add to a training step on the CPU, beside PyTorch's own tools."""

from measuring import GPUTAP
from pytorch import TITLES, step_times, training, under
from table import Table

MAX_SLOWDOWN = {"tiny": 2, "gpt2": 1.5}


def run(size: str, table: Table) -> None:
    table.heading(f"Tensors, a step of {TITLES[size]}")
    commands = {
        "untraced": training(size),
        "check": [GPUTAP, "check", "-o", "checked", "--", *training(size)],
    }
    if size == "tiny":
        commands["values"] = under("run", "values", "--values") + training(size)
        commands |= {peer: training(size, "--peer", peer) for peer in ("anomaly", "hashes")}
    times = step_times(table, size, commands)
    untraced = times["untraced"]
    table.share("Under `check`", times["check"], "untraced", untraced, MAX_SLOWDOWN[size])
    if size == "tiny":
        table.share("The same", times["check"], "`detect_anomaly`", times["anomaly"], 1)
        ours, theirs = times["values"] - untraced, times["hashes"] - untraced
        table.share("Added by `run --values`", ours, "`DebugMode` with hashes", theirs, 1 / 10)
