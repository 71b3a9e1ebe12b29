"""Usage: tensors.py eager|graph SHIFT. A negative shift makes a NaN, in a masked model's output."""

import sys

import torch
from torch import nn

torch.manual_seed(0)
layer = nn.TransformerEncoderLayer(64, 4, 128, batch_first=True).cuda()
mask = nn.Transformer.generate_square_subsequent_mask(16).cuda()
x = torch.randn(8, 16, 64).cuda()
shift = torch.full((8, 16, 64), 100.0).cuda()
shift[2, 7, 5] = float(sys.argv[2])
optimizer = torch.optim.AdamW(layer.parameters(), fused=True)


def forward():
    return (layer(x, mask) + shift).log().mean()  # log


if sys.argv[1] == "eager":
    with torch.autocast("cuda", dtype=torch.bfloat16):
        loss = forward()
    loss.backward()
    optimizer.step()
else:
    layer(x, mask)
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad(), torch.cuda.graph(graph):
        forward()
    graph.replay()
torch.cuda.synchronize()
