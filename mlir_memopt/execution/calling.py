"""The JIT's calling convention: an array of pointers, one to each argument, then to the results."""

import ctypes
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlir_memopt.execution.heap import Allocation
from mlir_memopt.execution.inputs import Argument
from mlir_memopt.execution.runs import Output
from mlir_memopt.execution.signature import Layout, Port

_WORD = 8
_SCALAR = Layout((), (), 0)


@dataclass(frozen=True)
class Descriptor:
    """A memref at run time. A scalar is one of rank 0, with no `allocated` pointer."""

    allocated: int | None
    aligned: int
    layout: Layout

    @classmethod
    def of(cls, argument: Argument) -> "Descriptor":
        return cls(argument.block.address, argument.block.address, argument.layout or _SCALAR)

    def words(self) -> list[int]:
        layout = self.layout
        return [self.allocated or 0, self.aligned, layout.offset, *layout.shape, *layout.strides]

    def read(self, port: Port) -> Output:
        element, layout = port.element, self.layout
        data = b""
        if math.prod(layout.shape):
            start = self.aligned + layout.offset * element.size
            first = np.ctypeslib.as_array((ctypes.c_uint8 * element.size).from_address(start))
            strides = [stride * element.size for stride in layout.strides]
            rows = np.lib.stride_tricks.as_strided(
                first, (*layout.shape, element.size), (*strides, 1)
            )
            data = element.without_padding(rows).tobytes()
        return Output(port.type, layout.shape, data, element.has_nan(data))


class Invocation:
    """The memory of one call. Scalar results live as long as it does."""

    def __init__(self, arguments: Sequence[Argument], results: Sequence[Port]) -> None:
        self._results = results
        self._offsets, size = _struct_layout(results)
        alignment = max([_WORD, *(port.element.alignment for port in results)])
        self._struct = Allocation(size + alignment, None, alignment)
        # A memref is passed as the separate words of its descriptor.
        self._words: list[ctypes.c_int64] = []
        pointers = []
        for argument in arguments:
            if argument.layout is None:
                pointers.append(argument.block.address)
                continue
            words = [ctypes.c_int64(word) for word in Descriptor.of(argument).words()]
            self._words += words
            pointers += map(ctypes.addressof, words)
        pointers.append(self._struct.address)
        self._pointers = (ctypes.c_void_p * len(pointers))(*pointers)

    def invoke(self, entry: int) -> list[Descriptor]:
        ctypes.CFUNCTYPE(None, ctypes.c_void_p)(entry)(self._pointers)
        return [self._result(*field) for field in zip(self._results, self._offsets, strict=True)]

    def _result(self, port: Port, offset: int) -> Descriptor:
        address = self._struct.address + offset
        if port.layout is None:
            return Descriptor(None, address, _SCALAR)
        rank = len(port.layout.shape)
        allocated, aligned, start, *rest = (ctypes.c_int64 * (3 + 2 * rank)).from_address(address)
        return Descriptor(allocated, aligned, Layout(tuple(rest[:rank]), tuple(rest[rank:]), start))


def _struct_layout(fields: Sequence[Port]) -> tuple[list[int], int]:
    """The offset of each field, and the end of the last."""
    offsets, end = [], 0
    for port in fields:
        size, alignment = port.element.size, port.element.alignment
        if port.layout:
            size, alignment = (3 + 2 * len(port.layout.shape)) * _WORD, _WORD
        offsets.append(end + -end % alignment)
        end = offsets[-1] + size
    return offsets, end
