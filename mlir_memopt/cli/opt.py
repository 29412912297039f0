"""`memopt-opt`: mlir-opt, with the memory passes among upstream's."""

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import Literal

from mlir_memopt.bindings import Handle
from mlir_memopt.cli import command
from mlir_memopt.cli.instruments import IRPrinter, PassFilter, Timer
from mlir_memopt.cli.messages import print_diagnostic
from mlir_memopt.cli.opt_arguments import PRINT_KEYWORDS, make_parser, output_flags
from mlir_memopt.cli.output import OutputFile, open_output
from mlir_memopt.cli.parsing import do_without_dialect_classes, parse_module
from mlir_memopt.cli.pipelines import MODULE, read_pipeline
from mlir_memopt.cli.source import Source, read_source
from mlir_memopt.diagnostics import Diagnostic, MemoptError
from mlir_memopt.model.capture import Emit, capture_diagnostics
from mlir_memopt.pipeline.runner import Instrument, Runner
from mlir_memopt.pipeline.steps import NestedSteps, Step, is_bundled, is_native

_VERIFY: dict[bool | None, Literal["each", "runs", "never"]] = {
    True: "each",
    None: "runs",
    False: "never",
}
_OBJECTS_BETWEEN_COLLECTIONS = 3_000_000
"""Freeing a large snapshot just before the exit would add a tenth to the time."""


def main() -> None:
    command.run(_opt)


def _opt() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    parser = make_parser()
    arguments = parser.read(passes=True)
    if arguments.list_passes:
        from mlir_memopt.cli.listing import list_passes

        print(list_passes(), end="")
        return
    if arguments.emit_bytecode_version is not None and not arguments.emit_bytecode:
        raise MemoptError("--emit-bytecode-version needs --emit-bytecode")

    steps = read_pipeline(parser, arguments)
    if arguments.dump_pass_pipeline:
        print(NestedSteps(MODULE, steps), file=sys.stderr)
    if all(map(is_bundled, steps)):
        do_without_dialect_classes()
    source = read_source(arguments.file, max_shapes=dict(arguments.max_shape))
    with open_output(arguments.output) as output:
        _Driver(arguments, steps, output).process_file(source)


class _Driver:
    def __init__(self, arguments: Namespace, steps: Sequence[Step], output: OutputFile) -> None:
        self.arguments = arguments
        self.steps = steps
        self.output = output
        self.print_flags = {keyword: getattr(arguments, keyword) for keyword in PRINT_KEYWORDS}
        self.timer = Timer()
        self.instruments: list[Instrument] = []
        if printer := self._ir_printer():
            self.instruments.append(printer)
        if arguments.mlir_timing:
            self.instruments.append(self.timer)

    def process_file(self, source: Source) -> None:
        succeeded = True
        for index, part in enumerate(source.split(self.arguments.split_input_file)):
            if index:
                gc.collect()  # A part's snapshot holds on to its whole context.
                self.output.write(os.fsencode(f"{self.arguments.output_split_marker}\n"))
            if self.arguments.verify_diagnostics:
                succeeded &= self._meets_expectations(part)
            else:
                succeeded &= self._process(part, print_diagnostic)
        if self.arguments.mlir_timing:
            print(self.timer.report(), file=sys.stderr)
        if not succeeded:
            raise SystemExit(command.FAILURE)  # An exception, so that the output is discarded.

    def _meets_expectations(self, source: Source) -> bool:
        from mlir_memopt.cli.expectations import Expectations

        expectations = Expectations(source, self.arguments.verify_diagnostics == "only-expected")
        self._process(source, expectations.match)
        failures = list(expectations.failures())
        for failure in failures:
            print_diagnostic(failure)
        return not failures

    def _process(self, source: Source, emit: Emit) -> bool:
        arguments = self.arguments
        verify = _VERIFY[arguments.verify_each]
        dropped: list[Diagnostic] = []

        def emit_while_parsing(diagnostic: Diagnostic) -> None:
            is_drop = diagnostic.message.startswith("ignoring unknown external resources")
            (dropped.append if is_drop else emit)(diagnostic)

        try:
            with self.timer.measure("Parser"):
                module = parse_module(
                    source,
                    allow_unregistered=arguments.allow_unregistered_dialect,
                    index_bitwidth=arguments.index_bitwidth,
                    max_shapes=arguments.max_shape,
                    # Native passes load what they need, and what is loaded can change results.
                    load_all_dialects=not all(map(is_native, self.steps)),
                    emit=emit_while_parsing,
                )
            Runner(emit, arguments.memopt_remarks, verify, self.instruments).run(self.steps, module)
        except MemoptError as error:
            emit(error.diagnostic)
            return False
        with self.timer.measure("OutputFile"):
            if dropped:
                from mlir_memopt.cli.external_resources import with_resources

                self.output.write(with_resources(module.operation, source, output_flags(arguments)))
            else:
                self._write(module.operation, is_verified=verify != "never")
        return True

    def _write(self, operation: Handle, is_verified: bool) -> None:
        if self.arguments.emit_bytecode:
            self._write_bytecode(operation)
            return
        flags = {**self.print_flags, "assume_verified": True} if is_verified else self.print_flags
        self.output.write_natively(lambda path: operation.print(file=path, **flags), end=b"\n")

    def _write_bytecode(self, operation: Handle) -> None:
        version = self.arguments.emit_bytecode_version
        reasons: list[Diagnostic] = []
        try:
            with capture_diagnostics(operation.context, reasons.append):
                self.output.write_natively(lambda path: operation.write_bytecode(path, version))
        except ValueError as error:
            raise MemoptError(reasons[0].message if reasons else str(error)) from None

    def _ir_printer(self) -> IRPrinter | None:
        arguments = self.arguments
        before = PassFilter(arguments.mlir_print_ir_before_all, arguments.mlir_print_ir_before)
        after = PassFilter(
            arguments.mlir_print_ir_after_all or arguments.mlir_print_ir_after_failure,
            arguments.mlir_print_ir_after,
        )
        if not before and not after:
            return None
        return IRPrinter(
            before,
            after,
            only_changed=arguments.mlir_print_ir_after_change,
            only_failed=arguments.mlir_print_ir_after_failure,
            module_scope=arguments.mlir_print_ir_module_scope,
            print_flags=self.print_flags,
        )
