"""Keeps large weights out of torch-mlir, which would copy each several times."""

from typing import Any, BinaryIO

from torch_mlir import ir

LARGE_BYTES = 2**16
"""Passes may need the values of smaller constants, such as shapes and indices."""
_ALIGNMENT = (16).to_bytes(4, "little").hex()
_CHUNK_BYTES = 2**20


class LargeWeights:
    """The module has only their names. Their bytes follow it in its file."""

    def __init__(self) -> None:
        self._data: list[memoryview] = []

    def add(self, data: memoryview, type: Any) -> Any:
        """Returns the attribute that stands for these bytes, a tensor of that type."""
        self._data.append(data)
        return ir.Attribute.parse(f"dense_resource<memopt_{len(self._data) - 1}> : {type}")

    def write(self, file: BinaryIO) -> None:
        file.write(b"\n{-#\n  dialect_resources: {\n    builtin: {")
        for number, data in enumerate(self._data):
            file.write(f'{"," * bool(number)}\n      memopt_{number}: "0x{_ALIGNMENT}'.encode())
            for at in range(0, len(data), _CHUNK_BYTES):
                file.write(data[at : at + _CHUNK_BYTES].hex().encode())
            file.write(b'"')
        file.write(b"\n    }\n  }\n#-}\n")
