"""Usage: precision.py float32|bfloat16. A small model that is far off in bfloat16."""

import sys

import torch  # type: ignore[import]
from torch import nn


class Normalize(nn.Module):  # type: ignore[misc]
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        mean = x.mean(-1, keepdim=True)
        variance = x.square().mean(-1, keepdim=True) - mean.square()
        return (x - mean) * variance.clamp(min=1e-5).rsqrt()


torch.manual_seed(0)
dtype = getattr(torch, sys.argv[1])
model = nn.Sequential(Normalize(), nn.Linear(64, 4)).to(dtype)
temperatures = 290 + 8 * torch.randn(16, 64)
print(f"largest output: {model(temperatures.to(dtype)).max().item():.2g}")
