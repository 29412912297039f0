"""From a source to a verified module."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any

from mlir_memopt.bindings import Handle
from mlir_memopt.cli import command
from mlir_memopt.cli.limits import check_nesting
from mlir_memopt.cli.messages import print_diagnostic
from mlir_memopt.cli.source import STDIN_NAME, Source
from mlir_memopt.converters import convert, has_torch_mlir
from mlir_memopt.diagnostics import Diagnostic, Frame, Location, MemoptError
from mlir_memopt.model.capture import Emit, capture_diagnostics
from mlir_memopt.model.data_layout import set_index_bitwidth
from mlir_memopt.model.front_ends import why_not_taken
from mlir_memopt.model.locations import read_location, relocate
from mlir_memopt.model.max_shapes import set_max_shapes

_UNKNOWN_DIALECT = re.compile(
    r"Dialect `.*' not found|unregistered dialect|dialect '.*' is unknown"
)
_DIALECT_IN_MESSAGE = re.compile(r"""(?:ialect [`'](?=\w+')|[!#]"?)(\w+)""")
_GENERIC_OP = re.compile(r'"(\w+)\.[\w.]+"\(')
_UNKNOWN_SYNTAX = re.compile(r"^(custom op|expected|unknown|unregistered operation|invalid prop)")
_GENERIC_FORM = "have its producer print the generic form as text (--mlir-print-op-generic)"


def parse_module(
    source: Source,
    *,
    allow_unregistered: bool = False,
    index_bitwidth: int | None = None,
    max_shapes: Iterable[tuple[int, Sequence[int]]] = (),
    load_all_dialects: bool = True,
    emit: Emit = print_diagnostic,
) -> Handle:
    """Parse and verify `source` in a context of its own."""
    if not source.is_bytecode:
        with source.mapped() as text:
            check_nesting(source.name, text)

    context = load_ir().Context(load_on_create_dialects=None if load_all_dialects else [])
    context.allow_unregistered_dialects = allow_unregistered
    context.enable_multithreading(False)  # MLIR's own threads have small stacks.

    # The parser names locations after the path that it reads, and standard input as we do.
    if source.name == STDIN_NAME:
        os.dup2(source.file.fileno(), 0)
        path, parsed_as = "-", STDIN_NAME
    else:
        path = parsed_as = source.path

    def rename(diagnostic: Diagnostic) -> Diagnostic:
        return _renamed(diagnostic, parsed_as, source)

    try:
        with capture_diagnostics(context, lambda diagnostic: emit(rename(diagnostic))):
            module = load_ir().Module.parseFile(path, context)
    except MemoptError as failure:
        error = rename(failure.diagnostic)
        dialect = _missing_dialect(error, source)
        if dialect == "tm_tensor" and has_torch_mlir():
            module, parsed_as = _parse_with_torch_mlir(source, context, emit)
        elif message := why_not_taken(dialect):
            raise MemoptError(message, error.location) from None
        else:
            notes = error.notes + _advice(error, source)
            raise MemoptError(error.message, error.location, notes) from None
    if parsed_as != source.name:
        relocate(module, parsed_as, source.name)
    if source.start:
        _place_implicit_module(module, Frame(source.name, *source.start))
    if index_bitwidth:
        set_index_bitwidth(module, index_bitwidth)
    if max_shapes:
        set_max_shapes(module, dict(max_shapes))
    return module


@cache
def load_ir() -> Any:
    """`mlir.ir`, with its import of NumPy put off until first use: that is a third of start-up."""
    if "numpy" in sys.modules:
        return import_module("mlir.ir")
    deferred = sys.modules["numpy"] = ModuleType("numpy")
    vars(deferred)["__getattr__"] = lambda name: getattr(import_module("numpy"), name)
    try:
        return import_module("mlir.ir")
    finally:
        del sys.modules["numpy"]


def do_without_dialect_classes() -> None:
    """Keep new ops from importing their Python classes, which takes 0.1 s for linalg alone."""
    import_module("mlir._mlir_libs._mlir").globals.dialect_search_modules = []


def _missing_dialect(error: Diagnostic, source: Source) -> str:
    """The name of the dialect that a parser's error is about, or an empty one."""
    if not _UNKNOWN_DIALECT.search(error.message):
        return ""
    named = _DIALECT_IN_MESSAGE.search(error.message)
    if not named and error.location and error.location.frames and not source.is_bytecode:
        source.file.seek(0)
        line = next(islice(source.file, max(error.location.frames[0].line - 1, 0), None), b"")
        named = _GENERIC_OP.search(line.decode(errors="replace"))
    return named[1] if named else ""


def _parse_with_torch_mlir(source: Source, context: Handle, emit: Emit) -> tuple[Handle, str]:
    """The module with its `tm_tensor` ops as loops, and the name of the file in its locations."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="memopt-") as scratch:
        command.remove_at_exit(Path(scratch))
        given, lowered = Path(scratch, "input.mlir"), Path(scratch, "lowered.mlir")
        with source.mapped() as data:
            given.write_bytes(data)
        try:
            convert(str(given), lowered, {}, {}, emit)
        except MemoptError as failure:
            error = failure.diagnostic
            message = error.message.replace(str(given), source.name)
            raise MemoptError(message, None, error.notes) from None
        with capture_diagnostics(context, emit):
            return load_ir().Module.parseFile(str(lowered), context), str(given)


def _advice(error: Diagnostic, source: Source) -> tuple[Diagnostic, ...]:
    if _UNKNOWN_DIALECT.search(error.message):
        advice = f"{_GENERIC_FORM}, and pass --allow-unregistered-dialect"
    elif source.is_bytecode:
        advice = f"the bytecode is damaged, or else from a newer MLIR: {_GENERIC_FORM}"
    elif error.message == "unexpected character" and str(error.location).endswith(":1:1"):
        advice = "this is not UTF-8 text or bytecode: convert it if UTF-16, unpack it if compressed"
    elif _UNKNOWN_SYNTAX.search(error.message):
        advice = f"if this is the syntax of a newer MLIR, {_GENERIC_FORM}"
    else:
        return ()
    return (Diagnostic("note", advice),)


def _renamed(diagnostic: Diagnostic, parsed_as: str, source: Source) -> Diagnostic:
    location = diagnostic.location
    if location:
        frames = tuple(
            replace(frame, file=source.name) if frame.file == parsed_as else frame
            for frame in location.frames
        )
        location = Location(location.text.replace(parsed_as, source.name), frames)
    notes = tuple(_renamed(note, parsed_as, source) for note in diagnostic.notes)
    return replace(diagnostic, location=location, notes=notes)


def _place_implicit_module(module: Handle, start: Frame) -> None:
    """The parser gives it line 0. mlir-opt gives it the place where its part of the file begins."""
    if read_location(module.operation.location).frames == (Frame(start.file, 0, 0),):
        module.operation.location = load_ir().Location.file(
            start.file, start.line, start.column, context=module.context
        )
