"""What a module states of its target: the widths of `index` and of pointers, and alignments."""

import re
from typing import NamedTuple

from mlir_memopt.bindings import Handle, bindings_of, parent_of
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.model.locations import read_location

SPECIFICATION = "dlti.dl_spec"
INDEX_BITWIDTHS = (32, 64)
_LLVM_LAYOUT = "llvm.data_layout"

# The bindings have no class for a specification, so its entries are read from its text.
_INDEX_ENTRY = re.compile(r"[< ]index = (\d+)")
_POINTER_ENTRY = re.compile(r"[< ]!llvm\.ptr = dense<\[?(\d+)")
_SCALAR_ENTRY = re.compile(r"[< ]((?:i|b?f)\d+) = dense<\[?(\d+)")
_LLVM_POINTER_ENTRY = re.compile(r'["-]p0?:(\d+)')
_LLVM_SCALAR_ENTRY = re.compile(r'["-]([if]\d+):(\d+)')


class DataLayout(NamedTuple):
    index_bits: int = 64
    pointer_bits: int = 64
    alignments: tuple[tuple[str, int], ...] = ()
    """The ABI alignment in bytes of the scalar types for which one is stated, innermost first."""

    @property
    def largest_index(self) -> int:
        """Sizes and offsets are signed, so no allocation can be larger."""
        return (1 << self.index_bits - 1) - 1

    def alignment_of(self, type: str) -> int | None:
        return next((alignment for name, alignment in self.alignments if name == type), None)


LP64 = DataLayout()
"""What holds where a module states nothing."""


def states_data_layout(operation: Handle) -> bool:
    return SPECIFICATION in operation.attributes or _LLVM_LAYOUT in operation.attributes


def data_layout_at(operation: Handle) -> DataLayout:
    """The layout in force in `operation`. An entry of an inner module hides that of an outer."""
    specified = llvm = ""
    while operation is not None:
        specified += _text_of(operation, SPECIFICATION)
        llvm += _text_of(operation, _LLVM_LAYOUT)
        operation = parent_of(operation)
    index = _INDEX_ENTRY.search(specified)
    pointer = _LLVM_POINTER_ENTRY.search(llvm) or _POINTER_ENTRY.search(specified)
    scalars = _LLVM_SCALAR_ENTRY.findall(llvm) + _SCALAR_ENTRY.findall(specified)
    return DataLayout(
        int(index[1]) if index else 64,
        int(pointer[1]) if pointer else 64,
        tuple((name, max(int(bits) // 8, 1)) for name, bits in scalars),
    )


def set_index_bitwidth(module: Handle, bits: int) -> None:
    """State in the data layout of `module` that `index` has 32 or 64 bits.

    Reports and passes then size it so, as does upstream's lowering. Raises `MemoptError` if the
    module states another width.
    """
    if bits not in INDEX_BITWIDTHS:
        raise MemoptError(f"the index bitwidth is 32 or 64, not {bits!r}")
    operation = module.operation
    text = _text_of(operation, SPECIFICATION)
    if stated := _INDEX_ENTRY.search(text):
        if int(stated[1]) != bits:
            message = f"the module's data layout gives index {stated[1]} bits, not {bits}"
            raise MemoptError(message, read_location(operation.location))
        return
    entries = filter(None, [f"index = {bits} : i32", text.partition("<")[2][:-1]])
    operation.attributes[SPECIFICATION] = bindings_of(operation).ir.Attribute.parse(
        f"#{SPECIFICATION}<{', '.join(entries)}>", operation.context
    )


def _text_of(operation: Handle, name: str) -> str:
    return str(operation.attributes[name]) if name in operation.attributes else ""
