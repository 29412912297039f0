"""Leaves a function in the dialects that the program came in."""

from collections.abc import Sequence
from typing import TypeAlias

from mlir_memopt.analysis.scalars import Scalars
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.transforms.nests.affine_control import make_affine
from mlir_memopt.transforms.nests.attributes import Attributes
from mlir_memopt.transforms.nests.nest_writer import NestWriter, Style
from mlir_memopt.transforms.nests.outer_loops import StandIn

WRITER = "memopt.writer"
"""On a generic that was raised, and on its clones: its number among the `writers`."""
_WRITABLE = ("linalg.generic", "linalg.fill", "linalg.copy")

Writer: TypeAlias = Style | StandIn


def write_back(rewriter: Rewriter, writers: Sequence[Writer]) -> None:
    """What was raised becomes loops. So do new fills and copies, in a program without linalg."""
    editor, names = rewriter.editor, rewriter.program.snapshot.input_names
    dialects = {name.partition(".")[0] for name in names}
    has_affine_loops = "affine.for" in names or "affine.parallel" in names
    was_placed = rewriter.is_placed
    attributes, ops = Attributes(editor.ir), [op for op in rewriter.function.ops if not op.erased]
    if has_affine_loops and "scf" not in dialects:
        editor.erase_unused(make_affine(editor, attributes, ops))
    scalars = Scalars(editor.snapshot)
    nest_writer = NestWriter(editor, scalars, attributes)
    for op in (op for op in ops if op.name in _WRITABLE):
        number = op.attribute(WRITER)
        if number is None and "linalg" in dialects:
            continue
        structured = rewriter.program.structured_ops.of(op)
        assert structured is not None
        writer = Style(has_affine_loops) if number is None else writers[number.value]
        if isinstance(writer, StandIn):
            writer.write(structured, scalars)
        else:
            nest_writer.write(structured, writer)
    if was_placed:
        rewriter.finish_as_placed()
