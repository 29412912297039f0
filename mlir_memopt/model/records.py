"""The snapshot of the IR: plain records that are cheap to walk, compare and key on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from mlir_memopt.bindings import Handle
from mlir_memopt.model.semantics import HOST_ALLOCATOR, Kind, Semantics
from mlir_memopt.model.types import MemRef


class Value:
    """An op's result, or a block argument (then `op` is None and `block` is set)."""

    __slots__ = ("block", "handle", "id", "index", "memref", "op", "used_by")

    def __init__(self, handle: Handle, id: int, memref: MemRef | None) -> None:
        self.handle = handle
        self.id = id
        self.memref = memref
        self.op: Op | None = None
        self.block: Block | None = None
        self.index = 0
        self.used_by: list[Op] = []
        """Every op that ever used the value. Edits only append; `users` filters."""

    @property
    def users(self) -> list["Op"]:
        return [op for op in dict.fromkeys(self.used_by) if not op.erased and self in op.operands]

    @property
    def is_used(self) -> bool:
        used_by = self.used_by
        while used_by and (used_by[-1].erased or self not in used_by[-1].operands):
            used_by.pop()
        return bool(used_by)

    @property
    def type(self) -> MemRef:
        """The type of a value known to be a memref."""
        assert self.memref is not None
        return self.memref

    @property
    def home(self) -> "Block":
        """The block that defines the value."""
        block = self.op.block if self.op else self.block
        assert block is not None
        return block

    @property
    def position(self) -> int:
        """The value is available to ops of its block that start after this."""
        return self.op.end if self.op else self.home.start - 1


class Op:
    """An operation. Numbered in program order, it spans `start` to `end` with its nested ops."""

    __slots__ = (
        "block",
        "end",
        "erased",
        "handle",
        "kind",
        "name",
        "next",
        "operands",
        "previous",
        "regions",
        "results",
        "semantics",
        "start",
        "structured",
        "successors",
    )
    block: "Block"

    def __init__(
        self, handle: Handle, name: str, semantics: Semantics, operands: list[Value]
    ) -> None:
        self.handle = handle
        self.name = name
        self.semantics = semantics
        self.kind = semantics.kind
        self.operands = operands
        self.results: Sequence[Value] = ()
        self.regions: Sequence[list[Block]] = ()
        """Left empty for named linalg ops, whose bodies follow from their names."""
        self.successors: Sequence[Block] = ()
        self.previous: Op | None = None
        self.next: Op | None = None
        self.start = self.end = 0
        self.erased = False
        self.structured: Any = None
        """A cache that belongs to `analysis.structured`."""

    @property
    def result(self) -> Value:
        return self.results[0]

    @property
    def is_alloc(self) -> bool:
        """Whether it is the allocation op of `HOST_ALLOCATOR`."""
        return self.semantics.allocator is HOST_ALLOCATOR and self.kind is Kind.HEAP

    @property
    def is_dealloc(self) -> bool:
        return self.semantics.allocator is HOST_ALLOCATOR and self.kind is Kind.ACCESS

    @property
    def body(self) -> "Block":
        return self.regions[0][0]

    def has(self, attribute: str) -> bool:
        return attribute in self.handle.attributes

    def attribute(self, name: str) -> Handle:
        """The named attribute, or None."""
        attributes = self.handle.attributes
        return attributes[name] if name in attributes else None  # noqa: SIM401

    @property
    def attributes(self) -> dict[str, Handle]:
        """A copy of all its attributes."""
        attributes = self.handle.attributes
        return {(named := attributes[i]).name: named.attr for i in range(len(attributes))}

    def contains(self, other: "Op") -> bool:
        return self.start <= other.start <= self.end

    def walk(self) -> Iterator["Op"]:
        """This op and those nested in it, in program order."""
        pending = [self]
        while pending:
            op = pending.pop()
            yield op
            for region in reversed(op.regions):
                for block in reversed(region):
                    pending += reversed(block.ops)


class Block:
    """A block: a linked list of ops, so that edits take constant time."""

    __slots__ = (
        "_ops",
        "arguments",
        "concurrent",
        "end",
        "first",
        "handle",
        "last",
        "opaque",
        "parent",
        "start",
    )

    def __init__(self, handle: Handle, parent: Op) -> None:
        self.handle = handle
        self.parent = parent
        self.arguments: list[Value] = []
        self.first: Op | None = None
        self.last: Op | None = None
        self._ops: list[Op] | None = None
        self.start = self.end = 0
        self.concurrent: Block | None = None
        """The innermost block, this one included, that may run on several threads at once."""
        self.opaque: Op | None = None
        """The innermost op around this block whose meaning is unknown."""

    @property
    def ops(self) -> list[Op]:
        """The ops as they are now. Later edits leave the returned list alone."""
        if self._ops is None:
            self._ops = []
            op = self.first
            while op is not None:
                self._ops.append(op)
                op = op.next
        return self._ops

    @property
    def terminator(self) -> Op:
        assert self.last is not None
        return self.last

    def contains(self, op: Op) -> bool:
        return self.start <= op.start <= self.end

    def fill(self, ops: list[Op]) -> None:
        """Give an empty block its ops."""
        self._ops, previous = ops, None
        for op in ops:
            op.block, op.previous = self, previous
            if previous:
                previous.next = op
            previous = op
        self.first, self.last = ops[0] if ops else None, previous

    def link(self, op: Op, before: Op | None) -> None:
        previous = before.previous if before else self.last
        op.block, op.previous, op.next = self, previous, before
        self._join(previous, op)
        self._join(op, before)

    def unlink(self, op: Op) -> None:
        self._join(op.previous, op.next)

    def _join(self, left: Op | None, right: Op | None) -> None:
        self._ops = None
        if left is None:
            self.first = right
        else:
            left.next = right
        if right is None:
            self.last = left
        else:
            right.previous = left


_CONCURRENT = (Kind.PARALLEL, Kind.TASK, Kind.STRUCTURED)


@dataclass(eq=False)
class Function:
    """A `func.func` or `gpu.func`. `scope` holds the symbols that its body can name."""

    op: Op
    name: str
    scope: dict[str, Op]
    ops: list[Op] = field(default_factory=list)
    """Every op of the body, indexed by position, as of the last `renumber`."""
    blocks: list[Block] = field(default_factory=list)

    @property
    def entry(self) -> Block:
        return self.op.body

    @property
    def arguments(self) -> list[Value]:
        return self.entry.arguments

    @property
    def is_public(self) -> bool:
        visibility = self.op.attribute("sym_visibility")
        return visibility is None or visibility.value != "private"

    def argument_has(self, index: int, *names: str) -> bool:
        """Whether the argument has any of these attributes."""
        attributes = self.op.attribute("arg_attrs")
        if attributes is None or index >= len(attributes):
            return False
        return any(name in attributes[index] for name in names)

    def renumber(self) -> None:
        self.ops, self.blocks = [], []
        for block in self.op.regions[0]:
            self._number(block)

    def _number(self, block: Block) -> None:
        ops = self.ops
        self.blocks.append(block)
        block.start = len(ops)
        for op in block.ops:
            op.start = op.end = len(ops)
            ops.append(op)
            if op.regions:
                for region in op.regions:
                    for inner in region:
                        inner.concurrent = inner if op.kind in _CONCURRENT else block.concurrent
                        inner.opaque = block.opaque if op.semantics.knows_regions else op
                        self._number(inner)
                op.end = len(ops) - 1
        block.end = len(ops) - 1
