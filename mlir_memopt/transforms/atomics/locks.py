"""Emits tables of spin locks, and takes them around critical sections.

scf.while { memref.atomic_rmw assign %one, %locks[%i] was 1 }    // Take the lock of element %i.
... the critical section ...
memref.atomic_rmw assign %zero, %locks[%i]                       // Release it.
"""

from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer, Origin
from mlir_memopt.bindings import DYNAMIC, Handle
from mlir_memopt.model.records import Value
from mlir_memopt.model.sizes import Size, Symbol, constant_part, total, variable
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.control_flow import add_block, compare, region_op, when
from mlir_memopt.rewriting.editor import Editor
from mlir_memopt.transforms.atomics.lock_free import Atomics, indices_of
from mlir_memopt.transforms.atomics.lock_tables import LockTable, distinct
from mlir_memopt.transforms.atomics.races import Touch
from mlir_memopt.transforms.atomics.sections import CriticalSection

_GLOBAL_NAME = "memopt_locks"


class _Lock(NamedTuple):
    table: Value
    number: Value
    is_new: Value | None
    """Whether it differs from the lock before it, where that is not certain."""


class Locker:
    def __init__(self, atomics: Atomics, most: int | None) -> None:
        self._atomics = atomics
        self._most = most
        self._allocated: dict[LockTable | Buffer, tuple[Value, Size]] = {}
        self._globals: dict[LockTable, str] = {}

    def guard(
        self, editor: Editor, section: CriticalSection, tables: dict[LockTable, list[Touch]]
    ) -> None:
        """Take the locks before the section, and release them after it.

        Tables are locked in the order given, and each by rising index. If one thread locked
        element 0 and then 1, and another 1 and then 0, each could wait for the other for ever.
        """
        indexed = (t for table in tables if not table.why_single for t in tables[table])
        for op in section.setup(value for touch in indexed for value in touch.address):
            editor.move(op, before=section.first)
        assert section.last.next is not None
        before = Builder(editor, section.first, section.region.op)
        after = Builder(editor, section.last.next, section.region.op)
        locks = [lock for entry in tables.items() for lock in self._locks(before, section, *entry)]
        free, taken = _word(before, 0), _word(before, 1)
        for table, index, is_new in locks:
            builder = when(before, is_new) if is_new else before
            spin = region_op(builder, "scf.while", [], [], regions=2)
            attempt = add_block(editor, spin, [], "scf.condition", [taken])
            add_block(editor, spin, [], "scf.yield")
            old = self._atomics.rmw(attempt, "assign", taken, [table, index])
            editor.set_operand(attempt.before, 0, compare(attempt, "eq", old, taken))
        for table, index, is_new in reversed(locks):
            # A plain store would not publish the section's writes to the next holder.
            self._atomics.rmw(
                when(after, is_new) if is_new else after, "assign", free, [table, index]
            )

    def _locks(
        self, builder: Builder, section: CriticalSection, table: LockTable, touches: list[Touch]
    ) -> list[_Lock]:
        locks, count = (
            self._allocation(builder, table) if table.loop else self._global(builder, table)
        )
        if count == 1:
            return [_Lock(locks, builder.index(0), None)]
        indices = []
        for touch in distinct(section, touches):
            if table.root is None:
                indices += [_remainder(builder, n, count) for n in _granules(builder, touch, table)]
            elif _is_in_range(section, touch, table.root) and self._is_complete(table):
                indices.append(_element(builder, section, touch))
            else:
                indices.append(_remainder(builder, _element(builder, section, touch), count))
        if all(isinstance(index - indices[0], int) for index in indices):
            in_order = sorted(set(indices), key=constant_part)
            return [_Lock(locks, builder.index(index), None) for index in in_order]
        values = _sorted(builder, [builder.index(index) for index in indices])
        return [
            _Lock(locks, value, compare(builder, "ne", value, values[rank - 1]) if rank else None)
            for rank, value in enumerate(values)
        ]

    def _is_complete(self, table: LockTable) -> bool:
        return self._most is None or (isinstance(table.count, int) and table.count <= self._most)

    def _allocation(self, user: Builder, table: LockTable) -> tuple[Value, Size]:
        """Locks and their count. They live as long as a plainly freed buffer, or else the loop."""
        loop, root = table.loop, table.root
        assert loop is not None
        is_beside = root is not None and root.pinned is None and bool(root.frees)
        key = root if root and is_beside else table
        if key not in self._allocated:
            first, last = (root.op.next, root.frees[0]) if root and is_beside else (loop, loop.next)
            assert first is not None and last is not None
            builder = Builder(user.editor, first, root.op if root and is_beside else loop)
            count = self._count(builder, table)
            locks = builder.op(
                "memref.alloc",
                dynamic := builder.dynamic([count]),
                _table_type(builder, count),
                operandSegmentSizes=builder.segments(len(dynamic), 0),
            ).result
            builder.fill(_word(builder, 0), locks)
            Builder(user.editor, last, builder.origin).dealloc(locks)
            self._allocated[key] = locks, count
        return self._allocated[key]

    def _count(self, builder: Builder, table: LockTable) -> Size:
        """At least 1, since indices are taken modulo it."""
        if isinstance(table.count, int):
            return max(1, min(table.count, self._most or table.count))
        count = builder.arithmetic("maxui", builder.index(table.count), builder.index(1))
        if self._most:
            count = builder.arithmetic("minui", count, builder.index(self._most))
        return _size(count)

    def _global(self, user: Builder, table: LockTable) -> tuple[Value, Size]:
        ir, function = user.ir, user.editor.function.op.handle
        count = self._count(user, table)
        type = _table_type(user, count)
        if table not in self._globals:
            tensor = ir.RankedTensorType.get(type.shape, type.element_type)
            zero = ir.IntegerAttr.get(type.element_type, 0)
            attributes = {
                "sym_name": ir.StringAttr.get(_GLOBAL_NAME),
                "sym_visibility": ir.StringAttr.get("private"),
                "type": ir.TypeAttr.get(type),
                "initial_value": ir.DenseElementsAttr.get_splat(tensor, zero),
            }
            symbols, end = ir.SymbolTable(function.parent), ir.InsertionPoint(function.block)
            declaration = ir.Operation.create("memref.global", attributes=attributes, ip=end)
            self._globals[table] = symbols.insert(declaration).value  # Renamed if need be.
        name = ir.FlatSymbolRefAttr.get(self._globals[table])
        return user.op("memref.get_global", [], type, name=name).result, count


