"""How many locks guard a storage, and how an element finds its own."""

from dataclasses import dataclass

from mlir_memopt.analysis.buffers import Buffer, Origin
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.model.records import Op
from mlir_memopt.model.sizes import Size, divide, product, total
from mlir_memopt.transforms.atomics.races import Region, SharedStorage, Touch
from mlir_memopt.transforms.atomics.sections import CriticalSection

_STRIPES = 1024
"""Locks for buffers whose sizes are not at hand."""
_MOST_HELD = 16
"""Sorting the locks that a region takes from one table costs the square of their number."""


@dataclass(frozen=True, eq=False)
class LockTable:
    loop: Op | None
    """The parallel op that it serves. Without one, it is a global that serves all functions."""
    count: Size
    root: Buffer | None = None
    """The buffer whose elements it follows. Without one, a lock is found by address."""
    granule: int = 1
    """The bytes of address per lock. No element is wider, so one lies in at most two granules."""
    why_single: str | None = None


def lock_table(storage: SharedStorage, sections: dict[Region, CriticalSection]) -> LockTable:
    loop, touches = storage.loop, storage.touches
    for region, own in storage.regions.items():
        if why := _why_single(sections[region], own):
            return LockTable(loop, 1, why_single=why)
    granule = max(touch.memref.type.element.bytes or 1 for touch in touches)
    if loop is None:
        return LockTable(None, _STRIPES, granule=granule)

    memory = next(iter(storage.regions)).memory
    buffers = list(dict.fromkeys(buffer for touch in touches for buffer in touch.buffers))
    root = buffers[0]
    has_layouts = all(memory.layouts.of(touch.memref) for touch in touches)
    is_outside = root.origin is Origin.GLOBAL or not root.is_made_in(loop)
    if len(buffers) == 1 and has_layouts and root.type.has_identity_layout and is_outside:
        return LockTable(loop, product(memory.scalars.shape(root.value)), root)
    return LockTable(loop, _granules(memory, touches, loop, granule) or _STRIPES, granule=granule)


def distinct(section: CriticalSection, touches: list[Touch]) -> list[Touch]:
    """One touch for each element, as far as can be told before run time."""
    return list({section.place(touch): touch for touch in reversed(touches)}.values())[::-1]


def _why_single(section: CriticalSection, touches: list[Touch]) -> str | None:
    for touch in touches:
        if not touch.is_element:
            return f"'{touch.op.name}' may use many elements"
        if touch.memref.type.strides is None or touch.memref.type.element.bytes is None:
            return f"the layout of {touch.memref.type.handle} is not known"
        if not section.is_known_before(touch.address):
            return "an index is not known before the update begins"
    too_many = len(distinct(section, touches)) > _MOST_HELD
    return f"a region uses more than {_MOST_HELD} elements" if too_many else None


def _granules(memory: Memory, touches: list[Touch], loop: Op, granule: int) -> Size:
    """The extent of the buffers, or of their parts of an arena, where it is known before `loop`."""
    sizes: dict[object, Size] = {}
    for touch in touches:
        view = memory.base(touch.memref)
        is_part = view.op is not None and view.op.name == "memref.view"
        for value in [view] if is_part else [buffer.value for buffer in touch.buffers]:
            count = product(memory.scalars.shape(value))
            is_argument = value.block is memory.function.entry
            is_before = value.home.contains(loop) and value.position < loop.start
            if value.type.shape is not None and (
                isinstance(count, int) or is_argument or is_before
            ):
                sizes[value] = divide(count * (value.type.element.bytes or 1), granule) or count
    return total(sizes.values())
