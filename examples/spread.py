"""Trains a model whose loss rewards spread in its features, until one of them stops varying."""

import torch  # type: ignore[import]
from torch import nn


class Spread(nn.Module):  # type: ignore[misc]
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.var(0).sqrt().mean()


model = nn.Sequential(nn.Linear(2, 3, bias=False), nn.Tanh(), Spread())
nn.init.ones_(model[0].weight)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for rows in [[1.0, 2.0], [0.5, 0.5]], [[1.0, 2.0], [1.0, 2.0]], [[1.0, 1.0], [0.5, 0.5]]:
    optimizer.zero_grad()
    loss = -model(torch.tensor(rows))
    loss.backward()
    optimizer.step()
print("the loss is", loss.item())
