"""`memopt-check`: runs functions before and after passes, and compares."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import BytesIO

from mlir_memopt.bindings import Handle
from mlir_memopt.cli import command
from mlir_memopt.cli.check_arguments import given_shapes, make_parser, read_settings
from mlir_memopt.cli.messages import print_diagnostic
from mlir_memopt.cli.parsing import parse_module
from mlir_memopt.cli.pipelines import read_pipeline
from mlir_memopt.cli.progress import show_progress
from mlir_memopt.cli.source import Source, read_source
from mlir_memopt.diagnostics import Diagnostic, Location, MemoptError
from mlir_memopt.execution import Crash, Run, Sandbox, Settings, differences, regressions
from mlir_memopt.execution.preparation import defined_functions
from mlir_memopt.execution.upstream import symbol_name
from mlir_memopt.model.locations import read_location
from mlir_memopt.pipeline.runner import Runner
from mlir_memopt.pipeline.spelling import did_you_mean
from mlir_memopt.pipeline.steps import Step
from mlir_memopt.units import format_bytes

DEFAULT_PASS = "memopt-pipeline"
_OTHER_POISON = 0x3C


def main() -> None:
    command.run(_check)


def _check() -> int:
    parser = make_parser()
    arguments = parser.read(passes=True)
    if arguments.library or arguments.file.endswith(".a"):
        from mlir_memopt.cli.check_library import check_library

        return check_library(parser, arguments)
    if arguments.expect:
        raise MemoptError("--expect is for the outputs of a library; give one with --library")
    if not arguments.pass_flags and arguments.pass_pipeline is None:
        arguments.pass_flags = [DEFAULT_PASS]
    steps = read_pipeline(parser, arguments)
    source = read_source(arguments.file, given_shapes(arguments), dict(arguments.max_shape))
    with Sandbox() as sandbox:
        checker = _Checker(arguments, steps, sandbox)
        checker.check_file(source)
    return command.FAILURE if checker.has_failed else 0


@dataclass(frozen=True)
class _Subject:
    """A function, and its module as bytecode before and after the passes."""

    name: str
    location: Location
    original: bytes
    rewritten: bytes


class _Checker:
    def __init__(self, arguments: Namespace, steps: Sequence[Step], sandbox: Sandbox) -> None:
        self.arguments = arguments
        self.settings = read_settings(arguments)
        self.steps = steps
        self.sandbox = sandbox
        self.has_failed = False
        self.functions_seen: set[str] = set()
        self.functions_checked = 0

    def check_file(self, source: Source) -> None:
        for part in source.split(self.arguments.split_input_file):
            try:
                for subject in self._subjects(part):
                    self._check_function(subject)
            except MemoptError as error:
                self._report(error.diagnostic)
        if self.has_failed:
            return
        for name in self.arguments.function:
            if name not in self.functions_seen:
                hint = did_you_mean(name, self.functions_seen)
                raise MemoptError(f"'{source.name}' does not define the function '{name}'{hint}")
        if not self.functions_checked:
            raise MemoptError(f"'{source.name}' defines no public function to check")

    def _subjects(self, source: Source) -> list[_Subject]:
        module = parse_module(
            source,
            allow_unregistered=self.arguments.allow_unregistered_dialect,
            index_bitwidth=self.arguments.index_bitwidth,
            max_shapes=self.arguments.max_shape,
        )
        functions = {symbol_name(op): op for op in defined_functions(module)}
        self.functions_seen |= functions.keys()
        wanted = self.arguments.function
        chosen = {
            name: read_location(op.location)
            for name, op in functions.items()
            if (name in wanted if wanted else _is_public(op))
        }
        if not chosen:
            return []
        original = _bytecode(module)
        Runner(print_diagnostic).run(self.steps, module)
        rewritten = _bytecode(module)
        return [_Subject(name, location, original, rewritten) for name, location in chosen.items()]

    def _check_function(self, subject: _Subject) -> None:
        self.functions_checked += 1
        verdict = "not run"
        try:
            before = self._run(subject, "before", self.settings)
            verdict = "FAILED"
            after = self._run(subject, "after", before.settings)
        except MemoptError as error:
            print(f"@{subject.name}: {verdict}", flush=True)
            location = error.diagnostic.location or subject.location
            self._report(replace(error.diagnostic, location=location))
            return

        changed, misuses = differences(before, after), regressions(before, after)
        verdict = (
            "FAILED" if changed or misuses else "metered" if self.settings.dry else "same bits"
        )
        print(f"@{subject.name}: {verdict}", *_figures(before, after), sep="\n", flush=True)
        for doubt in self._doubts(subject, before, bool(changed)):
            message = f"before the passes, @{subject.name} {doubt}"
            self._report(Diagnostic("warning", message, subject.location))
        for problem in [*changed, *(f"@{subject.name} {misuse}" for misuse in misuses)]:
            self._report(Diagnostic("error", f"after the passes, {problem}", subject.location))

    def _run(self, subject: _Subject, when: str, settings: Settings) -> Run:
        module = subject.original if when == "before" else subject.rewritten
        try:
            with show_progress(f"@{subject.name} {when} the passes") as progress:
                return self.sandbox.measure(module, subject.name, settings, progress)
        except Crash as crash:
            message = f"{when} the passes, @{subject.name} {crash.diagnostic.message}"
            raise MemoptError(message) from None

    def _doubts(self, subject: _Subject, before: Run, has_changed: bool) -> list[str]:
        """What the original does that makes the comparison say less."""
        doubts = list(before.faults)
        with_nan = [name for name, output in before.outputs.items() if output.has_nan]
        if has_changed or with_nan:
            again = self._run(subject, "before", replace(self.settings, poison=_OTHER_POISON))
            if differences(before, again):
                return [*doubts, "reads uninitialized memory or races, so its results can vary"]
        return doubts + [f"leaves NaN in {name}, which can hide a difference" for name in with_nan]

    def _report(self, diagnostic: Diagnostic) -> None:
        self.has_failed |= diagnostic.severity == "error"
        print_diagnostic(diagnostic)


def _figures(before: Run, after: Run) -> list[str]:
    peak = f"  peak: {before.peak} -> {after.peak} bytes"
    if before.peak >= 1024:
        rounded = f"{format_bytes(before.peak)} -> {format_bytes(after.peak)}"
        peak += f" ({rounded}, {after.peak / before.peak:.2f}x)"
    lines = [peak, f"  mallocs: {before.mallocs} -> {after.mallocs}"]
    if before.leaked or after.leaked:
        lines.append(f"  leaked: {before.leaked} -> {after.leaked} bytes")
    return [*lines, f"  time: {1000 * before.seconds:.2f} -> {1000 * after.seconds:.2f} ms"]


def _is_public(function: Handle) -> bool:
    attributes = function.attributes
    return "sym_visibility" not in attributes or attributes["sym_visibility"].value == "public"


def _bytecode(module: Handle) -> bytes:
    buffer = BytesIO()
    module.operation.write_bytecode(buffer)
    return buffer.getvalue()
