"""Works backward through a function, to find the part of each op whose results are read."""

from collections.abc import Iterable

from mlir_memopt.analysis.bounds import enclosing_layout
from mlir_memopt.analysis.buffers import Access, Buffer
from mlir_memopt.analysis.indexed import IndexedOp, Part
from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.model.records import Op
from mlir_memopt.model.semantics import WRITE
from mlir_memopt.model.target import HOST
from mlir_memopt.transforms.shrink.regions import Box, Grid, hull, overlap

_MAX_REGIONS = 4
"""Each costs a clone of every writer. Four are the gates of an LSTM."""


class Regions:
    """Boxes of a buffer that share no element, and hold all that later ops use of it."""

    def __init__(self, memory: Memory, buffer: Buffer, min_split_bytes: int) -> None:
        layouts = filter(None, (memory.layouts.of(access.value) for access in buffer.accesses))
        strides = {stride for layout in layouts for _, stride in layout.axes}
        self.grid = Grid(memory.layout(buffer.value).sizes, strides)
        self.boxes: list[Box] = []
        self._may_split = buffer.estimated_bytes >= min_split_bytes

    @property
    def is_whole(self) -> bool:
        return self.boxes == [self.grid.whole]

    def add(self, box: Box) -> None:
        while touching := [other for other in self.boxes if overlap(box, other)]:
            self.boxes = [other for other in self.boxes if other not in touching]
            box = hull([box, *touching])
        self.boxes.append(box)
        is_scattered = min(map(self.grid.contiguous, self.boxes)) < HOST.vector_length
        if is_scattered or not self._may_split or len(self.boxes) > _MAX_REGIONS:
            self.join()

    def join(self) -> None:
        self.boxes = [hull(self.boxes)] if self.boxes else []

    def around(self, layout: StridedLayout) -> Box | None:
        box = self.grid.box(layout)
        return next((region for region in self.boxes if overlap(box, region) == box), None)


class Demand:
    """Plans for one function. It changes no IR.

    The regions of a buffer only grow on the way back, so each writer that comes before sets
    at least what a later op reads. A writer in a loop or a branch runs whole: an op before it in
    the text may read it in the next iteration.
    """

    def __init__(self, memory: Memory, min_split_bytes: int) -> None:
        self._memory = memory
        self._min_split_bytes = min_split_bytes
        self.regions: dict[Buffer, Regions] = {}
        """Of the buffers that are not known to be needed whole."""
        self.parts: dict[Op, tuple[IndexedOp, list[Part]]] = {}
        """The ops that need not run whole."""
        self._whole = {b for b in memory.buffers if b.unrelocatable or not b.estimated_bytes > 0}
        for op in sorted(memory.accesses_by_op, key=lambda op: -op.start):
            self._visit(op)

    def _visit(self, op: Op) -> None:
        accesses = self._memory.accesses_by_op[op]
        writes = [a for a in accesses if a.use & WRITE and not self._is_dead(a)]
        indexed = self._restrictable(writes[0]) if len(writes) == 1 else None
        parts = self._wanted(indexed, writes[0]) if indexed else None
        if indexed is None or parts is None:
            for access in accesses:
                if access.buffer not in self._whole:
                    self._need(access.buffer, [self.reach(access)])
            return
        self.parts[op] = indexed, parts
        for buffer, _, _, indexing in indexed.operands:
            # What feeds a contraction stays in one piece, or a whole network might be doubled.
            is_input = all(buffer is not output.buffer for output in indexed.outputs)
            layouts = [indexing.within(part) for part in parts]
            for group in [layouts] if is_input and indexed.reduces else zip(layouts):
                self._need(buffer, group)

    def reach(self, access: Access) -> StridedLayout:
        """Elements, at a static offset, that include all that the access may touch."""
        return enclosing_layout(self._memory, access) or self._memory.layout(access.buffer.value)

    def _need(self, buffer: Buffer, layouts: Iterable[StridedLayout]) -> None:
        layouts = list(layouts)
        if buffer in self._whole or not layouts:
            return
        count = self._memory.layout(buffer.value).count
        if all(isinstance(x.offset, int) and x.count != 0 and not x.fills(count) for x in layouts):
            if buffer not in self.regions:
                self.regions[buffer] = Regions(self._memory, buffer, self._min_split_bytes)
            regions = self.regions[buffer]
            regions.add(hull(map(regions.grid.box, layouts)))
            if not regions.is_whole:
                return
        self._whole.add(buffer)
        self.regions.pop(buffer, None)

    def _is_dead(self, write: Access) -> bool:
        """Whether no later op uses the buffer, as with the indices that come with a maximum."""
        buffer = write.buffer
        is_needed = buffer in self._whole or buffer in self.regions
        return not is_needed and write.op.block is buffer.home

    def _restrictable(self, write: Access) -> IndexedOp | None:
        """The op, if leaving out an iteration changes nothing but the element that it sets."""
        if write.buffer not in self.regions or write.op.block is not write.buffer.home:
            return None
        op = IndexedOp.of(write.op, self._memory)
        if op is None or op.structured.body.aborts or not op.has_independent_elements:
            return None
        return op if isinstance(op.outputs[0].indexing.layout.offset, int) else None

    def _wanted(self, op: IndexedOp, write: Access) -> list[Part] | None:
        """None if all of it must run."""
        regions, visited = self.regions[write.buffer], op.outputs[0].indexing.visited
        touched = regions.grid.box(visited)
        boxes = [box for region in regions.boxes if (box := overlap(touched, region))]
        if boxes == [touched]:
            return None
        parts = [regions.grid.preimage(visited, box) for box in boxes]
        runnable = [part for part in parts if part is not None and op.can_run(part)]
        return runnable if len(runnable) == len(parts) else None
