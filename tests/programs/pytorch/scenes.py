"""Usage: scenes.py. Plays each scene in a range of its name, and prints their results as JSON."""

import hashlib
import json
import threading

import torch
from torch import nn
from torch._dynamo.backends.common import aot_autograd
from torch._subclasses import FakeTensorMode
from torch.profiler import record_function
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, Dataset
from transformer import Block, Transformer, batch, train_step


def digest(*tensors):
    data = [
        bytes(tensor.detach().flatten().clone().view(torch.uint8).tolist()) for tensor in tensors
    ]
    return hashlib.sha1(b"".join(data)).hexdigest()


def gradients(model):
    return digest(*(parameter.grad for parameter in model.parameters()))


def training():
    model = Transformer()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(2):
        train_step(model, optimizer, *batch())
    return digest(*model.parameters())


def operators_in(event, depth):
    """Yields the depth, name and input tensors of each. Ranges add no depth."""
    is_operator = event.extra_fields.scope != torch._C._profiler.RecordScope.USER_SCOPE
    if is_operator:
        inputs = [each if isinstance(each, list) else [each] for each in event.extra_fields.inputs]
        tensors = [each for items in inputs for each in items if hasattr(each, "sizes")]
        yield depth, event.name, [(str(each.dtype), each.sizes, each.strides) for each in tensors]
    for child in event.children:
        yield from operators_in(child, depth + is_operator)


def profiled():
    """Returns the profiler's record of the range 'compared'."""
    model = Transformer(layers=1)
    optimizer = torch.optim.AdamW(model.parameters(), foreach=True)
    with torch.profiler.profile(record_shapes=True) as profile, record_function("compared"):
        train_step(model, optimizer, *batch())
        torch.cat([torch.ones(2, 3), torch.ones(4, 3, dtype=torch.float64)])
        torch.ones(2, 1, 3, 1, 2, 1, 5, dtype=torch.bfloat16).transpose(0, 6).sum()
    (compared,) = profile.profiler.kineto_results.experimental_event_tree()
    return list(operators_in(compared, 0))


def amp():
    model = Transformer(layers=1)
    with torch.autocast("cpu", dtype=torch.bfloat16):
        loss = model(*batch())
    loss.backward()
    return gradients(model)


def checkpointed(use_reentrant):
    model = nn.Sequential(Block(16, 2), nn.Dropout())
    x = torch.randn(2, 8, 16, requires_grad=True)
    checkpoint(model, x, use_reentrant=use_reentrant).sum().backward()
    return gradients(model)


def reentrant():
    return checkpointed(True)


def not_reentrant():
    return checkpointed(False)


class Noise(Dataset):
    def __len__(self):
        return 6

    def __getitem__(self, index):
        return torch.rand(3).erf()  # in a worker


def workers():
    return digest(*DataLoader(Noise(), batch_size=2, num_workers=2))


def compiled():
    """Returns the graphs that reached the compiler, forward and backward."""
    graphs = []

    def compiler(graph, _inputs):
        graphs.append([str(node.target) for node in graph.graph.nodes])
        return torch._functorch.aot_autograd.make_boxed_func(graph.forward)

    model = nn.Sequential(nn.Linear(4, 4), nn.Tanh())
    fast = torch.compile(model, backend=aot_autograd(fw_compiler=compiler))
    for rows in 2, 2, 3:
        result = fast(torch.randn(rows, 4))  # compiled
        result.sum().backward()
    return graphs, gradients(model)


class Doubled(torch.autograd.Function):
    @staticmethod
    def forward(_context, x):
        return x * 2

    @staticmethod
    def backward(_context, gradient):
        return gradient.sinh()  # own backward


def other_threads():
    """Both forward threads number their nodes from zero. A third runs the backward pass."""
    x = torch.ones(3, requires_grad=True)
    results = []
    for work in (
        lambda: results.append(x.sin()),  # first thread
        lambda: results.append(Doubled.apply(x.cos())),  # second thread
        lambda: (results[0] + results[1]).sum().backward(),
    ):
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    return digest(x.grad)


def unusual():
    dense = torch.eye(3)
    with FakeTensorMode():
        fake = torch.ones(2, 3) @ torch.ones(3, 4)
    lazy = torch._lazy_clone(dense)
    lazy.exp()
    results = [
        dense.to_sparse() @ dense,
        dense.to_sparse_csr() @ dense,
        dense.to_mkldnn().relu().to_dense(),
        torch.nested.nested_tensor([dense, dense[:2]]).relu().to_padded_tensor(0),
        torch.vmap(torch.dot)(dense, dense),
        torch.func.grad(lambda x: x.square().sum())(dense),
        dense[None, torch.tensor([0, 2])],
        torch.jit.CompilationUnit("def twice(x):\n  return x + x\n").twice(dense),
        torch.ones(0, 3).sum(0),
    ]
    shapes = [list(each.shape) for each in (fake, torch.ones(5, 2, device="meta").t())]
    return digest(*results), shapes, torch._C._is_cow_tensor(lazy)


def raising():
    try:
        torch.ones(2, 3) @ torch.ones(2, 3)
    except RuntimeError as error:
        torch.ones(1).neg()  # after the error
        return str(error)


SCENES = [training, profiled, amp, reentrant, not_reentrant, workers, compiled]
SCENES += [other_threads, unusual, raising]

if __name__ == "__main__":
    torch.manual_seed(1)
    torch.set_num_threads(1)
    printed = {}
    for scene in SCENES:
        with record_function(scene.__name__):
            printed[scene.__name__] = scene()
    print(json.dumps(printed))
