"""Finds and runs LLVM's programs, which the wheels on PyPI keep off the PATH."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from mlir_memopt.diagnostics import Diagnostic, MemoptError

if TYPE_CHECKING:
    from subprocess import CompletedProcess


def tool_directories() -> list[Path]:
    """The `bin` directories of the `mlir` and `llvm` packages, found without importing them."""
    specs = (find_spec(package) for package in ("mlir", "llvm"))
    roots = [root for spec in specs if spec for root in spec.submodule_search_locations or ()]
    return [directory for root in roots if (directory := Path(root, "bin")).is_dir()]


def find_tool(name: str) -> str | None:
    """A program that came with the bindings, or else the one on the PATH."""
    directories = [*map(str, tool_directories()), *os.get_exec_path()]
    return shutil.which(name, path=os.pathsep.join(directories))


def run_tool(
    name: str, *arguments: str, input: str = "", directory: Path | None = None, check: bool = True
) -> "CompletedProcess[str]":
    """Run one of LLVM's programs. With `check`, its failure raises `MemoptError`."""
    from subprocess import run  # Slow to import, and most commands do without.

    program = find_tool(name)
    if program is None:
        raise MemoptError(f"cannot find '{name}', which pip installs with this package")
    result = run(
        [program, *arguments],
        input=input,
        cwd=directory,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if check and result.returncode:
        said = result.stderr.partition("PLEASE submit")[0].strip()
        notes = (Diagnostic("note", said),) if said else ()
        raise MemoptError(f"{name} failed with status {result.returncode}", None, notes)
    return result
