"""A two-layer transformer encoder. `tools/export_model.py encoder` turns it into encoder.mlir."""

import math

import torch
from torch import nn


class Attention(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)

    def forward(self, x):
        batch, tokens, width = x.shape
        by_head = (batch, tokens, self.heads, width // self.heads)
        query = self.query(x).view(by_head).transpose(1, 2)
        key = self.key(x).view(by_head).transpose(1, 2)
        value = self.value(x).view(by_head).transpose(1, 2)
        scores = query @ key.transpose(2, 3) / math.sqrt(by_head[-1])
        weights = torch.softmax(scores, dim=-1)
        mixed = (weights @ value).transpose(1, 2).reshape(x.shape)
        return self.output(mixed)


class Layer(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.attention_norm = nn.LayerNorm(width)
        self.attention = Attention(width, heads)
        self.feed_forward_norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, 4 * width)
        self.project = nn.Linear(4 * width, width)

    def forward(self, x):
        normalized = self.attention_norm(x)
        x = x + self.attention(normalized)
        normalized = self.feed_forward_norm(x)
        hidden = self.expand(normalized)
        hidden = nn.functional.gelu(hidden)
        return x + self.project(hidden)


class Encoder(nn.Module):
    def __init__(self, layers=2, width=128, heads=4):
        super().__init__()
        self.layers = nn.ModuleList(Layer(width, heads) for _ in range(layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return self.norm(x)
