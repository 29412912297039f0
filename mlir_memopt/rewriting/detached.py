"""Takes a loop out of its function for a while, so that it can be put back as it was."""

from collections.abc import Mapping

from mlir_memopt.model.records import Op, Value
from mlir_memopt.rewriting.editor import Editor


class DetachedLoop:
    """Meanwhile it uses none of the function's values, so they may be replaced and erased."""

    def __init__(self, editor: Editor, loop: Op) -> None:
        """Positions must be up to date within `loop`, and its results unused."""
        self.loop = loop
        self._editor = editor
        self._ops = list(loop.walk())
        self._uses = [
            (op, index, value)
            for op in self._ops
            for index, value in enumerate(op.operands)
            if not loop.start < value.home.start <= loop.end
        ]
        self.captured = list(dict.fromkeys(value for _, _, value in self._uses))
        """The values from outside that it used."""
        self._release()
        for op in self._ops:
            op.erased = True
        loop.block.unlink(loop)
        loop.handle.detach_from_parent()
        editor.edits += 1

    def put_back(self, values: Mapping[Value, Value], before: Op) -> None:
        """`values` says what stands for each captured value now."""
        for op, index, value in self._uses:
            new = op.operands[index] = values[value]
            op.handle.operands[index] = new.handle
            new.used_by.append(op)
        for op in self._ops:
            op.erased = False
            op.start = op.end = before.start
        self._editor.ir.InsertionPoint(before.handle).insert(self.loop.handle)
        before.block.link(self.loop, before)
        self._editor.edits += 1

    def put_copy(self, values: Mapping[Value, Value], before: Op) -> Op:
        for op, index, value in self._uses:
            op.handle.operands[index] = values[value].handle
        copy = self._editor.clone(self.loop, before=before)
        self._release()
        return copy

    def _release(self) -> None:
        """An operand cannot be empty, but nothing verifies the loop while it is detached."""
        own = self.loop.body.arguments[0].handle
        for op, index, _ in self._uses:
            op.handle.operands[index] = own
