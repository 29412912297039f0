"""Finds the copy of the MLIR bindings that an object came from.

`mlir`, `torch_mlir` and `iree.compiler` each ship their own, and some cannot share a process, so
the library never imports one by name. Their classes are unrelated, hence the `Any` handles.
"""

from functools import cache
from importlib import import_module
from typing import Any, TypeAlias

Handle: TypeAlias = Any
"""A live object of some copy of the bindings: an operation, value, type, attribute or location."""

DYNAMIC = -(2**63)
"""How the bindings spell a dynamic size, stride or offset."""


class Bindings:
    """The modules of one copy of the bindings."""

    def __init__(self, package: str) -> None:
        self.package = package
        self.ir: Any = import_module(f"{package}.ir")

    @property
    def passmanager(self) -> Any:
        return import_module(f"{self.package}.passmanager")

    @property
    def linalg(self) -> Any:
        # The native module: `dialects.linalg` takes 0.2 s to import.
        return import_module(f"{self.package}._mlir_libs._mlirDialectsLinalg")


def bindings_of(handle: Handle) -> Bindings:
    """The bindings that `handle`, a module, operation or location, belongs to."""
    return _load(type(handle.context).__module__.partition("._mlir_libs")[0])


_load = cache(Bindings)
