"""The command line of `memopt-compile`."""

from pathlib import Path

from mlir_memopt.cli.arguments import ArgumentParser, number, positioned_shape
from mlir_memopt.units import parse_bytes


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "memopt-compile", "Compile a model to a C header and a static library that need no heap."
    )
    parser.add_argument("file", help="MLIR text or bytecode, .tflite, .onnx or .pt2; - is stdin")
    parser.add_argument(
        "-o",
        dest="output",
        required=True,
        type=Path,
        metavar="DIR",
        help="for NAME.h and libNAME.a",
    )
    parser.add_argument("--name", default="model", help="starts each C name (default: %(default)s)")
    parser.add_argument(
        "--budget", type=parse_bytes, metavar="SIZE", help="restructure just enough for this arena"
    )
    parser.add_argument(
        "--io",
        choices=("arena", "pointers"),
        default="arena",
        help="whether inputs and outputs live in the arena or are passed (default: %(default)s)",
    )

    reading = parser.add_argument_group("the model")
    reading.add_argument(
        "--function",
        type=lambda name: name.removeprefix("@"),
        metavar="NAME",
        help="the function to compile (default: main, or the only public one)",
    )
    reading.add_argument(
        "--shape",
        action="append",
        default=[],
        type=positioned_shape,
        metavar="POSITION=SIZES",
        help="fix the shape of an input, as in 0=1x128; may be repeated",
    )
    reading.add_argument(
        "--max-shape",
        action="append",
        default=[],
        type=positioned_shape,
        metavar="POSITION=SIZES",
        help="bound the open sizes of an input, which become arguments; needs --io pointers",
    )
    reading.add_argument(
        "--donate",
        action="append",
        default=[],
        type=number(),
        metavar="POSITION",
        help="let the model overwrite this input, as with its next state; may be repeated",
    )

    processor = parser.add_argument_group("the processor")
    processor.add_argument(
        "--target", default="host", help="host, cortex-m4 or an LLVM triple (default: %(default)s)"
    )
    processor.add_argument("--cpu", help="LLVM's name for it (default for host: this machine's)")
    processor.add_argument("--hard-float", action="store_true", help="use the cortex-m4's FPU")
    processor.add_argument(
        "--fma", action="store_true", help="fuse multiplies and adds, which changes the last bits"
    )
    return parser
