"""Builds a library for this machine and calls it on NumPy arrays, as its header says."""

import ctypes
import re
import subprocess
from pathlib import Path

import numpy as np
from mlir import ir

from mlir_memopt import compile_model

GUARD = 0xA5
TYPES = {"float": "float32", "double": "float64", "bool": "bool", "intptr_t": "int64"}


def build(model, directory, **options):
    """`model` is MLIR text or a path."""
    if not isinstance(model, Path):
        model = ir.Module.parse(model, ir.Context())
    return CLibrary(compile_model(model, directory, **options))


class CLibrary:
    def __init__(self, library):
        self.library = library
        self.header = library.header.read_text()
        self.macros = dict(re.findall(r"#define MODEL_(\w+) (.*)", self.header))
        shared = library.archive.with_suffix(".so")
        whole = ["-Wl,--whole-archive", library.archive, "-Wl,--no-whole-archive"]
        subprocess.run(["cc", "-shared", *whole, "-lm", "-Wl,-z,defs", "-o", shared], check=True)
        self.function = ctypes.CDLL(shared).model_run
        size, alignment = (int(self.macros[f"ARENA_{key}"]) for key in ("BYTES", "ALIGNMENT"))
        self._block = np.full(size + 4 * alignment + 256, GUARD, np.uint8)
        self._start = 128 + (-self._block.ctypes.data - 128) % (2 * alignment) + alignment
        self.arena = self._block[self._start :][:size]

    def call(self, *arguments):
        """Pass arrays and ctypes scalars, then the arena. Returns the status."""
        values = (*arguments, self.arena)
        status = self.function(
            *(ctypes.c_void_p(v.ctypes.data) if isinstance(v, np.ndarray) else v for v in values)
        )
        assert (self._block[: self._start] == GUARD).all()
        assert (self._block[self._start + len(self.arena) :] == GUARD).all()
        return status

    def tensor(self, role):
        """The tensor's place in the arena, or a new array if it has none."""
        c_type = self.macros[f"{role}_TYPE"]
        type = TYPES.get(c_type, c_type.removesuffix("_t"))
        shape = [int(size) for size in re.findall(r"\d+", self.macros.get(f"{role}_SHAPE", ""))]
        size = int(self.macros[f"{role}_BYTES"])
        if f"{role}_OFFSET" not in self.macros:
            return np.full(size, GUARD, np.uint8).view(type).reshape(shape)
        return self.arena[int(self.macros[f"{role}_OFFSET"]) :][:size].view(type).reshape(shape)

    def __call__(self, *inputs):
        outputs = [self.tensor(f"OUTPUT_{i}") for i in range(int(self.macros["OUTPUT_COUNT"]))]
        if "OUTPUT_0_OFFSET" not in self.macros:
            assert self.call(*inputs, *outputs) == 0
            return outputs
        for position, values in enumerate(inputs):
            self.tensor(f"INPUT_{position}")[...] = values
        assert self.call() == 0
        return [output.copy() for output in outputs]
