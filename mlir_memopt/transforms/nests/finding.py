"""Finds the loop nests of a function that transforms can work on."""

from collections.abc import Iterable, Iterator

from mlir_memopt.analysis.buffers import Origin
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.model.records import Block, Op, Value
from mlir_memopt.model.refusal import Refusal, inapplicable, unprofitable
from mlir_memopt.model.semantics import Kind
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.transforms.nests.accumulators import place_accumulators
from mlir_memopt.transforms.nests.borders import remove_borders
from mlir_memopt.transforms.nests.distribution import check_distribution
from mlir_memopt.transforms.nests.indices import LOOPS, AffineMaps
from mlir_memopt.transforms.nests.nest_reader import read_nest
from mlir_memopt.transforms.nests.outer_loops import Outline
from mlir_memopt.transforms.nests.statements import Nest, Temporary

_SEARCHED = (Kind.LOOP, Kind.CHOICE, Kind.SCOPE, Kind.PARALLEL)


def find_nests(memory: Memory, remarks: Remarks, allows_temporaries: bool) -> list[Nest | Outline]:
    """The outermost loops that qualify. In a time loop that does not, its inner nests still may."""
    maps = AffineMaps(memory.snapshot.ir)

    def search(block: Block, said: Op | None) -> Iterator[Nest | Outline]:
        """`said` is the op that a remark on a loop around the block has named."""
        for op in block.ops:
            obstacle = said
            if not op.regions or op.kind not in _SEARCHED or op.semantics.fence:
                continue
            if op.name in LOOPS:
                try:
                    nest = _prove(memory, maps, op, allows_temporaries)
                except Refusal as refusal:
                    outline = Outline(memory, maps, op)
                    if outline.loops and _has_heap(memory, outline.accesses):
                        remarks.did(op, f"kept this loop nest in one piece: {refusal}")
                        yield outline
                        continue
                    obstacle = refusal.op or op
                    if obstacle is not said and _has_heap(memory, outline.written):
                        remarks.did(op, f"kept this loop nest: {refusal}")
                else:
                    if _is_of_use(memory, nest):
                        remarks.did(op, f"raised this loop nest to {_count(nest)}")
                        yield nest
                    continue
            for region in op.regions:
                for inner in region:
                    yield from search(inner, obstacle)

    return [found for block in memory.function.op.regions[0] for found in search(block, None)]


def _prove(memory: Memory, maps: AffineMaps, op: Op, allows_temporaries: bool) -> Nest:
    nest = read_nest(memory, maps, op)
    place_accumulators(nest, memory)
    remove_borders(nest, memory)
    check_distribution(nest, memory)
    places = [*nest.places(), *(result.place for result in nest.results)]
    buffers = dict.fromkeys(place.buffer for place in places)
    nest.temporaries = [buffer for buffer in buffers if isinstance(buffer, Temporary)]
    if nest.temporaries and not allows_temporaries:
        raise unprofitable("as structured ops it would need temporaries that raise the peak")
    needed = {*buffers, *nest.gathered(), *nest.scalar_buffers}
    if not (nest.statements and nest.buffers) or nest.buffers.keys() - needed:
        raise inapplicable("it loads or stores to no effect")
    return nest


def _is_of_use(memory: Memory, nest: Nest) -> bool:
    """A part of a buffer that an outer loop selects is of no use to any transform."""
    whole = (
        place.buffer
        for place in nest.places()
        if all(isinstance(subscript.offset, int) for subscript in place.subscripts)
    )
    return _has_heap(memory, whole) or _has_heap(memory, nest.gathered())


def _has_heap(memory: Memory, buffers: Iterable[Value | Temporary]) -> bool:
    roots = (memory.root(buffer) for buffer in buffers if isinstance(buffer, Value))
    return any(root and root.origin is Origin.HEAP for root in roots)


def _count(nest: Nest) -> str:
    count = len(nest.statements)
    return "a structured op" if count == 1 else f"{count} structured ops"
