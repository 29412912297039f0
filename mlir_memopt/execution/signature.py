"""A function's arguments and results as plain data."""

from dataclasses import dataclass, replace

from mlir import ir

from mlir_memopt.bindings import Handle
from mlir_memopt.diagnostics import Location, MemoptError
from mlir_memopt.execution.elements import ElementFormat, element_of
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.max_shapes import max_shape


@dataclass(frozen=True)
class Layout:
    """Where a memref's elements lie, counted in elements. Any number may be `DYNAMIC`."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int

    @property
    def extent(self) -> int:
        """The elements from the base pointer to the last one in use."""
        if 0 in self.shape:
            return 0
        steps = zip(self.shape, self.strides, strict=True)
        return self.offset + 1 + sum((size - 1) * max(stride, 0) for size, stride in steps)


@dataclass(frozen=True)
class Port:
    """An argument, result or global. A scalar has no layout."""

    name: str
    type: str
    location: Location | None
    element: ElementFormat
    layout: Layout | None
    donated: bool = False
    workspace_alignment: int | None = None
    max_shape: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Signature:
    arguments: tuple[Port, ...]
    results: tuple[Port, ...]


def read_signature(function: Handle) -> Signature:
    type = function.attributes["function_type"].value
    location = read_location(function.location)
    arguments = []
    for position, value in enumerate(function.regions[0].blocks[0].arguments):
        marks = argument_attributes(function, position)
        alignment = None
        if "memopt.workspace" in marks:
            alignment = function.attributes["memopt.workspace_alignment"].value
        name = f"argument {position}"
        port = _port(name, value.type, location, "memopt.donate" in marks, alignment)
        bound = max_shape(function, position)
        arguments.append(replace(port, max_shape=tuple(bound)) if bound else port)
    results = [_port(f"result {i}", result, location) for i, result in enumerate(type.results)]
    return Signature(tuple(arguments), tuple(results))


def argument_attributes(function: Handle, position: int) -> dict[str, Handle]:
    if "arg_attrs" not in function.attributes:
        return {}
    return {named.name: named.attr for named in function.attributes["arg_attrs"][position]}


def _port(
    name: str,
    type: Handle,
    location: Location,
    donated: bool = False,
    workspace_alignment: int | None = None,
) -> Port:
    layout = _layout(type)
    element = element_of(type.element_type if layout else type)
    if element is None:
        raise MemoptError(f"cannot run a function whose {name} has type {type}", location)
    return Port(name, str(type), location, element, layout, donated, workspace_alignment)


def _layout(type: Handle) -> Layout | None:
    if not isinstance(type, ir.MemRefType):
        return None
    try:
        strides, offset = type.get_strides_and_offset()
    except RuntimeError:
        return None
    return Layout(tuple(type.shape), tuple(strides), offset)
