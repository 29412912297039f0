"""`memopt-compile`: from a model to a C header and a static library."""

from pathlib import Path
from tempfile import TemporaryDirectory

from mlir_memopt.cli import command
from mlir_memopt.cli.compile_arguments import make_parser
from mlir_memopt.cli.messages import print_diagnostic
from mlir_memopt.cli.parsing import parse_module
from mlir_memopt.cli.source import read_source
from mlir_memopt.units import format_bytes


def main() -> None:
    command.run(_compile)


def _compile() -> None:
    arguments = make_parser().read()
    from mlir_memopt.deploy.blobs import Blobs  # Not for `--help`.
    from mlir_memopt.deploy.building import Request, build, install
    from mlir_memopt.deploy.processors import find_processor

    request = Request(
        arguments.name,
        find_processor(arguments.target, arguments.cpu, arguments.hard_float),
        arguments.io,
        arguments.budget,
        arguments.function,
        dict(arguments.shape),
        dict(arguments.max_shape),
        tuple(arguments.donate),
        arguments.fma,
    )
    source = read_source(arguments.file, request.shapes, request.max_shapes)
    blobs = Blobs(source.file)
    module = parse_module(source.with_text(blobs.rest()) if blobs else source)
    with TemporaryDirectory(prefix="memopt-") as scratch:
        command.remove_at_exit(Path(scratch))
        built = build(module, blobs, request, source.conversion, Path(scratch), print_diagnostic)
        library = install(built, arguments.output, on_draft=command.remove_at_exit)

    parts = {"arena": library.arena_bytes, "stack": library.stack_bytes, "data": library.data_bytes}
    shares = ", ".join(f"{name} {size}" for name, size in parts.items() if size)
    print(f"wrote {library.header} and {library.archive}")
    print(f"RAM:   {library.ram_bytes} bytes ({format_bytes(library.ram_bytes)}): {shares}")
    print(f"flash: {library.flash_bytes} bytes ({format_bytes(library.flash_bytes)})")
