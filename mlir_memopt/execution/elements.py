"""How LLVM stores each scalar type, and how numbers become such bytes."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from mlir import ir
from numpy.typing import NDArray

from mlir_memopt.bindings import Handle

Bytes = NDArray[np.uint8]

_FLOAT_BITS = {"f16": 16, "bf16": 16, "f32": 32, "f64": 64}


@dataclass(frozen=True)
class ElementFormat:
    """A number, or several lanes of them: the parts of a complex number, or a vector."""

    kind: Literal["integer", "float", "bfloat"]
    bits: int
    lanes: int = 1
    is_vector: bool = False

    @property
    def lane_size(self) -> int:
        return _next_power_of_two(math.ceil(self.bits / 8))

    @property
    def size(self) -> int:
        return self.lane_size * _next_power_of_two(self.lanes)

    @property
    def alignment(self) -> int:
        return self.size if self.is_vector else self.lane_size

    def encode(self, numbers: NDArray[np.generic]) -> Bytes:
        """One row of `size` bytes for each `lanes` numbers."""
        if self.kind == "bfloat":
            lanes = (numbers.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
        else:
            lanes = numbers.astype(f"{self.kind[0]}{self.lane_size}", copy=False)
        used = self.lanes * self.lane_size
        rows = np.zeros((numbers.size // self.lanes, self.size), np.uint8)
        rows[:, :used] = lanes.reshape(-1).view(np.uint8).reshape(-1, used)
        return self.without_padding(rows)

    def without_padding(self, rows: Bytes) -> Bytes:
        """Clear the bits that belong to no lane: a store may leave anything there."""
        if self.bits * self.lanes == 8 * self.size:
            return rows
        lane = (2**self.bits - 1).to_bytes(self.lane_size, "little")
        return rows & np.frombuffer((lane * self.lanes).ljust(self.size, b"\0"), np.uint8)

    def has_nan(self, data: bytes) -> bool:
        if self.kind == "bfloat":
            return bool(((np.frombuffer(data, np.uint16) & 0x7FFF) > 0x7F80).any())
        return self.kind == "float" and bool(
            np.isnan(np.frombuffer(data, f"f{self.lane_size}")).any()
        )


def element_of(type: Handle) -> ElementFormat | None:
    """None for a type that cannot be passed in or read back."""
    if isinstance(type, ir.IndexType):
        return ElementFormat("integer", 64)
    if isinstance(type, ir.IntegerType):
        return ElementFormat("integer", type.width) if 0 < type.width <= 64 else None
    if isinstance(type, ir.ComplexType):
        part = element_of(type.element_type)
        return part and ElementFormat(part.kind, part.bits, lanes=2)
    if isinstance(type, ir.VectorType):
        lane = element_of(type.element_type)
        if lane and lane.bits == 1 and type.shape in ([8], [16], [32], [64]) and not type.scalable:
            return ElementFormat("integer", type.shape[0])  # A mask has a bit for each lane.
        # Vectors of other widths are bit-packed, and those of higher rank are nested arrays.
        if not lane or lane.bits != 8 * lane.size or type.rank != 1 or type.scalable:
            return None
        return ElementFormat(lane.kind, lane.bits, type.shape[0], is_vector=True)
    bits = _FLOAT_BITS.get(str(type))
    return ElementFormat("bfloat" if str(type) == "bf16" else "float", bits) if bits else None


def _next_power_of_two(number: int) -> int:
    return 1 << (number - 1).bit_length()
