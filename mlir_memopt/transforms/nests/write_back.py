"""Leaves a function in the dialects that the program came in."""

from collections.abc import Sequence
from typing import TypeAlias

from mlir_memopt.analysis.scalars import Scalars
from mlir_memopt.model.records import Op
from mlir_memopt.model.semantics import Kind
from mlir_memopt.model.snapshot import FUNCTIONS
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.rewriting.views import build_view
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
    if has_affine_loops:
        _compose_subviews(rewriter)
    if was_placed:
        rewriter.finish_as_placed()


def _compose_subviews(rewriter: Rewriter) -> None:
    """Upstream's `expand-strided-metadata` fails on a subview of one at an affine loop's index."""
    if not rewriter.editor.edits or not any(map(_is_of_a_moving_view, rewriter.function.op.walk())):
        return
    memory = rewriter.refresh()
    for op in reversed([op for op in memory.function.ops if _is_of_a_moving_view(op)]):
        base, type = memory.base(op.result), op.result.type
        whole, layout = map(memory.layouts.of, (base, op.result))
        is_alike = (base.type.element, base.type.space) == (type.element, type.space)
        if whole and layout and is_alike and op.result.is_used:
            view = build_view(rewriter.builder(op), base, whole, layout, type)
            rewriter.editor.replace_uses(op.result, view)


def _is_of_a_moving_view(op: Op) -> bool:
    source = op.operands[0].op if op.name == "memref.subview" else None
    if source is None or source.kind is not Kind.VIEW or source.result.type.offset is not None:
        return False
    around = source.block.parent
    while not around.name.startswith("affine.") and around.name not in FUNCTIONS:
        around = around.block.parent
    return around.name not in FUNCTIONS
