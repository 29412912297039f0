"""`memopt-compile` as a function."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from mlir_memopt.bindings import Handle
from mlir_memopt.deploy.library import Library
from mlir_memopt.deploy.processors import find_processor
from mlir_memopt.units import parse_bytes


def compile_model(
    model: str | os.PathLike[str] | Handle,
    output: str | os.PathLike[str],
    *,
    name: str = "model",
    target: str = "host",
    budget: int | str | None = None,
    io: Literal["arena", "pointers"] = "arena",
    function: str | None = None,
    shapes: Mapping[int, Sequence[int]] | None = None,
    max_shapes: Mapping[int, Sequence[int]] | None = None,
    donate: Sequence[int] = (),
    cpu: str | None = None,
    hard_float: bool = False,
    fma: bool = False,
) -> Library:
    """Write `NAME.h` and `libNAME.a` into the directory `output`, as `memopt-compile` does.

    `model` is the path of an MLIR, .tflite, .onnx or .pt2 file, or a module, which is left as it
    is. `target` is "host", "cortex-m4" or an LLVM triple. `budget` limits the arena. By position,
    `shapes` fixes the shapes of inputs, `max_shapes` bounds them, and `donate` names those that may
    be overwritten. With `fma`, float results may differ in their last bits.
    Raises `MemoptError`, and then leaves earlier files whole.
    """
    # Importing the package must not import `mlir`, which some other bindings cannot live with.
    from mlir_memopt.deploy.building import Request, build_and_install

    limit = None if budget is None else parse_bytes(str(budget))
    processor = find_processor(target, cpu, hard_float)
    request = Request(
        name, processor, io, limit, function, shapes or {}, max_shapes or {}, donate, fma
    )
    return build_and_install(model, request, Path(output))
