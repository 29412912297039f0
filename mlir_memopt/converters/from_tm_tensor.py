"""Turns the `tm_tensor` ops of an MLIR file into loops, with torch-mlir."""

from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect

from .protocol import Answer, Request
from .torch_lowering import TORCH_TO_LINALG, run, write_as_loops


def convert(request: Request) -> Answer:
    context = ir.Context()
    torch_dialect.register_dialect(context)
    # The bindings can only load `tm_tensor` as a dependency of a pass.
    run(ir.Module.parse("", context), TORCH_TO_LINALG)
    write_as_loops(ir.Module.parseFile(request.model, context), request.output)
    return Answer()
