"""The passes that a command line names, as flags or in `--pass-pipeline`."""

import argparse

from mlir_memopt.bindings import Bindings
from mlir_memopt.cli.arguments import ArgumentParser
from mlir_memopt.cli.parsing import load_ir
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.pipeline.registry import BUILT_IN, installed_passes
from mlir_memopt.pipeline.spelling import did_you_mean
from mlir_memopt.pipeline.steps import ANY_OP, Step, UnknownPassError, resolve
from mlir_memopt.pipeline.text import Element, Nest, parse_flag, parse_pipeline

MODULE = "builtin.module"


def add_pipeline_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--pass-pipeline", "-p", metavar="TEXT", help=f"the passes to run, as in {MODULE}(a,b)"
    )


def read_pipeline(parser: ArgumentParser, arguments: argparse.Namespace) -> tuple[Step, ...]:
    """The steps for a `Runner`, from the result of `parser.read(passes=True)`."""
    load_ir()
    steps = _resolve([parse_flag(flag) for flag in arguments.pass_flags], parser.flags)
    if arguments.pass_pipeline is None:
        return steps
    if steps:
        raise MemoptError("give the passes either as flags or in --pass-pipeline, not both")
    match parse_pipeline(arguments.pass_pipeline):
        case [Nest(anchor) as group] if anchor in (MODULE, ANY_OP):
            return _resolve([group], flags=None)
    wrapped = f"{MODULE}({arguments.pass_pipeline})"
    raise MemoptError(f"--pass-pipeline must name the op that it runs on, as in '{wrapped}'")


def _resolve(elements: list[Element], flags: list[str] | None) -> tuple[Step, ...]:
    try:
        return resolve(elements, MODULE, Bindings("mlir"))
    except UnknownPassError as error:
        from mlir_memopt.cli.listing import native_pass_names

        names = [*BUILT_IN, *installed_passes(), *native_pass_names()]
        if flags is None:
            message = f"unknown pass '{error.name}'{did_you_mean(error.name, names)}"
        else:
            flag, known = f"--{error.name}", [*flags, *(f"--{name}" for name in names)]
            message = f"unknown pass or option '{flag}'{did_you_mean(flag, known)}"
        raise MemoptError(message) from None
