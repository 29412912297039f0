"""From a PyTorch module to a report on its own lines, in one process and with no text in between.

Needs torch and torch-mlir.
"""

import torch
from torch import nn
from torch_mlir import fx

import mlir_memopt


class FeedForward(nn.Module):
    def __init__(self, width=64):
        super().__init__()
        self.expand = nn.Linear(width, 8 * width)
        self.project = nn.Linear(8 * width, width)

    def forward(self, x):
        hidden = self.expand(x)
        gated = hidden * torch.sigmoid(hidden)
        return x + self.project(gated)


module = fx.export_and_import(FeedForward(), torch.zeros(512, 64), output_type="linalg-on-tensors")

print(mlir_memopt.analyze(module))
mlir_memopt.optimize(module)
print(mlir_memopt.analyze(module))
