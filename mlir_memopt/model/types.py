"""Memref types as plain data, with the bytes that LLVM allocates for an element."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from math import prod
from typing import Any

from mlir_memopt.bindings import DYNAMIC, Handle
from mlir_memopt.model.data_layout import LP64, DataLayout
from mlir_memopt.model.memory_spaces import space_of

MALLOC_ALIGNMENT = 16
"""What `malloc` guarantees. Code may rely on it without saying so."""


@dataclass(frozen=True, slots=True, eq=False)
class Element:
    """An element type. There is one record per type, so `is` compares them."""

    handle: Handle
    text: str
    bytes: int | None
    alignment: int
    is_scalar: bool
    """A signless integer, an index or a float."""
    fills_its_bytes: bool
    """False for types such as i1 and i24, which a vector packs more tightly than a memref."""


@dataclass(frozen=True, slots=True, eq=False)
class MemRef:
    """A memref type. `None` in a shape, a stride or the offset stands for `?`."""

    handle: Handle
    element: Element
    shape: tuple[int | None, ...] | None
    """None if unranked."""
    strides: tuple[int | None, ...] | None
    """None if the layout is not strided."""
    offset: int | None
    has_identity_layout: bool
    space: str
    """The memory space as MLIR prints it; empty for the default one."""


class TypeReader:
    """Reads each type once."""

    def __init__(self, ir: Any, data_layout: DataLayout = LP64) -> None:
        self.data_layout = data_layout
        self.has_seen_tensors = False
        self.has_seen_dynamic_shapes = False
        self._ir = ir
        self._memrefs: dict[Handle, MemRef | None] = {}
        self._elements: dict[Handle, Element] = {}

    def memref(self, handle: Handle) -> MemRef | None:
        """The record of a memref type; None for any other type."""
        try:
            return self._memrefs[handle]
        except KeyError:
            memref = self._memrefs[handle] = self._read_memref(handle)
            return memref

    def element(self, handle: Handle) -> Element:
        if handle not in self._elements:
            ir = self._ir
            size, alignment = self._measure(handle) or (None, 1)
            has_sign = isinstance(handle, ir.IntegerType) and not handle.is_signless
            bits = self._bits(handle)
            is_scalar, fills = bool(bits) and not has_sign, bits == 8 * (size or 0)
            self._elements[handle] = Element(handle, str(handle), size, alignment, is_scalar, fills)
        return self._elements[handle]

    def _read_memref(self, handle: Handle) -> MemRef | None:
        ir = self._ir
        if not isinstance(handle, ir.MemRefType | ir.UnrankedMemRefType):
            self.has_seen_tensors |= is_tensor(ir, handle)
            return None
        element = self.element(handle.element_type)
        space = space_of(handle)
        if not handle.has_rank:
            return MemRef(handle, element, None, None, None, False, space)
        shape = tuple(map(_static, handle.shape))
        self.has_seen_dynamic_shapes |= None in shape
        layout = handle.layout
        identity = isinstance(layout, ir.AffineMapAttr) and layout.value == (
            ir.AffineMap.get_identity(len(shape), handle.context)
        )
        if not is_countable(shape):  # Asking for its strides would abort the process.
            return MemRef(handle, element, shape, None, None, False, space)
        try:
            strides, offset = handle.get_strides_and_offset()
        except RuntimeError:
            return MemRef(handle, element, shape, None, None, False, space)
        return MemRef(
            handle, element, shape, tuple(map(_static, strides)), _static(offset), identity, space
        )

    def _measure(self, handle: Handle) -> tuple[int, int] | None:
        """Bytes and alignment."""
        ir, layout = self._ir, self.data_layout
        if bits := self._bits(handle):
            if stated := layout.alignment_of(f"i{bits}" if str(handle) == "index" else str(handle)):
                return -(-bits // (8 * stated)) * stated, stated
            # Integers such as i65 and i96 are allocated smaller than their stride.
            odd = isinstance(handle, ir.IntegerType) and bits > 64 and bits != 128
            return None if odd else (_round_bits(bits), _round_bits(bits))
        if isinstance(handle, ir.ComplexType):
            part = self._measure(handle.element_type)
            return part and (2 * part[0], part[1])
        if isinstance(handle, ir.VectorType) and not handle.scalable:
            *rows, lanes = handle.shape or [1]
            row = _round_bits(lanes * self._bits(handle.element_type))
            return (prod(rows) * row, row) if row else None
        pointer, index = _round_bits(layout.pointer_bits), _round_bits(layout.index_bits)
        word = max(pointer, index)
        if isinstance(handle, ir.MemRefType):  # Two pointers, an offset, sizes and strides.
            return -(-(2 * pointer + (1 + 2 * handle.rank) * index) // word) * word, word
        if isinstance(handle, ir.UnrankedMemRefType):
            return 2 * word, word
        return (pointer, pointer) if str(handle) == "!llvm.ptr" else None

    def _bits(self, handle: Handle) -> int:
        """By name, since the bindings have no class for f80 and f128."""
        if isinstance(handle, self._ir.IndexType):
            return self.data_layout.index_bits
        number = re.fullmatch(r"(?:[su]?i|[bt]?f)(\d+)\w*", str(handle))
        return int(number[1]) if number else 0


def is_tensor(ir: Any, handle: Handle) -> bool:
    return isinstance(handle, ir.RankedTensorType | ir.UnrankedTensorType)


def is_countable(shape: Iterable[int | None]) -> bool:
    """Whether MLIR can work out strides for this shape without overflowing an `int64_t`."""
    return prod(size for size in shape if size and size > 0) < 2**63


def _round_bits(bits: int) -> int:
    """Whole bytes, rounded up to a power of two."""
    return bits and 1 << ((bits + 7) // 8 - 1).bit_length()


def _static(number: int) -> int | None:
    return None if number == DYNAMIC else number
