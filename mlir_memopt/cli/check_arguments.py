"""The command line of `memopt-check`."""

from argparse import ArgumentTypeError, Namespace
from contextlib import suppress
from pathlib import Path

from mlir_memopt.cli.arguments import ArgumentParser, number, positioned_shape
from mlir_memopt.cli.pipelines import add_pipeline_argument
from mlir_memopt.execution import Settings
from mlir_memopt.execution.arrays import is_array_file, load_array

_LARGEST_NUMBER = 2**31 - 1


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "memopt-check",
        "Run functions before and after passes, and compare their bits and their use of the heap.",
        epilog="Any other flag names a pass, as in memopt-opt. The default is --memopt-pipeline.",
    )
    parser.usage = "%(prog)s [options] file [passes]"
    parser.add_argument(
        "file", help="MLIR text or bytecode, .tflite, .onnx, .pt2 or libNAME.a; - is stdin"
    )
    parser.add_input_arguments()
    add_pipeline_argument(parser)
    parser.add_split_argument()
    parser.add_function_argument("check this function; may be repeated (default: every public one)")

    inputs = parser.add_argument_group("inputs")
    inputs.add_argument(
        "--size",
        type=number(0, _LARGEST_NUMBER),
        default=Settings.size,
        metavar="N",
        help="every dynamic size and integer argument (default: %(default)s)",
    )
    inputs.add_argument(
        "--arg",
        action="append",
        default=[],
        type=_argument,
        metavar="POSITION=VALUE",
        help="the shape of one memref, as in 0=4x7, the value of a scalar, or a .npy file",
    )
    inputs.add_argument(
        "--seed",
        type=number(0, _LARGEST_NUMBER),
        default=Settings.seed,
        metavar="N",
        help="default: %(default)s",
    )

    library = parser.add_argument_group("a library from memopt-compile")
    library.add_argument(
        "--library", type=Path, metavar="libNAME.a", help="compare this with the file, not passes"
    )
    library.add_argument(
        "--expect",
        action="append",
        default=[],
        type=_argument,
        metavar="NUMBER=FILE",
        help="a .npy file with the values of that output; may be repeated",
    )
    library.add_argument(
        "--tolerance",
        type=_tolerance,
        default=0.0,
        metavar="X",
        help="how far an output may be from its --expect (default: 0)",
    )

    running = parser.add_argument_group("running")
    running.add_argument(
        "--opt-level",
        type=int,
        choices=range(4),
        default=Settings.opt_level,
        help="LLVM's; 2 gives realistic times but compiles slowly (default: %(default)s)",
    )
    running.add_argument("--threads", action="store_true", help="run parallel loops on threads")
    running.add_argument(
        "--dry", action="store_true", help="meter the heap only: no arithmetic, no bits compared"
    )
    running.add_argument(
        "--timeout",
        type=number(1, _LARGEST_NUMBER),
        default=Settings.timeout,
        metavar="SECONDS",
        help="for each run, compiling included (default: %(default)s)",
    )
    return parser


def read_settings(arguments: Namespace) -> Settings:
    return Settings(
        seed=arguments.seed,
        size=arguments.size,
        arguments=dict(arguments.arg),
        opt_level=arguments.opt_level,
        threads=arguments.threads,
        dry=arguments.dry,
        timeout=arguments.timeout,
    )


def given_shapes(arguments: Namespace) -> dict[int, tuple[int, ...]]:
    """Those that `--arg` gives, for a model that is converted."""
    shapes = {}
    for position, value in arguments.arg:
        if is_array_file(value):
            shapes[position] = load_array(value).shape
        with suppress(ArgumentTypeError):
            shapes.update([positioned_shape(f"{position}={value}")])
    return shapes


def _argument(text: str) -> tuple[int, str]:
    position, _, value = text.partition("=")
    if not position.isdecimal() or not value:
        raise ArgumentTypeError(f"'{text}' is not POSITION=VALUE, as in 0=4x7")
    return int(position), value


def _tolerance(text: str) -> float:
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text)
    raise ArgumentTypeError(f"'{text}' is not a distance, such as 1e-5")
