"""Trains a transformer on the CPU. Each line of input is a number of steps to take. It is answered
with the nanoseconds of the fastest: by the clock, and of CPU time."""

import argparse
import contextlib
import importlib
import sys
import time
from pathlib import Path
from typing import Any, Iterator, Callable

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "programs" / "pytorch"))
torch = importlib.import_module("torch")  # It is in an environment of its own.
transformer = importlib.import_module("transformer")


@contextlib.contextmanager
def debug_mode_with_hashes() -> Iterator[None]:
    debug_mode = importlib.import_module("torch.utils._debug_mode").DebugMode
    with debug_mode(), debug_mode.log_tensor_hashes():
        yield


# Layers, width, heads and words; then the rows and the length of a batch.
SIZES = {"tiny": ((4, 16, 2, 64), (2, 8)), "gpt2": ((12, 768, 12, 50257), (1, 32))}
PEERS: dict[str, Callable[[], Any]] = {
    "none": contextlib.nullcontext,
    "stacks": lambda: torch.profiler.profile(with_stack=True),
    "shapes": lambda: torch.profiler.profile(with_stack=True, record_shapes=True),
    "anomaly": torch.autograd.detect_anomaly,
    "hashes": debug_mode_with_hashes,
}


def timed_step(*arguments: Any) -> tuple[int, int]:
    start, cpu_start = time.perf_counter_ns(), time.process_time_ns()
    transformer.train_step(*arguments)
    return time.perf_counter_ns() - start, time.process_time_ns() - cpu_start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", choices=SIZES)
    parser.add_argument("--peer", choices=PEERS, default="none")
    parser.add_argument("--export", metavar="FILE", help="where torch.profiler's JSON goes")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    dimensions, rows = SIZES[options.size]
    model = transformer.Transformer(*dimensions)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
    batch = transformer.batch(*rows, words=dimensions[-1])
    with PEERS[options.peer]() as profile:
        for line in sys.stdin:
            best = timed_step(model, optimizer, *batch)
            for _ in range(int(line) - 1):
                now = timed_step(model, optimizer, *batch)
                best = min(best[0], now[0]), min(best[1], now[1])
            print(*best, flush=True)
    if options.export:
        profile.export_chrome_trace(options.export)


if __name__ == "__main__":
    main()
