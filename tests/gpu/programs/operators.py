"""Usage: operators.py eager|graph|compiled. Trains on the GPU, and prints a result to compare."""

import sys

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(64, 64) for _ in range(2))

    def forward(self, x):
        for layer in self.layers:
            x = layer(x).tanh()  # layer
        return x.sum()


def eager(net, x):
    for _ in range(6):
        loss = net(x)
        loss.backward()
        print(loss.item())  # item


def graph(net, x):
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        y = x.sin()  # captured
    for _ in range(3):
        captured.replay()
    print(y.sum().item())


def compiled(net, x):
    """The second kernel is compiled after the first has run."""
    for function in lambda x: x.sin() + 1, lambda x: x.cos() * 2:
        print(torch.compile(function)(x).sum().item())  # compiled


torch.manual_seed(1)
globals()[sys.argv[1]](Net().cuda(), torch.randn(8, 64).cuda())
