"""Usage: gpt2_step.py eager|graph. Prints the nanoseconds of a step of GPT-2 small on a GPU.

scripts/gpu-check puts the tests' transformer.py beside it.
"""

import importlib
import sys
import time

torch = importlib.import_module("torch")  # Only machines with a GPU have it.
transformer = importlib.import_module("transformer")
WORDS = 50257
STEPS = 5


def main() -> None:
    torch.manual_seed(0)
    model = transformer.Transformer(12, 768, 12, WORDS).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True, capturable=True)
    batch = [each.cuda() for each in transformer.batch(8, 1024, WORDS)]

    def step() -> None:
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, cache_enabled=False):
            loss = model(*batch)
        loss.backward()
        optimizer.step()

    # A capture needs its warm-up on a side stream.
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        step()
    torch.cuda.synchronize()
    timed = step
    if sys.argv[1] == "graph":
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            step()
        timed = graph.replay
    times = []
    for _ in range(STEPS):
        start = time.perf_counter_ns()
        timed()
        torch.cuda.synchronize()
        times.append(time.perf_counter_ns() - start)
    print("ns", min(times), flush=True)


if __name__ == "__main__":
    main()
