"""Calls a built library on this machine, with poison and guard bytes around all that it gets."""

import ctypes
import os
import subprocess
import time
from collections.abc import Sequence
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import NamedTuple

from mlir import ir

from mlir_memopt.bindings import DYNAMIC
from mlir_memopt.deploy.header_reader import Header
from mlir_memopt.deploy.ports import Tensor
from mlir_memopt.diagnostics import Diagnostic, MemoptError
from mlir_memopt.execution.calling import Descriptor
from mlir_memopt.execution.elements import element_of
from mlir_memopt.execution.heap import Allocation
from mlir_memopt.execution.inputs import make_argument
from mlir_memopt.execution.runs import Output, Settings
from mlir_memopt.execution.sandbox import OnStage
from mlir_memopt.execution.signature import Layout, Port

_FLOATS = {"f32": ctypes.c_float, "f64": ctypes.c_double}


class Origin(NamedTuple):
    """The argument of the original that an input stands for. Both get the same seeded values."""

    position: int
    is_scalar: bool


class Call(NamedTuple):
    outputs: list[Output]
    faults: list[str]
    seconds: float


def link(archive: Path, symbol: str, directory: Path) -> Path:
    """A shared object of the library, which a process can load."""
    shared, compiler = directory / "library.so", os.environ.get("CC", "cc")
    source = f"int {symbol}(); void *memopt_keep = {symbol};"
    command = [compiler, "-shared", "-fPIC", "-xc", "-", "-xnone", str(archive.absolute()), "-lm"]
    try:
        result = subprocess.run(
            [*command, "-o", shared], input=source, capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        message = f"checking a library needs a C compiler, and '{compiler}' cannot be run"
        raise MemoptError(f"{message}: {error.strerror}") from None
    if result.returncode:
        said = result.stderr.strip().partition("\n")[0]
        notes = (Diagnostic("note", said), Diagnostic("note", "build it with --target host"))
        raise MemoptError(f"cannot link '{archive}' on this machine", None, notes)
    return shared


def call(
    shared: Path, header: Header, origins: Sequence[Origin], settings: Settings, enter: OnStage
) -> Call:
    """A job for a `Sandbox`."""
    enter("loading")
    try:
        function = getattr(ctypes.CDLL(str(shared)), header.symbol)
    except (OSError, AttributeError) as error:
        raise MemoptError(f"cannot load the library: {str(error).partition(': ')[2]}") from None
    memory = _Memory(header, origins, settings)
    arguments = memory.arguments()
    enter("running")
    start = time.perf_counter()
    code = function(*arguments)
    seconds = time.perf_counter() - start
    if code:
        raise MemoptError(f"the library returns {code}: {header.messages.get(code, 'no message')}")
    return Call([*map(memory.read, header.interface.outputs)], memory.faults(), seconds)


class _Memory:
    """The arena, and a block for each parameter. No block is better aligned than promised."""

    def __init__(self, header: Header, origins: Sequence[Origin], settings: Settings) -> None:
        self._interface = interface = header.interface
        self._poison = settings.poison
        self._blocks = {"the arena": self._block(interface.arena_bytes, interface.arena_alignment)}
        self._given: dict[str, bytes] = {}
        for tensor, (position, is_scalar) in zip(interface.inputs, origins, strict=True):
            port = replace(_port(tensor), layout=None) if is_scalar else _port(tensor)
            argument = make_argument(port, position, settings, bool(settings.positive))
            self._given[tensor.role] = argument.block.data.tobytes()
            for dimension, size in tensor.sizes.items():
                assert argument.layout is not None
                self._given[size.role] = bytes(ctypes.c_int64(argument.layout.shape[dimension]))
        for tensor in interface.parameters:
            room = len(self._given[tensor.role]) if tensor.role in self._given else tensor.bytes
            self._blocks[tensor.role] = self._block(room, tensor.element_bytes)
        for tensor in interface.parameters or interface.inputs:
            data = self._given.get(tensor.role, b"")
            ctypes.memmove(self._address(tensor), data, len(data))

    def arguments(self) -> list[object]:
        values: list[object] = []
        for tensor in self._interface.parameters:
            if not tensor.by_value:
                values.append(ctypes.c_void_p(self._address(tensor)))
            elif tensor.element in _FLOATS:
                values.append(_FLOATS[tensor.element].from_buffer_copy(self._given[tensor.role]))
            else:
                values.append(
                    ctypes.c_int64.from_buffer_copy(self._given[tensor.role].ljust(8, b"\0"))
                )
        return [*values, ctypes.c_void_p(self._blocks["the arena"].address)]

    def read(self, output: Tensor) -> Output:
        place, shape = output.state or output, list(output.shape)
        for dimension, size in place.sizes.items():
            shape[dimension] = ctypes.c_int64.from_address(self._address(size)).value
        return Descriptor(None, self._address(place), _dense(shape)).read(_port(output))

    def faults(self) -> list[str]:
        blocks = self._blocks
        return [f"writes outside {name}" for name in blocks if not blocks[name].guards_intact()] + [
            f"changes {tensor.role}"
            for tensor in self._interface.parameters
            if not tensor.is_written
            and blocks[tensor.role].data.tobytes() != self._given[tensor.role]
        ]

    def _address(self, tensor: Tensor) -> int:
        if self._interface.in_arena:
            return self._blocks["the arena"].address + tensor.offset
        return self._blocks[tensor.role].address

    def _block(self, size: int, alignment: int) -> Allocation:
        return Allocation(size, self._poison, 2 * alignment, skew=alignment)


def _port(tensor: Tensor) -> Port:
    with ir.Context():
        element = element_of(ir.Type.parse(tensor.element))
    assert element is not None
    shape = [DYNAMIC if at in tensor.sizes else size for at, size in enumerate(tensor.shape)]
    type = "x".join(["?" if size == DYNAMIC else str(size) for size in shape] + [tensor.element])
    layout = Layout(tuple(shape), (DYNAMIC,) * len(shape), 0)
    return Port(tensor.role.replace("_", " "), type, None, element, layout)


def _dense(shape: Sequence[int]) -> Layout:
    return Layout(tuple(shape), tuple(prod(shape[at + 1 :]) for at in range(len(shape))), 0)
