"""Carries a file's `external_resources` over to the output, as mlir-opt does.

The bindings drop that section with a warning, and cannot write one. So for the few files that have
it, the mlir-opt that comes with the bindings reads the section and writes the output.
"""

import os
import subprocess
from collections.abc import Sequence
from tempfile import NamedTemporaryFile

from mlir_memopt.bindings import Handle
from mlir_memopt.cli.source import Source
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.toolchain import find_tool

_SECTION = b"\n{-#\n"


def with_resources(module: Handle, source: Source, flags: Sequence[str]) -> bytes:
    """`module` and the resources of `source`, as mlir-opt writes them with these flags."""
    printed = _mlir_opt(source, "--mlir-print-skip-regions")
    with NamedTemporaryFile() as file:
        module.print(file=file.name, enable_debug_info=True, print_generic_op_form=True)
        file.seek(0, os.SEEK_END)
        file.write(printed[printed.index(_SECTION) :])
        file.flush()
        return _mlir_opt(Source(file.name, file.name, file), *flags)


def _mlir_opt(source: Source, *flags: str) -> bytes:
    command = [find_tool("mlir-opt") or "mlir-opt", "--allow-unregistered-dialect", *flags]
    done = subprocess.run(
        [*command, "--", source.path], capture_output=True, pass_fds=[source.file.fileno()]
    )
    if done.returncode:
        reason = done.stderr.decode(errors="replace").partition("\n")[0]
        raise MemoptError(f"cannot keep the external resources: {reason}")
    return done.stdout
