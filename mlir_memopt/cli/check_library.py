"""`memopt-check` on a library: compares it with its model, and with the user's own values."""

from argparse import Namespace
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from mlir_memopt.cli import command
from mlir_memopt.cli.arguments import ArgumentParser
from mlir_memopt.cli.check_arguments import read_settings
from mlir_memopt.cli.messages import print_diagnostic
from mlir_memopt.cli.parsing import parse_module
from mlir_memopt.cli.progress import show_progress
from mlir_memopt.cli.source import read_source
from mlir_memopt.deploy.calling import Call, Origin, call, link
from mlir_memopt.deploy.entry import choose_entry
from mlir_memopt.deploy.header_reader import Header, read_header
from mlir_memopt.deploy.ports import Interface
from mlir_memopt.diagnostics import Diagnostic, MemoptError
from mlir_memopt.execution import Crash, Run, Sandbox, Settings, differences
from mlir_memopt.execution.arrays import distance, load_array
from mlir_memopt.execution.preparation import find_function
from mlir_memopt.execution.signature import argument_attributes
from mlir_memopt.model.max_shapes import max_shape


class _Original(NamedTuple):
    run: Run
    origins: list[Origin]
    output_names: list[str]
    """What the run calls each output of the library."""


def check_library(parser: ArgumentParser, arguments: Namespace) -> int:
    _refuse_misuse(parser, arguments)
    archive = arguments.library or Path(arguments.file)
    header = read_header(archive)
    interface = header.interface
    expected = {number: load_array(path) for number, path in arguments.expect}
    if beyond := [number for number in expected if number >= len(interface.outputs)]:
        raise MemoptError(
            f"there is no output {beyond[0]}: the library has {len(interface.outputs)}"
        )

    with TemporaryDirectory(prefix="memopt-") as scratch, Sandbox() as sandbox:
        command.remove_at_exit(Path(scratch))
        shared = link(archive, header.symbol, Path(scratch))
        original = _run_original(arguments, interface, sandbox) if arguments.library else None
        result = _run_library(shared, header, original, read_settings(arguments), sandbox)

    problems, figures = [f"the library {fault}" for fault in result.faults], []
    if original:
        outputs = dict(zip(original.output_names, result.outputs, strict=True))
        problems += [
            f"in the library, {each}"
            for each in differences(original.run, replace(original.run, outputs=outputs))
        ]
        for name in (name for name, output in outputs.items() if output.has_nan):
            print_diagnostic(Diagnostic("warning", f"{name} has NaN, which can hide a difference"))
    for number, values in sorted(expected.items()):
        output = result.outputs[number]
        if values.shape != output.shape:
            problems.append(
                f"output {number} has the shape {list(output.shape)}, and not {list(values.shape)}"
            )
            continue
        error = distance(output, interface.outputs[number].element, values)
        figures.append(f"output {number}: at most {error:.2g} from what is expected")
        if error > arguments.tolerance:
            problems.append(
                f"output {number} is off by more than --tolerance {arguments.tolerance:g}"
            )

    verdict = "FAILED" if problems else "same bits" if original else "as expected"
    figures += [f"arena: {interface.arena_bytes} bytes", f"time: {1000 * result.seconds:.2f} ms"]
    print(f"{header.symbol}: {verdict}", *figures, sep="\n  ", flush=True)
    for problem in problems:
        print_diagnostic(Diagnostic("error", problem))
    return command.FAILURE if problems else 0


def _refuse_misuse(parser: ArgumentParser, arguments: Namespace) -> None:
    if arguments.pass_flags:
        parser.read()  # It names the unknown flag.
    for flag in ("pass-pipeline", "split-input-file", "dry", "index-bitwidth", "max-shape"):
        if getattr(arguments, flag.replace("-", "_")):
            raise MemoptError(f"--{flag} does not apply to a library")
    if arguments.function[1:]:
        raise MemoptError("a library has one function, so give --function once")
    if not arguments.library and not arguments.expect:
        advice = f"give --expect, or the model: memopt-check MODEL --library {arguments.file}"
        raise MemoptError(
            "there is nothing to compare the library with", None, (Diagnostic("note", advice),)
        )


def _run_original(arguments: Namespace, interface: Interface, sandbox: Sandbox) -> _Original:
    shapes = {at: each.shape for at, each in enumerate(interface.inputs) if not each.sizes}
    bounds = {at: each.shape for at, each in enumerate(interface.inputs) if each.sizes}
    source = read_source(arguments.file, shapes, bounds)
    module = parse_module(source, allow_unregistered=arguments.allow_unregistered_dialect)
    name = choose_entry(module, next(iter(arguments.function), None))
    function = find_function(module, name)
    type = function.attributes["function_type"].value

    positions = range(len(type.inputs))
    results = [at for at in positions if "bufferize.result" in argument_attributes(function, at)]
    origins = [
        Origin(at, not hasattr(type.inputs[at], "shape")) for at in positions if at not in results
    ]
    updated = [
        origins[interface.inputs.index(output.state)].position
        for output in interface.outputs[len(type.results) :]
        if output.state and len(origins) == len(interface.inputs)
    ]
    names = [f"result {number}" for number in range(len(type.results))]
    names += [f"argument {position}" for position in sorted(results + updated)]
    if (len(origins), len(names)) != (len(interface.inputs), len(interface.outputs)):
        raise MemoptError(f"the library does not have the inputs and outputs of @{name}")

    settings = _within_bounds(read_settings(arguments), interface)
    limits = [max_shape(function, at) for at, is_scalar in origins if is_scalar]
    fixed = {
        origin.position: "x".join(
            str(settings.size if at in each.sizes else n) for at, n in enumerate(each.shape)
        )
        for origin, each in zip(origins, interface.inputs, strict=True)
        if each.shape
    }
    size = min([settings.size, *(limit[0] for limit in limits if limit)])
    settings = replace(settings, size=size, arguments={**fixed, **settings.arguments})
    module.operation.write_bytecode(bytecode := BytesIO())
    try:
        with show_progress(f"@{name}") as progress:
            return _Original(
                sandbox.measure(bytecode.getvalue(), name, settings, progress), origins, names
            )
    except Crash as crash:
        raise MemoptError(f"@{name} {crash.diagnostic.message}") from None


def _run_library(
    shared: Path, header: Header, original: _Original | None, settings: Settings, sandbox: Sandbox
) -> Call:
    inputs = header.interface.inputs
    if original:
        origins, settings = original.origins, original.run.settings
    else:
        origins = [Origin(position, not each.shape) for position, each in enumerate(inputs)]
        if sorted(settings.arguments) != [*range(len(inputs))]:
            message = (
                f"give --arg for each input, as in --arg 0=x.npy: the library has {len(inputs)}"
            )
            raise MemoptError(message)
    try:
        with show_progress(header.symbol) as progress:
            return sandbox.call(
                partial(call, shared, header, origins, settings), settings.timeout, progress
            )
    except Crash as crash:
        raise MemoptError(f"the library {crash.diagnostic.message}") from None


def _within_bounds(settings: Settings, interface: Interface) -> Settings:
    bounds = [each.shape[dimension] for each in interface.inputs for dimension in each.sizes]
    return replace(settings, size=min([settings.size, *bounds]))
