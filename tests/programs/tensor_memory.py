"""Usage: tensor_memory.py SCENE. Trains a small network on the CPU."""

import json
import sys

import torch
from torch.profiler import profile

torch.manual_seed(1)
torch.set_num_threads(1)


def train(steps, losses=None):
    blocks = [torch.nn.Linear(64, 64) if i % 2 == 0 else torch.nn.ReLU() for i in range(16)]
    model = torch.nn.Sequential(*blocks)  # model
    moments = [torch.zeros_like(weight) for weight in model.parameters()]
    for _ in range(steps):
        output = model(torch.ones(512, 64))  # forward
        loss = output.square().mean()  # loss
        loss.backward()
        with torch.no_grad():
            for weight, moment in zip(model.parameters(), moments):
                weight -= 0.01 * moment.mul_(0.9).add_(weight.grad)
        model.zero_grad()
        if losses is not None:
            losses.append(loss)


def profiled():
    """Prints what PyTorch's profiler saw. One tensor is older than it, and is freed under it."""
    older = torch.ones(1000)
    with profile(profile_memory=True) as profiler:
        del older
        train(3)
    events = profiler.profiler.kineto_results.experimental_event_tree()
    blocks = []
    while events:
        event = events.pop()
        events.extend(event.children)
        if hasattr(event.extra_fields, "total_allocated"):
            blocks.append([event.extra_fields.alloc_size, event.extra_fields.total_allocated])
    print(json.dumps(sorted(blocks)))


def gradients():
    large, small = (torch.ones(count, requires_grad=True) for count in (1 << 20, 1 << 18))
    loss = large.dot(torch.ones(1 << 20))  # large use
    loss = loss + small.dot(torch.ones(1 << 18))  # small use
    loss.backward()
    torch.ones(1 << 24)


def healthy():
    train(40)


def growing_batches():
    weight = torch.ones(64, 64, requires_grad=True)
    seen = torch.zeros(0, 64)
    for step in range(40):
        batch = torch.ones(32 + 4 * step, 64)
        loss = (batch @ weight).tanh().sum()
        seen = torch.cat([seen, batch])  # appended
    return loss


def leaking():
    """The exception frees everything on its way out."""
    losses = []
    train(40, losses)
    kept = torch.ones(1 << 20)  # kept
    return kept, torch.empty(1 << 55, dtype=torch.uint8)  # refused


globals()[sys.argv[1]]()
