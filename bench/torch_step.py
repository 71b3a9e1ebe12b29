"""Prints the nanoseconds of one small training step. With --profile it uses torch.profiler."""

import contextlib
import importlib
import sys
import time

torch = importlib.import_module("torch")  # Only machines with a GPU have it.
STEPS = 50


def main() -> None:
    layers = [layer for _ in range(4) for layer in (torch.nn.Linear(256, 256), torch.nn.ReLU())]
    model = torch.nn.Sequential(*layers).cuda()
    optimizer = torch.optim.Adam(model.parameters())
    batch = torch.randn(64, 256, device="cuda")
    times = []
    with torch.profiler.profile() if "--profile" in sys.argv else contextlib.nullcontext():
        for _ in range(12):
            start = time.perf_counter_ns()
            for _ in range(STEPS):
                optimizer.zero_grad()
                model(batch).square().mean().backward()
                optimizer.step()
            torch.cuda.synchronize()
            times.append((time.perf_counter_ns() - start) // STEPS)
    print("ns", min(times), flush=True)


if __name__ == "__main__":
    main()
