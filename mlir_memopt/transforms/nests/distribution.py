"""The proof that the statements of a nest may run one after another, each as one linalg op."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.scalars import is_natural
from mlir_memopt.model.records import Value
from mlir_memopt.model.refusal import Refusal, inapplicable
from mlir_memopt.model.sizes import Size, total
from mlir_memopt.transforms.nests.statements import Nest, Place, Statement, Temporary

_CARRIED = "an iteration uses what another one stores"


def check_distribution(nest: Nest, memory: Memory) -> None:
    """Raise `Refusal` unless each element still sees its loads and stores in the same order."""
    uses: dict[object, dict[tuple[Statement, Place], None]] = defaultdict(dict)
    writes: dict[object, list[tuple[Statement, Place]]] = defaultdict(list)
    for statement in nest.statements:
        if not statement.stores:
            raise inapplicable("it asserts between its loops", statement.assertions[0].op)
        for place in statement.stores:
            uses[_root(memory, place)][statement, place] = None
            writes[_root(memory, place)].append((statement, place))
    gathered = []
    for statement in nest.statements:
        for load in statement.loads():
            root = _root(memory, load.place)
            uses[root][statement, load.place] = None
            if load.segment != statement.segment:
                # The statement loads it again: `%old = a[i]; for j { a[i] = %old + b[j] }`.
                nest.moves_accesses = True
                if any(load.segment <= w.segment <= statement.segment for w, _ in writes[root]):
                    raise Refusal("a value is used after its element has been stored again")
        for gather in statement.gathers():
            gathered.append(gather.op.operands[0])
            nest.moves_accesses |= gather.segment != statement.segment
            if writes[memory.root(gathered[-1])]:
                raise Refusal(_CARRIED, gather.op)
    for root, stores in writes.items():
        for writer, written in stores:
            for user, used in uses[root]:
                if not _keeps_order(nest, memory, writer, written, user, used):
                    raise Refusal(_CARRIED)

    nest.moves_accesses |= len(nest.statements) > 1
    roots = [*uses, *map(memory.root, gathered)]
    if nest.moves_accesses and _may_overlap([root for root in writes if writes[root]], roots):
        raise Refusal("an output may overlap an input; mark it llvm.noalias if it cannot")
    _check_extents(nest, memory, [place for each in uses.values() for _, place in each])


def are_apart(memory: Memory, written: Iterable[Value], used: Iterable[Value]) -> bool:
    """Whether each written memref, which is among the used ones, overlaps none of the others."""
    counts = Counter(map(memory.root, used))
    roots = [memory.root(value) for value in written]
    is_shared = None in counts or any(counts[root] > 1 for root in roots)
    return not is_shared and not _may_overlap(roots, counts)


def _may_overlap(written: Iterable[object], used: Iterable[object]) -> bool:
    """Whether one of the written roots may share storage with another of the used ones."""
    aliasing = {root for root in used if isinstance(root, Buffer) and root.may_alias}
    return len(aliasing) > 1 and not aliasing.isdisjoint(written)


def tells_apart(nest: Nest, left: Place, right: Place, loops: Collection[int]) -> bool:
    """Whether the two are the same element only in the same iteration of all these loops."""
    fixed = {loop for loop in loops if nest.extents[loop] == 1}
    if left.buffer is right.buffer:
        for mine, theirs in zip(left.subscripts, right.subscripts, strict=True):
            if mine == theirs and mine.is_injective(nest.extents):
                fixed.update(loop for loop, _ in mine.terms)
    return fixed.issuperset(loops)


def _root(memory: Memory, place: Place) -> object:
    return place.buffer if isinstance(place.buffer, Temporary) else memory.root(place.buffer)


def _keeps_order(
    nest: Nest, memory: Memory, writer: Statement, written: Place, user: Statement, used: Place
) -> bool:
    if user is writer:
        # `a[i] = a[i - 1] + 1` is no structured op: a transform may run its iterations apart.
        return used == written or (
            used not in user.stores and _address(memory, used) == _address(memory, written)
        )
    # In `for i { a[i] = 0; for j { b[i, j] = a[i + 1] } }`, b must not see the later zeros.
    common = [loop for loop in writer.box if loop in user.box]
    if not tells_apart(nest, written, used, common):
        return False
    # Different indices must be different elements, which a layout with a stride of 0 breaks.
    if isinstance(written.buffer, Temporary) or written.buffer.type.has_identity_layout:
        return True
    layout = memory.layouts.of(written.buffer)
    return layout is not None and layout.is_injective


def _address(memory: Memory, place: Place) -> object:
    """Equal for places that are the same element in every iteration, through whichever views."""
    layout = memory.layouts.of(place.buffer) if isinstance(place.buffer, Value) else None
    if layout is None:
        return place
    pairs = list(zip(place.subscripts, layout.strides, strict=True))
    strides: dict[int, Size] = defaultdict(int)
    for subscript, stride in pairs:
        for loop, factor in subscript.terms:
            strides[loop] += stride * factor
    return layout.offset + total(each.offset * stride for each, stride in pairs), strides


def _check_extents(nest: Nest, memory: Memory, places: Sequence[Place]) -> None:
    """A loop to a negative bound does not run, but a view cannot have a negative size."""
    doubtful = {extent for extent in nest.extents if not is_natural(extent)}
    for place in places if doubtful else ():
        if isinstance(place.buffer, Value):
            doubtful.difference_update(memory.scalars.shape(place.buffer))
    if doubtful:
        raise Refusal("a loop's trip count is not known to be a size")
