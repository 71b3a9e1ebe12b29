"""A small GPT, for the tests and the benchmarks."""

import torch
from torch import nn
from torch.nn import functional


class Attention(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)

    def forward(self, x):
        batch, length, width = x.shape
        q, k, v = (
            part.view(batch, length, self.heads, -1).transpose(1, 2)
            for part in self.qkv(x).split(width, dim=2)  # qkv
        )
        scores = q @ k.transpose(-2, -1) / (width // self.heads) ** 0.5  # scores
        future = torch.ones(length, length, dtype=torch.bool, device=x.device).triu(1)
        weights = scores.masked_fill(future, float("-inf")).softmax(-1)  # softmax
        return self.out((weights @ v).transpose(1, 2).reshape(batch, length, width))


class Mlp(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.up = nn.Linear(width, 4 * width)
        self.down = nn.Linear(4 * width, width)

    def forward(self, x):
        return self.down(functional.gelu(self.up(x)))  # gelu


class Block(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.before_attn = nn.LayerNorm(width)
        self.attn = Attention(width, heads)
        self.before_mlp = nn.LayerNorm(width)
        self.mlp = Mlp(width)

    def forward(self, x):
        x = x + self.attn(self.before_attn(x))
        return x + self.mlp(self.before_mlp(x))


class Transformer(nn.Module):
    def __init__(self, layers=4, width=16, heads=2, words=64):
        super().__init__()
        self.embedding = nn.Embedding(words, width)
        self.blocks = nn.ModuleList(Block(width, heads) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, words, bias=False)

    def forward(self, tokens, labels):
        x = self.embedding(tokens)
        for block in self.blocks:
            x = block(x)
        logits = self.head(self.norm(x))
        return functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten())  # loss


def batch(size=2, length=8, words=64):
    """Tokens, and their labels. The last of each row is to be ignored."""
    tokens = torch.randint(words, (size, length))
    labels = tokens.roll(-1, 1)
    labels[:, -1] = -100
    return tokens, labels


def train_step(model, optimizer, tokens, labels):
    optimizer.zero_grad()
    loss = model(tokens, labels)
    loss.backward()  # backward
    optimizer.step()  # step
    return loss
