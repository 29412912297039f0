"""Creates, moves and erases ops in the live IR and in its snapshot at once."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from mlir_memopt.bindings import Handle
from mlir_memopt.model.records import Block, Function, Op, Value
from mlir_memopt.model.semantics import Kind
from mlir_memopt.model.snapshot import Snapshot


class Editor:
    """Edits one function. A new op takes the position of the op that it is put before."""

    def __init__(self, snapshot: Snapshot, function: Function) -> None:
        self.snapshot = snapshot
        self.function = function
        self.ir: Any = snapshot.ir
        self.edits = 0
        self.constants: dict[int, Value] = {}
        """The index constants that builders made."""
        self._abandoned: list[Value] = []

    def create(
        self,
        name: str,
        operands: Sequence[Value] = (),
        result_types: Sequence[Handle] = (),
        attributes: Mapping[str, Handle] | None = None,
        *,
        before: Op,
        origin: Op,
        regions: int = 0,
    ) -> Op:
        """A new op with the location of `origin`."""
        handle = self.ir.Operation.create(
            name,
            list(result_types),
            [operand.handle for operand in operands],
            attributes and dict(attributes),
            regions=regions,
            loc=origin.handle.location,
            ip=self.ir.InsertionPoint(before.handle),
        )
        return self._link(self.snapshot.record(handle.operation, name, list(operands)), before)

    def create_with_body(
        self,
        name: str,
        operands: Sequence[Value],
        attributes: Mapping[str, Handle],
        argument_types: Sequence[Handle],
        terminator: tuple[str, Callable[[Sequence[Handle]], Sequence[Handle]]],
        *,
        before: Op,
        origin: Op,
    ) -> Op:
        """A new op without results, whose body is a terminator: its name, and what it takes."""
        ir, location = self.ir, origin.handle.location
        handle = ir.Operation.create(
            name,
            [],
            [operand.handle for operand in operands],
            dict(attributes),
            regions=1,
            loc=location,
            ip=ir.InsertionPoint(before.handle),
        ).operation
        block = ir.Block.create_at_start(
            handle.regions[0], list(argument_types), [location] * len(argument_types)
        )
        yielded = list(terminator[1](list(block.arguments)))
        ir.Operation.create(terminator[0], [], yielded, loc=location, ip=ir.InsertionPoint(block))
        return self._link(self.snapshot.read(handle), before)

    def clone(self, op: Op, *, before: Op) -> Op:
        handle = op.handle.clone(self.ir.InsertionPoint(before.handle)).operation
        return self._link(self.snapshot.read(handle), before)

    def move(self, op: Op, *, before: Op) -> None:
        if op is not before and op.next is not before:
            op.handle.move_before(before.handle)
            op.block.unlink(op)
            before.block.link(op, before)
            self.edits += 1

    def erase(self, op: Op) -> None:
        """Erase an op whose results are not used."""
        assert not any(result.is_used for result in op.results), op.name
        for erased in op.walk() if op.regions else (op,):
            erased.erased = True
            self._abandoned += erased.operands
        op.block.unlink(op)
        op.handle.erase()
        self.edits += 1

    def set_operand(self, op: Op, index: int, value: Value) -> None:
        if op.operands[index] is not value:
            self._abandoned.append(op.operands[index])
            op.operands[index] = value
            op.handle.operands[index] = value.handle
            value.used_by.append(op)
            self.edits += 1

    def set_attributes(self, op: Op, attributes: Mapping[str, Handle]) -> None:
        for name, attribute in attributes.items():
            op.handle.attributes[name] = attribute
        self.edits += 1

    def replace_uses(self, old: Value, new: Value) -> None:
        old.handle.replace_all_uses_with(new.handle)
        for user in old.used_by:
            if not user.erased and old in user.operands:
                user.operands[:] = [new if value is old else value for value in user.operands]
                new.used_by.append(user)
        old.used_by = []
        self._abandoned.append(old)
        self.edits += 1

    def add_argument(self, block: Block, type: Handle) -> Value:
        handle = block.handle.add_argument(type, block.parent.handle.location)
        self.edits += 1
        return self.snapshot.record_argument(block, handle)

    def erase_arguments(self, block: Block, unused: Collection[Value]) -> None:
        for argument in reversed(block.arguments):
            if argument in unused:
                assert not argument.is_used
                block.handle.erase_argument(argument.index)
        block.arguments = [argument for argument in block.arguments if argument not in unused]
        for index, argument in enumerate(block.arguments):
            argument.index = index
        self.edits += 1

    def move_regions(self, source: Op, target: Op) -> None:
        """Give the blocks of `source` to `target`, whose regions are empty."""
        for index, region in enumerate(source.regions):
            for block in region:
                block.handle.append_to(target.handle.regions[index])
                block.handle = target.handle.regions[index].blocks[-1]
                block.parent = target
        source.regions, target.regions = (), source.regions
        self.edits += 1

    def sweep(self) -> None:
        """Erase the views and allocations that lost their last use to an edit."""
        allocations: dict[Op, None] = {}
        while self._abandoned:
            op = self._abandoned.pop().op
            if op is None or op.erased:
                continue
            if op.is_alloc:
                allocations[op] = None
            elif (op.kind in _ERASABLE or op.name in _ERASABLE_ACCESSES) and not op.result.is_used:
                self.erase(op)
        for op in allocations:
            users = op.result.users
            if all(user.is_dealloc for user in users):
                for dead in (*users, op):
                    self.erase(dead)

    def erase_unused(self, candidates: Iterable[Op | None]) -> None:
        """`sweep`, and erase the unused candidates that only compute, then what only they used."""
        self.sweep()
        pending = list(candidates)
        while pending:
            op = pending.pop()
            if op is None or op.erased or any(result.is_used for result in op.results):
                continue
            if op.kind in (Kind.PURE, Kind.VIEW, Kind.STACK) or op.name == "memref.dim":
                pending += [operand.op for operand in op.operands]
                self.erase(op)
        self.constants = {n: v for n, v in self.constants.items() if v.op and not v.op.erased}

    def _link(self, op: Op, before: Op) -> Op:
        before.block.link(op, before)
        for added in op.walk() if op.regions else (op,):
            added.start = added.end = before.start
        self.edits += 1
        return op


_ERASABLE = (Kind.VIEW, Kind.GLOBAL)
_ERASABLE_ACCESSES = ("memref.reshape", "memref.dim")
