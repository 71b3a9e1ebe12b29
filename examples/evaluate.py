"""Usage: evaluate.py [fixed]. Sums a model's loss over 50 batches, and leaks unless it is fixed."""

import sys

import torch  # type: ignore[import]

model = torch.nn.Sequential(torch.nn.Linear(256, 1024), torch.nn.ReLU(), torch.nn.Linear(1024, 10))
total = 0.0
for _ in range(50):
    batch = torch.ones(128, 256)
    loss = model(batch).square().mean()
    total += loss.item() if "fixed" in sys.argv else loss