def _is_in_range(section: CriticalSection, touch: Touch, root: Buffer) -> bool:
    """Whether the element's number is certain to be an index into the table of locks.

    An access that is skipped may have any index, and a view may reach past an argument's shape.
    """
    is_whole = touch.memref is root.value or root.origin is not Origin.ARGUMENT
    return section.always_runs(touch.op) and is_whole


def _element(builder: Builder, section: CriticalSection, touch: Touch) -> Size:
    if (offset := section.offset(touch)) is not None:
        return offset
    layout, indices = section.region.memory.layout(touch.memref), indices_of(builder, touch)
    return layout.offset + total(_size(i) * s for i, s in zip(indices, layout.strides, strict=True))


def _granules(builder: Builder, touch: Touch, table: LockTable) -> list[Size]:
    """The granules of the address space that hold the element's first and last byte."""
    memref, index = touch.memref.type, builder.ir.IndexType.get()
    rank = len(memref.shape or ())
    fields = [builder.memref_type(memref, []), *[index] * (1 + 2 * rank)]
    base, offset, *rest = builder.op(
        "memref.extract_strided_metadata", [touch.memref], *fields
    ).results
    pointer = builder.op("memref.extract_aligned_pointer_as_index", [base], index).result
    steps = zip(indices_of(builder, touch), rest[rank:], strict=True)
    element = _size(offset) + total(_size(i) * _size(stride) for i, stride in steps)
    width = memref.element.bytes or 1
    first = _size(pointer) + element * width
    is_aligned = memref.element.alignment == width and table.granule % width == 0
    return [
        _size(builder.arithmetic("divui", builder.index(address), builder.index(table.granule)))
        for address in ([first] if is_aligned else [first, first + width - 1])
    ]


def _remainder(builder: Builder, index: Size, count: Size) -> Size:
    if isinstance(index, int) and isinstance(count, int):
        return index % count
    return _size(builder.arithmetic("remui", builder.index(index), builder.index(count)))


def _sorted(builder: Builder, values: list[Value]) -> list[Value]:
    """An insertion sort without branches."""
    for last in range(1, len(values)):
        for high in range(last, 0, -1):
            pair = values[high - 1], values[high]
            values[high - 1], values[high] = (
                builder.arithmetic(n, *pair) for n in ("minui", "maxui")
            )
    return values


def _size(value: Value) -> Size:
    return variable(Symbol(value.id))


def _word(builder: Builder, number: int) -> Value:
    type = builder.ir.IntegerType.get_signless(32)
    return builder.op(
        "arith.constant", [], type, value=builder.ir.IntegerAttr.get(type, number)
    ).result


def _table_type(builder: Builder, count: Size) -> Handle:
    length = count if isinstance(count, int) else DYNAMIC
    return builder.ir.MemRefType.get([length], builder.ir.IntegerType.get_signless(32))
