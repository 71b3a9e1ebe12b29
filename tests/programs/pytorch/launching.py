"""Launches kernels from operators, forward and backward, and fetches a value at each step."""

import torch
from opencl_operators import Twice, like, tensor_on_device
from torch import nn


class Layer(nn.Module):
    def forward(self, x):
        return Twice.apply(x)  # layer


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([Layer(), Layer()])

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


net = Net()
x = tensor_on_device().requires_grad_()
torch.ops.opencl.fetch(x)
for _ in range(6):
    with torch.profiler.record_function("step"):
        y = net(x)
        torch.autograd.grad(y, x, like(y))
        value = torch.ops.opencl.fetch(x)  # fetch
for _ in range(6):
    torch.ops.opencl.upload(x)
print(value, x.device.type)
