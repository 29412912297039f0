"""`memopt-shrink`: compute and store only the regions of a buffer that are read.

    %y = memref.alloc() : memref<64x512xf32>          %y = memref.alloc() : memref<1x512xf32>
    linalg.matmul ins(%x, %w) outs(%y)          =>    %x63 = memref.subview %x[63, 0] [1, 8]
    %last = memref.subview %y[63, 0] [1, 512]         linalg.matmul ins(%x63, %w) outs(%y)

Then the same happens to `%x`. Regions that are read apart, such as the queries, keys and values
of a fused projection, each get a buffer and writers of their own, which slicing can treat apart.
"""

from dataclasses import dataclass

from mlir_memopt.analysis.buffers import Access, Buffer
from mlir_memopt.analysis.layouts import StridedLayout, relocate
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.semantics import READ
from mlir_memopt.passes.base import option
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.rewriting.restriction import clone_part
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.transforms.nests.structured_pass import StructuredPass
from mlir_memopt.transforms.shrink.demand import Demand, Regions
from mlir_memopt.transforms.shrink.regions import Box
from mlir_memopt.units import parse_bytes

_Place = tuple[Box, StridedLayout]
"""A region, and a layout in the buffer that holds just that region."""
_Use = tuple[Access, int]
"""An access by one part of its op. An op that runs whole has just part 0."""


@dataclass(frozen=True)
class Shrink(StructuredPass):
    """Compute and store only the regions of a buffer that are read."""

    name = "memopt-shrink"

    min_split_bytes: int = option(8192, "keep smaller buffers in one piece", parse_bytes)

    def rewrite(self, rewriter: Rewriter, remarks: Remarks) -> None:
        memory = rewriter.refresh()
        if not any(_is_read_in_part(memory, b) for b in memory.managed if not b.unrelocatable):
            return
        demand = Demand(memory, self.min_split_bytes)
        views: dict[tuple[Op, int], dict[int, Value]] = {}
        for buffer, regions in demand.regions.items():
            places = _places(memory, demand, buffer, regions)
            if places is None:
                remarks.kept(buffer, "a view of the region that is read would not be strided")
                continue
            homes = _allocate(rewriter, remarks, buffer, regions)
            for (access, number), (box, layout) in places.items():
                if access.op in demand.parts:
                    view = rewriter.view(homes[box], layout, access.op)
                    views.setdefault((access.op, number), {})[access.operand] = view
                else:
                    rewriter.redirect(access, homes[box], layout)
        for op, (indexed, parts) in demand.parts.items():
            remarks.did(op, "computed only what is read of {}", indexed.outputs[0].buffer)
            for number, part in enumerate(parts):
                clone_part(rewriter, indexed, part, views.get((op, number), {}))
            rewriter.editor.erase(op)


def _is_read_in_part(memory: Memory, buffer: Buffer) -> bool:
    count = memory.layout(buffer.value).count
    views = (a.value for a in buffer.accesses if a.use & READ and a.value is not buffer.value)
    return any(not memory.layout(view).fills(count) for view in views)


def _places(
    memory: Memory, demand: Demand, buffer: Buffer, regions: Regions
) -> dict[_Use, _Place] | None:
    """Where each use finds its elements once every region is a buffer, if all are strided there."""
    places: dict[_Use, _Place] = {}
    for access in buffer.accesses:
        if access.op in demand.parts:
            op, parts = demand.parts[access.op]
            indexing = op.operand(access.operand).indexing
            reaches = [indexing.within(part) for part in parts]
        else:
            reaches = [demand.reach(access)]
        for part, reach in enumerate(reaches):
            box = regions.around(reach)
            assert box is not None
            if access.op in demand.parts:
                layout = relocate(reach, *regions.grid.move(box))
            else:
                layout = memory.layouts.relocated(access.value, *regions.grid.move(box))
            if layout is None:
                return None
            places[access, part] = box, layout
    return places


def _allocate(
    rewriter: Rewriter, remarks: Remarks, buffer: Buffer, regions: Regions
) -> dict[Box, Value]:
    shapes = {box: regions.grid.shape(box) for box in regions.boxes}
    builder = rewriter.builder(buffer.op)
    homes = {b: builder.alloc(buffer.type, s, buffer.stated_alignment) for b, s in shapes.items()}
    sizes = " and ".join(
        "x".join(str(n) if isinstance(n, int) else "?" for n in shape) for shape in shapes.values()
    )
    remarks.did(buffer.op, f"shrank {{}} to {sizes}", buffer)
    return homes
