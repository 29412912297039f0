"""Forward and backward slices: what depends on a value, and what it depends on.

They read live IR of any copy of the bindings, so a slice costs its own size, not its function's.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from mlir_memopt.bindings import Handle
from mlir_memopt.model.flow import forwarded
from mlir_memopt.model.records import Block, Op
from mlir_memopt.model.semantics import Kind, semantics_of

Stop: TypeAlias = Callable[[Handle], bool]


def forward_slice(start: Handle | Iterable[Handle], stop: Stop | None = None) -> list[Handle]:
    """The operations that depend on `start`: a value, an operation's results, or several of these.

    Each value is followed by itself through the init, iter_arg, yield and result of loops, and
    through conditionals and branches; not through memory or calls. An operation for which `stop`
    is true is left out and not passed through. The nearest operations come first.
    """
    return _slice(start, "forward", stop)


def backward_slice(start: Handle | Iterable[Handle], stop: Stop | None = None) -> list[Handle]:
    """The operations that `start` depends on: a value, an operation's operands, or several.

    The mirror image of `forward_slice`.
    """
    return _slice(start, "backward", stop)


class Edge(NamedTuple):
    """`target` depends on `source` through `op`. A store has no target and a constant no source."""

    op: Handle
    source: Handle
    target: Handle
    is_forwarded: bool = False
    """The target is the source itself, handed on by a region op, a terminator or a branch."""

    @property
    def ops(self) -> list[Handle]:
        """`op` and, if that is a yield, the op that it yields to."""
        if self.target is None or len(self.op.successors) or _owner(self.target) == self.op:
            return [self.op]
        return [self.op, _owner(self.target)]


class Dataflow:
    """The edges between the values of IR that does not change meanwhile, found on demand."""

    def __init__(self, stop: Stop | None = None) -> None:
        self._stop = stop
        self._edges: dict[Handle, list[list[Edge]]] = {}
        self._incoming: dict[Handle, dict[Handle, list[Edge]]] = {}
        self._terminators: dict[Handle, Handle] = {}

    def spread(
        self,
        values: Iterable[Handle],
        direction: Literal["forward", "backward"],
        crosses: Callable[[Edge], bool],
    ) -> None:
        """Go breadth first from `values`, past each edge for which `crosses` is true."""
        is_forward = direction == "forward"
        pending = deque(values)
        while pending:
            value = pending.popleft()
            for edge in self._out_of(value) if is_forward else self._into(value):
                beyond = edge.target if is_forward else edge.source
                if self._stop and any(map(self._stop, edge.ops)):
                    continue
                if crosses(edge) and beyond is not None:
                    pending.append(beyond)

    def _out_of(self, value: Handle) -> Iterator[Edge]:
        for use in reversed(list(value.uses)):  # MLIR lists the latest use first.
            yield from self._by_operand(use.owner.operation)[use.operand_number]

    def _into(self, value: Handle) -> list[Edge]:
        owner = _owner(value)
        key = _key(owner)
        if key not in self._incoming:
            blocks = [block for region in owner.regions for block in region.blocks]
            is_function = "function_type" in owner.attributes and len(blocks) == 1
            if is_function or (self._stop and self._stop(owner)):
                return []
            incoming = self._incoming[key] = {r: [Edge(owner, None, r)] for r in owner.results}
            for op in filter(None, (owner, *map(self._terminator, blocks))):
                for edges in self._by_operand(op):
                    for edge in edges:
                        if edge.target is not None:
                            incoming.setdefault(edge.target, []).append(edge)
        return self._incoming[key].get(value, [])

    def _by_operand(self, op: Handle) -> list[list[Edge]]:
        key = _key(op)
        if key not in self._edges:
            operands = list(op.operands)
            edges: list[list[Edge]] = [[] for _ in operands]
            for number, target in _forwarded(op):
                edges[number].append(Edge(op, operands[number], target, is_forwarded=True))
            if not all(edges):
                targets = self._computed(op, {edge.target for found in edges for edge in found})
                edges = [
                    found or [Edge(op, operand, target) for target in targets]
                    for operand, found in zip(operands, edges, strict=True)
                ]
            self._edges[key] = edges
        return self._edges[key]

    def _computed(self, op: Handle, forwarded_to: set[Handle]) -> list[Handle]:
        """What may depend on an operand that is not simply handed on."""
        entries = (region.blocks[0] for region in op.regions if len(region.blocks))
        targets = [a for block in entries for a in block.arguments if a not in forwarded_to]
        targets += op.results
        if not targets and len(op.parent.results) and op == self._terminator(op.block):
            targets += op.parent.results
        return targets or [None]

    def _terminator(self, block: Handle) -> Handle:
        if block not in self._terminators:
            ops = block.operations
            self._terminators[block] = ops[-1].operation if len(ops) else None
        return self._terminators[block]


def _slice(
    start: Handle | Iterable[Handle], direction: Literal["forward", "backward"], stop: Stop | None
) -> list[Handle]:
    values, own = [], set()
    try:
        items = [start] if hasattr(start, "operation") else list(start)
    except TypeError:  # The bindings' lists are not instances of `Iterable`, so just try.
        items = [start]
    for item in items:
        if hasattr(item, "uses"):
            values.append(item)
        elif op := getattr(item, "operation", None):
            values += op.results if direction == "forward" else op.operands
            own.add(_key(op))
        else:
            raise TypeError(f"a slice starts at values or operations, not at {item!r}")
    seen = set(values)
    found: dict[Handle, Handle] = {}

    def crosses(edge: Edge) -> bool:
        found.update((_key(op), op) for op in edge.ops)
        beyond = edge.target if direction == "forward" else edge.source
        is_new = beyond not in seen
        seen.add(beyond)
        return is_new

    Dataflow(stop).spread(values, direction, crosses)
    return [op for key, op in found.items() if key not in own]


def _owner(value: Handle) -> Handle:
    """The op that has the value as a result, or as an argument of one of its blocks."""
    owner = value.owner
    return (owner.owner if hasattr(owner, "operations") else owner).operation


def _key(op: Handle) -> Handle:
    """An op's hash is structural, so all equal constants would collide."""
    results = op.results
    return results[0] if len(results) else op


def _forwarded(op: Handle) -> Iterable[tuple[Handle, Handle]]:
    """Pairs of an operand's number and a value that the operand may become."""
    if semantics_of(op.name).kind not in (Kind.LOOP, Kind.YIELD):
        return ()
    record = _outline(op)
    record.block = Block(op.block, record if record.successors else _outline(op.parent))
    return forwarded(record)


def _outline(op: Handle) -> Op:
    """A record with just what `forwarded` looks at: live values, and numbers for operands."""
    numbers: list[Handle] = list(range(len(op.operands)))
    record = Op(op, op.name, semantics_of(op.name), numbers)

    def outline(handle: Handle) -> Block:
        block = Block(handle, record)
        block.arguments = list(handle.arguments)
        return block

    record.results = list(op.results)
    record.regions = [[outline(r.blocks[0])] for r in op.regions if len(r.blocks)]
    record.successors = [outline(block) for block in op.successors]
    return record
