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
BUFFERIZATION_PASSES = (
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops"
    " function-boundary-type-conversion=identity-layout-map},canonicalize,cse,canonicalize"
)
OWNERSHIP_PASSES = (
    "expand-realloc{emit-deallocs=false},canonicalize,ownership-based-buffer-deallocation"
)
_LOCATION_KINDS = {
    "FileLineColLoc": "is_a_file",
    "NameLoc": "is_a_name",
    "CallSiteLoc": "is_a_callsite",
    "FusedLoc": "is_a_fused",
}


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

    @property
    def deallocation_passes(self) -> str:
        """Upstream's passes that free buffers after bufferization."""
        if self.package != "iree.compiler":
            return "buffer-deallocation-pipeline,convert-bufferization-to-memref"
        # IREE registers only the parts of that pipeline, and no lowering of `bufferization.clone`.
        return f"{OWNERSHIP_PASSES},{self.lowering_of_frees}"

    @property
    def lowering_of_frees(self) -> str:
        """The part of `deallocation_passes` that follows `OWNERSHIP_PASSES`."""
        clones = "" if self.package == "iree.compiler" else ",convert-bufferization-to-memref"
        return (
            "canonicalize,buffer-deallocation-simplification,bufferization-lower-deallocations,"
            f"cse,canonicalize{clones}"
        )


def bindings_of(handle: Handle) -> Bindings:
    """The bindings that `handle`, a module, operation or location, belongs to."""
    return bindings_defining(type(handle.context))


def bindings_defining(native_class: type) -> Bindings:
    return _load(native_class.__module__.partition("._mlir_libs")[0])


def parent_of(operation: Handle) -> Handle | None:
    """The bindings raise for the parent of an op that is not in a `Module`."""
    return operation.parent if operation.attached else None


def location_kind(location: Handle) -> str | None:
    """MLIR 22 has one class with predicates; later versions have a class for each kind."""
    if not hasattr(location, "is_a_file"):
        return type(location).__name__
    return next((kind for kind, test in _LOCATION_KINDS.items() if getattr(location, test)()), None)


_load = cache(Bindings)
