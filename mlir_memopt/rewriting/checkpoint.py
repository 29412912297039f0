"""Takes back all edits of a function."""

from mlir_memopt.rewriting.editor import Editor


class Checkpoint:
    """A copy of a function of one block, as it is now."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._copy = editor.function.op.handle.clone(False)

    def roll_back(self) -> None:
        """Give the function the ops of the copy. All records of its ops and buffers go stale."""
        editor, entry = self._editor, self._editor.function.entry
        for op in reversed(entry.ops):
            editor.erase(op)
        editor.constants.clear()
        saved = self._copy.regions[0].blocks[0]
        for old, argument in zip(saved.arguments, entry.arguments, strict=True):
            old.replace_all_uses_with(argument.handle)
        for handle in [each.operation for each in saved.operations]:
            entry.handle.append(handle)
            entry.link(editor.snapshot.read(handle), None)
