"""The files of a command, in one import: `parse_module(read_source(path))` and `open_output`."""

from mlir_memopt.cli.output import open_output
from mlir_memopt.cli.parsing import parse_module
from mlir_memopt.cli.source import read_source

__all__ = ["open_output", "parse_module", "read_source"]
