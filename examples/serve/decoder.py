"""Exports one decode step of a small transformer as decoder.pt2, with random weights.

For each position, it prints the next token and the highest logit that PyTorch gives.
"""

import torch
from torch import nn

VOCABULARY, WIDTH, HEADS, LAYERS, LENGTH = 256, 64, 4, 2, 512
PROMPT, STEPS = [1, 2, 3], 24


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention_norm, self.feed_forward_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.qkv, self.output = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.expand, self.project = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        for name in ("keys", "values"):
            self.register_buffer(name, torch.zeros(HEADS, LENGTH, WIDTH // HEADS))

    def forward(self, x, position):
        query, key, value = self.qkv(self.attention_norm(x)).view(3, HEADS, 1, -1)
        self.keys[:, position] = key
        self.values[:, position] = value
        scores = query @ self.keys.mT / (WIDTH // HEADS) ** 0.5
        scores = scores.masked_fill(torch.arange(LENGTH) > position, -torch.inf)
        x = x + self.output((scores.softmax(-1) @ self.values).view(1, WIDTH))
        return x + self.project(self.expand(self.feed_forward_norm(x)).relu())


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(VOCABULARY, WIDTH), nn.Embedding(LENGTH, WIDTH)
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.head = nn.Linear(WIDTH, VOCABULARY)

    def forward(self, token, position):
        x = self.tokens(token) + self.positions(position)
        for layer in self.layers:
            x = layer(x, position)
        return self.head(x)


torch.manual_seed(0)
torch.set_grad_enabled(False)
decoder, tokens = Decoder().eval(), list(PROMPT)
for position in range(STEPS):
    inputs = torch.tensor([tokens[position]]), torch.tensor([position])
    logits = decoder(*inputs)
    if position + 1 == len(tokens):
        tokens.append(int(logits.argmax()))
    print(tokens[position + 1], float(logits.max()))

torch.export.save(torch.export.export(decoder, inputs), "decoder.pt2")
