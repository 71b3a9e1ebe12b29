"""Usage: twins.py SCENE [CHANGE...]. Runs that `diff` is to tell apart, or not to."""

import sys
import threading

import torch
from transformer import Transformer, batch

scene, *changes = sys.argv[1:]
torch.manual_seed(0)


def spoil(_module, _inputs, output):
    output.detach().numpy()[1, 5, 40] += 4


def spoil_gradient(gradient):
    gradient.numpy()[1, 2, 3] += 1


def train():
    model = Transformer(layers=2)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    batches = [batch() for _ in range(3)]
    if "double" in changes:
        model.double()
    if "warm-up" in changes:
        model(*batches[2])
    for step, (tokens, labels) in enumerate(batches[: 3 if "longer" in changes else 2]):
        if "fault" in changes and step == 1:
            model.blocks[1].mlp.up.register_forward_hook(spoil)
        if "copies" in changes:
            tokens = tokens.to(torch.int32).to(torch.int64).clone()
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled="autocast" in changes):
            loss = model(tokens, labels)
        if "print" in changes:
            print(loss.detach() / 3, model.head.weight)
        (loss / 2).backward()
        optimizer.step()


def backward():
    x = torch.rand(2, 3, 4, requires_grad=True)
    y = x.sin()  # sine
    if "fault" in changes:
        y.register_hook(spoil_gradient)
    (y * y).sum().backward()


def order():
    x = torch.arange(4.0)
    for factor in (3, 2) if "swapped" in changes else (2, 3):
        x * factor  # product


def leftovers():
    """The part that is not written stands for what an allocator leaves."""
    x = torch.empty(100)
    x.numpy()[:] = len(changes)
    x.index_fill_(0, torch.arange(3), 1)  # partly written
    torch.ones(3).to_sparse()  # sparse


def kinds():
    x = torch.arange(120.0).view(4, 5, 6)
    x.transpose(0, 2).exp2()
    x > 7
    x.to(torch.bfloat16)
    torch.complex(x, -x)
    x.sum()
    x.max(1)
    torch._foreach_mul_([x, torch.ones(2)], 2)
    torch.arange(2**53, 2**53 + 20).add(len(changes))  # integers
    (x - 2).log()


def threads():
    """Each thread has its own data, and they take their turns in either order."""
    done = threading.Barrier(3)
    turns = [threading.Event() for _ in range(3)]

    def work(turn, index):
        turns[turn].wait()
        x = torch.full((40,), index + 1.0)
        for step in range(3):
            x = x * (3 if "fault" in changes and (index, step) == (1, 2) else 1.25)  # threaded
        turns[(turn + 1) % 3].set()
        done.wait()

    indices = [2, 1, 0] if "swapped" in changes else [0, 1, 2]
    workers = [threading.Thread(target=work, args=each) for each in enumerate(indices)]
    for worker in workers:
        worker.start()
    turns[0].set()
    for worker in workers:
        worker.join()


class Squares(torch.utils.data.Dataset):
    def __len__(self):
        return 12

    def __getitem__(self, index):
        return torch.full((5,), float(index)).pow(3 if "fault" in changes and index == 9 else 2)


def workers():
    for values in torch.utils.data.DataLoader(Squares(), batch_size=2, num_workers=3):
        values.sqrt()


def ranks():
    torch.distributed.init_process_group("gloo")
    rank = torch.distributed.get_rank()
    x = torch.full((4,), rank + 1.0) * (3 if "fault" in changes and rank == 1 else 2)  # own part
    torch.distributed.all_reduce(x)
    x.sqrt()
    torch.distributed.destroy_process_group()


def long():
    """More operators than diff holds at once."""
    x = torch.zeros(2)
    for step in range(70_000):
        if "copies" in changes:
            x = x.clone()
        x = x + (2 if "fault" in changes and step == 69_990 else 1)  # counts
    x.clone()


def kernels():
    """An operator that is computed on the host or by a kernel, between two bare launches."""
    import numpy
    import pyopencl as cl

    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    source = "kernel void NAME(global float* x, float f) { x[get_global_id(0)] *= f; }"
    names = ("scale", "bare")
    program = cl.Program(context, "".join(source.replace("NAME", name) for name in names)).build()
    built = {name: cl.Kernel(program, name) for name in names}

    def launch(name, array, factor):
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        buffer = cl.Buffer(context, flags, hostbuf=array)
        built[name](queue, (array.size,), None, buffer, numpy.float32(factor))
        result = numpy.empty_like(array)
        cl.enqueue_copy(queue, result, buffer)
        return result

    def scale(x, factor):
        on_host = "host" in changes
        return torch.from_numpy(
            x.numpy() * factor if on_host else launch("scale", x.numpy(), factor)
        )

    library = torch.library.Library("twins", "DEF")
    library.define("scale(Tensor x, float factor) -> Tensor")
    library.impl("scale", scale, "CPU")
    ones = numpy.ones(4, numpy.float32)
    launch("bare", ones, 3 if "early" in changes else 2)
    torch.ops.twins.scale(torch.arange(24.0).view(2, 3, 4), 3 if "fault" in changes else 2)
    launch("bare", ones, 3 if "late" in changes else 2)


globals()[scene]()
