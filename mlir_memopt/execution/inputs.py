"""Seeded arguments on which real models stay finite."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mlir_memopt.bindings import DYNAMIC
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.execution.arrays import can_hold, is_array_file, load_array
from mlir_memopt.execution.elements import ElementFormat
from mlir_memopt.execution.heap import CACHE_LINE, Allocation
from mlir_memopt.execution.runs import Settings
from mlir_memopt.execution.signature import Layout, Port

INTEGER_LIMIT = 8
"""Integer elements stay below this, since they often index a table."""


@dataclass(frozen=True)
class Argument:
    """A port with its memory. The layout has no dynamic parts left."""

    port: Port
    block: Allocation
    layout: Layout | None

    @property
    def dynamic_sizes(self) -> list[int]:
        """What a workspace query takes of it: each `?`, or the value of an index or an i64."""
        if self.layout and self.port.layout:
            pairs = zip(self.port.layout.shape, self.layout.shape, strict=True)
            return [size for declared, size in pairs if declared == DYNAMIC]
        return [int(self.block.data.view("i8")[0])] if self.port.type in ("index", "i64") else []


def within_bounds(settings: Settings, ports: Sequence[Port]) -> Settings:
    """With a default size that no `memopt.max_shape` forbids. Dynamic sizes must stay equal."""
    bounds = [
        bound
        for position, port in enumerate(ports)
        if port.max_shape and position not in settings.arguments
        for bound, declared in zip(
            port.max_shape, port.layout.shape if port.layout else [DYNAMIC], strict=True
        )
        if declared == DYNAMIC
    ]
    return replace(settings, size=min([settings.size, *bounds]))


def make_argument(port: Port, position: int, settings: Settings, positive: bool) -> Argument:
    """`positive` keeps vectors above zero, as the variances of a normalisation must be."""
    # A stream for each argument: what one holds does not depend on the others.
    generator = np.random.default_rng([settings.seed, position])
    element, given = port.element, settings.arguments.get(position)
    poison = None if settings.dry else settings.poison
    array = None
    if given is not None and is_array_file(given):
        array = _given_array(port, given)
        given = "x".join(map(str, array.shape)) or None

    if port.layout is None:
        numbers = _scalar(port, given, settings.size, generator) if array is None else array
        block = Allocation(element.size, poison, max(element.alignment, CACHE_LINE))
        block.data[:] = element.encode(numbers.reshape(-1)).reshape(-1)
        return Argument(port, block, None)

    layout = _resolve(port.layout, _shape(port, port.layout.shape, given, settings.size))
    size = layout.extent * element.size
    try:
        if alignment := port.workspace_alignment:
            return Argument(port, Allocation(size, poison, 2 * alignment, skew=alignment), layout)
        block = Allocation(size, poison, max(element.alignment, CACHE_LINE))
    except (MemoryError, ValueError):
        message = f"{port.name} takes {size} bytes, which this machine does not have"
        raise MemoptError(message, port.location) from None
    if not settings.dry:
        block.data[:] = element.encode(_contents(element, layout, positive, generator)).reshape(-1)
    if array is not None and array.size:
        steps = [*(stride * element.size for stride in layout.strides), 1]
        start = block.data[layout.offset * element.size :]
        rows = np.lib.stride_tricks.as_strided(start, (*layout.shape, element.size), steps)
        rows[...] = element.encode(array.reshape(-1)).reshape(rows.shape)
    return Argument(port, block, layout)


def _given_array(port: Port, path: str) -> NDArray[np.generic]:
    array, declared = load_array(path), port.layout.shape if port.layout else ()
    fits = len(declared) == array.ndim and all(
        extent in (DYNAMIC, actual) for extent, actual in zip(declared, array.shape, strict=True)
    )
    if not fits or not can_hold(port.element, array):
        held = f"'{path}' holds {array.dtype} in the shape {list(array.shape)}"
        raise MemoptError(f"{held}, which {port.name} of type {port.type} cannot", port.location)
    return array


def _scalar(
    port: Port, given: str | None, size: int, generator: np.random.Generator
) -> NDArray[np.generic]:
    element = port.element
    if given is not None:
        try:
            return np.full(element.lanes, given).astype("i8" if element.kind == "integer" else "f8")
        except (ValueError, OverflowError):
            message = f"'{given}' is not a value for {port.name}, of type {port.type}"
            raise MemoptError(message, port.location) from None
    if element.kind == "integer":
        return np.full(element.lanes, 1 if element.bits == 1 else size)
    return generator.uniform(0.5, 1.5, element.lanes)


def _shape(port: Port, declared: tuple[int, ...], given: str | None, size: int) -> tuple[int, ...]:
    if given is None:
        return tuple(size if extent == DYNAMIC else extent for extent in declared)
    if re.fullmatch(r"[0-9]+(x[0-9]+)*", given):
        shape = tuple(map(int, given.split("x")))
        if len(shape) == len(declared) and all(
            extent in (DYNAMIC, actual) for extent, actual in zip(declared, shape, strict=True)
        ):
            return shape
    message = f"'{given}' is not a shape for {port.name}, of type {port.type}"
    raise MemoptError(message, port.location)


def _resolve(declared: Layout, shape: tuple[int, ...]) -> Layout:
    """Fill in dynamic strides so that the elements lie densely, in row-major order."""
    strides = list(declared.strides)
    dense = 1
    for dimension in reversed(range(len(shape))):
        if strides[dimension] == DYNAMIC:
            strides[dimension] = dense
        dense = max(dense, shape[dimension] * strides[dimension])
    return Layout(shape, tuple(strides), 0 if declared.offset == DYNAMIC else declared.offset)


def _contents(
    element: ElementFormat, layout: Layout, positive: bool, generator: np.random.Generator
) -> NDArray[np.generic]:
    count = layout.extent * element.lanes
    if element.kind == "integer":
        return generator.integers(INTEGER_LIMIT, size=count, dtype=np.int8)
    unit = generator.random(count, np.float64 if element.bits == 64 else np.float32)
    if positive and len(layout.shape) < 2:
        return unit + 0.5
    # Any matrix may be a weight: scaled by its fan-in, a layer neither grows nor fades.
    fan_in = max(math.prod(layout.shape[1:]), 1)
    scaled: NDArray[np.floating] = (2 * unit - 1) * math.sqrt(2 / fan_in)
    return scaled
