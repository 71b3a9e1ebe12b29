"""Two ranks that write each kind of record that Python and PyTorch have."""

import contextlib
import os

import torch
import torch.distributed as dist

child = os.fork()
rank = 0 if child else 1
dist.init_process_group("gloo", init_method="file:///tmp/format/store", rank=rank, world_size=2)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Sequential(torch.nn.Linear(2, 2)))
model(torch.ones(2)).sum().backward()
total = torch.tensor([4.0, -1.0]).sqrt()
dist.all_reduce(total, async_op=True).get_future().wait()
(dist.send, dist.recv)[rank](total, 1 - rank)
with contextlib.suppress(RuntimeError):
    torch.empty(1 << 50)
dist.destroy_process_group()
if child:
    os.wait()
