"""Takes large constants out of the module and into one file, which the assembler includes.

As LLVM IR, ResNet-50's weights take 3.8 GB and minutes.
"""

from collections.abc import Mapping, Sequence
from math import prod
from mmap import ACCESS_READ, mmap
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import numpy as np
from mlir import ir
from numpy.typing import NDArray

from mlir_memopt.bindings import Handle
from mlir_memopt.deploy.blobs import Blobs
from mlir_memopt.diagnostics import Diagnostic, MemoptError
from mlir_memopt.execution.elements import element_of
from mlir_memopt.execution.upstream import OpsByName, symbol_name
from mlir_memopt.model.locations import read_location

_SMALL = 100
"""Up to this many elements stay in the IR, where LLVM can fold them. More print as hex."""
_RESOURCE_SECTION = 5


class Axis(NamedTuple):
    """A dimension of a weight's new layout, with its stride in bytes in the old one."""

    size: int
    stride: int


def is_weight(op: Handle) -> bool:
    """Whether a `memref.global` is a large constant whose bytes `read_weight` can give."""
    if "constant" not in op.attributes or "initial_value" not in op.attributes:
        return False
    type, value = op.attributes["type"].value, op.attributes["initial_value"]
    element = element_of(type.element_type)
    if element is None or isinstance(type.element_type, ir.IndexType):
        return False
    if _is_resource(value):
        return True
    is_plain = element.bits == 8 * element.size and isinstance(value, ir.DenseElementsAttr)
    return is_plain and prod(type.shape) > _SMALL


def _is_resource(value: Handle) -> bool:
    """The bindings do not hand a resource over as its own class."""
    return not isinstance(value, ir.DenseElementsAttr) and str(value).startswith("dense_resource")


def read_weight(op: Handle, blobs: Blobs) -> NDArray[np.generic]:
    """The elements in row-major order, as opaque bytes. This copies as little as it can."""
    type, value = op.attributes["type"].value, op.attributes["initial_value"]
    element = element_of(type.element_type)
    assert element is not None
    data: NDArray[np.generic]
    if _is_resource(value):
        size = prod(type.shape) * element.size
        blob = blobs.read(str(value).partition("<")[2].partition(">")[0])
        data = blob if blob is not None and blob.size == size else _read_resource(op, size)
    elif element.kind == "bfloat":  # NumPy has no such type.
        data = _read_bfloats(value)
    else:
        data = np.asarray(memoryview(value))
    return np.ascontiguousarray(data).reshape(-1).view(f"V{element.size}")


def _read_bfloats(value: Handle) -> NDArray[np.generic]:
    if value.is_splat:
        bits = np.float32(value.get_splat_value().value).view(np.uint32) >> 16
        return np.full(len(value), bits, np.uint16)
    return np.frombuffer(bytes.fromhex(str(value).split('"')[1][2:]), np.uint8)


def _read_resource(op: Handle, size: int) -> NDArray[np.generic]:
    """The bindings cannot read a resource, but in the bytecode of one op it ends its section."""
    with NamedTemporaryFile() as file:
        op.write_bytecode(file.name)
        data = mmap(file.fileno(), 0, access=ACCESS_READ)
    _version, at = _read_varint(data, len("ML\xefR"))
    at = data.find(b"\0", at) + 1  # Past the producer's name.
    while at < len(data):
        is_aligned, section = divmod(data[at], 0x80)
        length, at = _read_varint(data, at + 1)
        if is_aligned:
            alignment, at = _read_varint(data, at)
            at += -at % alignment
        if section == _RESOURCE_SECTION and length > size:
            blob = _read_varint(data, _read_varint(data, at)[1])[0]
            if blob == size:
                return np.frombuffer(data, np.uint8, size, at + length - size)
        at += length
    advice = Diagnostic("note", "export the model again, without eliding its constants")
    message = f"the file lacks the values of this {op.attributes['type'].value}"
    raise MemoptError(message, read_location(op.location), (advice,))


def _read_varint(data: mmap, at: int) -> tuple[int, int]:
    """The number and its end. The trailing zeros of the first byte count the further bytes."""
    length = (data[at] & -data[at]).bit_length()
    if not length:
        return int.from_bytes(data[at + 1 : at + 9], "little"), at + 9
    return int.from_bytes(data[at : at + length], "little") >> length, at + length


def move_weights_out(
    ops: OpsByName, blobs: Blobs, path: Path, alignment: int, layouts: Mapping[str, Sequence[Axis]]
) -> dict[str, int]:
    """Write the weights to `path`, and leave declarations. Returns each new symbol's offset."""
    offsets: dict[str, int] = {}
    renamed = {}
    with path.open("wb") as file:
        for op in filter(is_weight, ops["memref.global"]):
            values = read_weight(op, blobs)
            if axes := layouts.get(symbol_name(op)):
                sizes, strides = zip(*axes, strict=True)
                values = np.ascontiguousarray(np.ndarray(sizes, values.dtype, values, 0, strides))
            file.write(bytes(-file.tell() % max(alignment, stated_alignment(op))))
            name = f"memopt.weight.{len(offsets)}"
            offsets[name], renamed[symbol_name(op)] = file.tell(), name
            file.write(values.view(np.uint8).data)
            op.attributes["sym_name"] = ir.StringAttr.get(name)
            op.attributes["sym_visibility"] = ir.StringAttr.get("public")
            del op.attributes["initial_value"]
    for op in ops["memref.get_global"]:
        if name := renamed.get(op.attributes["name"].value, ""):
            op.attributes["name"] = ir.FlatSymbolRefAttr.get(name)
    return offsets


def stated_alignment(op: Handle) -> int:
    return int(op.attributes["alignment"].value) if "alignment" in op.attributes else 1
