"""The command line of `memopt-report`."""

from argparse import ArgumentTypeError
from typing import get_args

from mlir_memopt.cli.arguments import ArgumentParser, number
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.report.places import Grouping
from mlir_memopt.report.tables import DEFAULT_ROWS
from mlir_memopt.units import parse_bytes

_natural = number()


def make_parser() -> ArgumentParser:
    parser = ArgumentParser("memopt-report", "Show where a program's memory goes, by source line.")
    parser.usage = "%(prog)s [options] file"
    parser.add_argument("file", help="text or bytecode, on memrefs or tensors; - is stdin")
    parser.add_input_arguments()
    parser.add_argument(
        "--optimize",
        nargs="?",
        const="",
        metavar="OPTIONS",
        help="show before and after --memopt-pipeline; --optimize=arena=global gives it options",
    )
    parser.add_argument(
        "--trade-off",
        action="store_true",
        help="list the peaks that budgets reach, each with an estimate of the time that it adds",
    )
    parser.add_function_argument("report only this function; may be repeated")

    shapes = parser.add_argument_group("dynamic sizes, which are formulas unless given")
    shapes.add_argument(
        "--arg",
        action="append",
        default=[],
        type=_argument,
        metavar="POSITION=VALUE",
        help="the shape of one argument, as in 0=4x7, or the value of an integer, as in 2=16",
    )
    shapes.add_argument(
        "--size", type=_natural, metavar="N", help="every other dynamic size and integer argument"
    )

    tables = parser.add_argument_group("tables")
    tables.add_argument(
        "--group-by",
        choices=get_args(Grouping),
        default="auto",
        help="the default, auto, goes down to the lines or layers that tell the bytes apart",
    )
    tables.add_argument(
        "--library",
        action="append",
        default=[],
        metavar="GLOB",
        help="charge the lines of these files to their callers, as with PyTorch's own",
    )
    tables.add_argument(
        "--top",
        type=_natural,
        default=DEFAULT_ROWS,
        metavar="N",
        help="the most functions, and rows in a table; 0 is all (default: %(default)s)",
    )

    outputs = parser.add_argument_group("outputs; - is stdout")
    outputs.add_argument("-o", dest="output", default="-", metavar="FILE", help="for the report")
    outputs.add_argument("--json", action="store_true", help="print JSON in place of the tables")
    outputs.add_argument("--html", metavar="FILE", help="write a page that needs no network")
    outputs.add_argument("--trace", metavar="FILE", help="write a timeline for Perfetto")
    outputs.add_argument("--csv", metavar="FILE", help="write lifetimes in MiniMalloc's format")
    outputs.add_argument("--space", help="the memory space that --csv lists, as MLIR prints it")

    gates = parser.add_argument_group("continuous integration")
    gates.add_argument(
        "--max-peak",
        type=_bytes,
        metavar="SIZE",
        help="fail if a peak is above this, as in 8MiB, or has no bound",
    )
    gates.add_argument("--baseline", metavar="FILE", help="show what grew since this JSON report")
    return parser


def _argument(text: str) -> tuple[int, list[int]]:
    position, _, shape = text.partition("=")
    try:
        return _natural(position), [_natural(size) for size in shape.split("x")]
    except ArgumentTypeError:
        raise ArgumentTypeError(f"'{text}' is not POSITION=VALUE, as in 0=4x7") from None


def _bytes(text: str) -> int:
    try:
        return parse_bytes(text)
    except MemoptError as error:
        raise ArgumentTypeError(error.diagnostic.message) from None
