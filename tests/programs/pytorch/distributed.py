"""Trains with DistributedDataParallel over gloo, under torchrun. Rank 0 prints the weights."""

import torch
from torch import distributed
from transformer import Transformer, batch, train_step

distributed.init_process_group("gloo")
torch.manual_seed(distributed.get_rank())
model = torch.nn.parallel.DistributedDataParallel(Transformer(layers=1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for _ in range(3):
    train_step(model, optimizer, *batch())
if distributed.get_rank() == 0:
    print([parameter.tolist() for parameter in model.parameters()])
distributed.barrier()
distributed.destroy_process_group()
