"""What users can rely on is listed in data/public_api.txt. Lines may be added, never removed."""

import dataclasses
import inspect
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import get_args, get_type_hints

import mlir_memopt
import mlir_memopt.lit
from mlir_memopt.pipeline import registry
from mlir_memopt.pipeline.options import options_of

ROOT = Path(__file__).parents[2]
PINNED = set((Path(__file__).parent / "data" / "public_api.txt").read_text().splitlines())
# The records of a report have further fields, which are not promised.
PARTLY_PUBLIC = tuple(
    f"python {name}."
    for name in ("FunctionReport", "BufferReport", "LocationReport", "SpaceReport", "Blocker")
)


def parameters(name, function):
    """A line for each, so that a function can gain one. Only positional ones have a number."""
    yield f"python {name}"
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if each.kind is each.KEYWORD_ONLY else position
        default = "" if each.default is each.empty else f"={each.default!r}"
        yield f"python {name}({place}: {each.name}{default})"


def records_in(annotation):
    if dataclasses.is_dataclass(annotation):
        yield annotation
    for argument in get_args(annotation):
        yield from records_in(argument)


def members(public_class, seen):
    """The attributes of a class, and of the records that its fields lead to."""
    seen.add(public_class)
    name, hints = public_class.__name__, get_type_hints(public_class)
    for member in {*hints, *vars(public_class)} - {"apply"}:
        if member.startswith("_"):
            continue
        if inspect.isfunction(method := getattr(public_class, member, None)):
            yield from parameters(f"{name}.{member}", method)
        yield f"python {name}.{member}"
        for record in set(records_in(hints.get(member))) - seen:
            yield from members(record, seen)


def current_api():
    for name in mlir_memopt.__all__:
        public = getattr(mlir_memopt, name)
        yield f"python {name}"
        yield from members(public, set()) if inspect.isclass(public) else parameters(name, public)
    yield from parameters("MemoptError", mlir_memopt.MemoptError)
    yield from parameters("lit.configure", mlir_memopt.lit.configure)
    yield f"entry-points {registry.ENTRY_POINT_GROUP}"
    for name, target in registry.BUILT_IN.items():
        yield f"pass {name}"
        for option in options_of(registry.load_pass(name, target)):
            yield f"pass {name} {option.name}"
            yield from (f"pass {name} {option.name}={choice}" for choice in option.choices)
    for command in ("opt", "report", "check", "compile"):
        parser = import_module(f"mlir_memopt.cli.{command}_arguments").make_parser()
        yield from (f"command memopt-{command} {flag}" for flag in parser.flags)


def test_nothing_was_taken_away():
    assert sorted(PINNED - set(current_api())) == []


def test_additions_are_deliberate():
    new = sorted(set(current_api()) - PINNED)
    added = "\n".join(line for line in new if not line.startswith(PARTLY_PUBLIC))
    assert not added, f"to promise these for good, add them to data/public_api.txt:\n{added}"


def test_the_reference_has_exactly_the_public_names():
    headings = re.findall(r"^### (.*)", (ROOT / "docs" / "api.md").read_text(), re.MULTILINE)
    assert sorted(re.findall(r"`(\w+)`", " ".join(headings))) == sorted(mlir_memopt.__all__)


def test_the_library_does_not_import_mlir():
    code = "import sys; from mlir_memopt import *; print('mlir' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
