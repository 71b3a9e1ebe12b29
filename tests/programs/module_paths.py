"""Makes traced calls inside PyTorch modules, and prints the path that each should have."""

from collections import OrderedDict

import torch
from python_stacks import CALLS, probe
from torch import nn
from torch.utils.checkpoint import checkpoint

CALLS[0] = CALLS[1]  # A driver's call names modules only while it has the GIL.
expected = []


class Leaf(nn.Module):
    def forward(self, x):
        probe(module=expected.pop(0))
        return x * x


class Block(nn.Module):
    def __init__(self, shared):
        super().__init__()
        self.register_module("absent", None)
        self.attn = Leaf()
        self.mlp = nn.Sequential(nn.Identity(), Leaf())
        self.shared = shared

    def forward(self, x):
        return Leaf()(self.shared(self.mlp(self.attn(x))))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        shared = Leaf()
        self.blocks = nn.ModuleList(Block(shared) for _ in range(3))
        self.heads = nn.ModuleDict({"größe": Leaf()})

    def forward(self, x, call=lambda block, x: block(x)):
        probe(module=expected.pop(0))
        for block in self.blocks:
            x = call(block, x)
        return self.heads["größe"](x)


def block_paths(prefix):
    return [f"{prefix}.{name}" for name in ("attn", "mlp.1", "shared", "Leaf")]


def expect_net(name="Net", prefix=""):
    expected.append(name)
    for i in range(3):
        expected.extend(block_paths(f"{prefix}blocks.{i}"))
    expected.append(f"{prefix}heads.größe")


x = torch.ones(1, requires_grad=True)
probe(module="")
net = Net()
for _ in range(2):
    expect_net()
    net(x)

expect_net()
loss = net(x, lambda block, x: checkpoint(block, x, use_reentrant=True))
for i in 2, 1, 0:
    expected.extend(block_paths(f"blocks.{i}"))
loss.backward()


def check(call, *paths):
    expected.extend(paths)
    call(x)
    assert not expected


check(net.blocks[1].attn, "blocks.1.attn")
check(net.blocks[2].mlp[1:], "blocks.2.mlp.1")
for i, block in enumerate(net.blocks):
    check(block.attn.forward, f"blocks.{i}.attn")
expect_net()
net.forward(x)
other = Net()
expect_net("Net#2", "Net#2.")
other(x)
expect_net("Sequential.0", "Sequential.0.")
nn.Sequential(net)(x)


class Trained(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([Leaf(), Leaf()])
        self.prepare()

    def prepare(self):
        probe(module="")

    def training_step(self, x):
        probe(module="Trained")
        for layer in self.layers:
            layer(x)


def train(model):
    probe(module="")


trained = Trained()
train(trained)
check(trained.training_step, "layers.0", "layers.1")
trained.layers.insert(0, Leaf())
check(trained.training_step, "layers.0", "layers.1", "layers.2")
del trained.layers[0]
check(trained.training_step, "layers.0", "layers.1")

inner = nn.Sequential(OrderedDict(part=Leaf()))
check(inner, "part")
check(nn.Sequential(OrderedDict(part=inner)), "part.part")
del inner

first, second = nn.Sequential(Leaf()), nn.Sequential(Leaf())
check(first, "Sequential.0")
check(second, "Sequential#2.0")

for i in range(50):  # Each takes the address of the one before.
    holder = nn.Sequential()
    holder.add_module(f"name{i}", Leaf())
    expected.append(f"name{i}")
    holder(x)
    del holder
assert not expected
