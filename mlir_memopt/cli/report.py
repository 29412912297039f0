"""`memopt-report`: shows where a program's memory goes."""

import gc
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from mlir_memopt.bindings import Bindings, Handle
from mlir_memopt.cli import command
from mlir_memopt.cli.messages import print_diagnostic
from mlir_memopt.cli.output import open_output
from mlir_memopt.cli.parsing import load_ir, parse_module
from mlir_memopt.cli.pipelines import MODULE
from mlir_memopt.cli.progress import show_progress
from mlir_memopt.cli.report_arguments import make_parser
from mlir_memopt.cli.source import read_source
from mlir_memopt.diagnostics import Diagnostic, MemoptError
from mlir_memopt.pipeline.runner import Runner
from mlir_memopt.pipeline.spelling import did_you_mean
from mlir_memopt.pipeline.steps import PythonStep, Step, resolve
from mlir_memopt.pipeline.text import parse_flag
from mlir_memopt.report.building import build_report
from mlir_memopt.report.choices import Choice
from mlir_memopt.report.exports import as_lifetimes, as_trace, placed_buffers, spaces_of
from mlir_memopt.report.figures import Functions
from mlir_memopt.report.gates import growth, over_limit
from mlir_memopt.report.given_shapes import Shapes
from mlir_memopt.report.json_format import write_json
from mlir_memopt.report.places import Places
from mlir_memopt.report.reasons import with_reasons
from mlir_memopt.report.reports import FunctionReport, Report
from mlir_memopt.report.tables import Section, describe_choices, sections_of

OPTIMIZER = "memopt-pipeline"


def main() -> None:
    command.run(_report)


def _report() -> int:
    gc.disable()  # Nearly all that is built here lives to the end.
    arguments = make_parser().read()
    steps = None if arguments.optimize is None else _optimizer(arguments.optimize)
    baseline = None if arguments.baseline is None else _read_baseline(arguments.baseline)
    source = read_source(arguments.file, dict(arguments.arg), dict(arguments.max_shape))
    module = parse_module(
        source,
        allow_unregistered=arguments.allow_unregistered_dialect,
        index_bitwidth=arguments.index_bitwidth,
        max_shapes=arguments.max_shape,
    )

    report = _analyze(module, arguments)
    choices = (
        _trade_off(module, steps or _optimizer(""), source.name) if arguments.trade_off else []
    )
    before: Functions = ()
    if steps:
        remarks = _optimize(module, steps)
        before, report = report.functions, _analyze(module, arguments, is_optimized=True)
        report = with_reasons(report, remarks)

    places = Places([*before, *report.functions], arguments.group_by, arguments.library)
    most = arguments.top or None
    # Everything is worked out before anything is written, so that a failure leaves no mixed set.
    files = _exports(report, before, places, arguments)
    if arguments.html is not None:
        from mlir_memopt.report.page import as_page

        page = as_page(report.functions, before, places, source.name, choices)
        files.append((arguments.html, page))
    grown = growth(report.functions, baseline.functions, places, most) if baseline else []
    if arguments.json:
        files.append((arguments.output, write_json(report.functions, before, choices)))
    elif arguments.output != "-" or "-" not in dict(files):
        sections = sections_of(report.functions, before, places, most) + grown
        sections += [describe_choices(choices)] if choices else []
        files.append((arguments.output, _draw(sections, arguments.output == "-")))
        grown = []
    if len(dict(files)) < len(files):
        raise MemoptError("two outputs are to go to the same place")
    for path, text in files:
        with open_output(path) as output:
            output.write(text)
    if grown:
        print(_draw(grown, is_stdout=False), end="", file=sys.stderr)

    return 0 if arguments.max_peak is None else _enforce_limit(report, places, arguments)


def _enforce_limit(report: Report, places: Places, arguments: Namespace) -> int:
    """A private function counts through its callers, which know its arguments."""
    public = [each for each in report.functions if each.is_public or arguments.function]
    errors = [*over_limit(public or report.functions, arguments.max_peak, places)]
    for error in errors:
        print_diagnostic(error)
    return command.FAILURE if errors else 0


def _optimizer(options: str) -> Sequence[Step]:
    load_ir()
    flag = f"{OPTIMIZER}={options}" if options else OPTIMIZER
    return resolve([parse_flag(flag)], MODULE, Bindings("mlir"))


def _optimize(module: Handle, steps: Sequence[Step]) -> list[Diagnostic]:
    remarks: list[Diagnostic] = []

    def emit(diagnostic: Diagnostic) -> None:
        (remarks.append if diagnostic.severity == "remark" else print_diagnostic)(diagnostic)

    Runner(emit, remarks=True).run(steps, module)
    return remarks


def _trade_off(module: Handle, steps: Sequence[Step], subject: str) -> list[Choice]:
    from mlir_memopt.report.trade_off import trade_off  # Imports every pass.
    from mlir_memopt.transforms.optimize.optimize import Optimize

    (step,) = steps
    assert isinstance(step, PythonStep) and isinstance(step.pass_, Optimize)
    with show_progress(subject) as update:
        return trade_off(module, step.pass_, update)


def _read_baseline(name: str) -> Report:
    try:
        return Report.from_json(Path(name).read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise MemoptError(f"cannot read '{name}': it is not UTF-8 text") from None
    except OSError as error:
        raise MemoptError(f"cannot read '{name}': {error.strerror}") from None
    except MemoptError as error:
        raise MemoptError(f"cannot read '{name}': {error.diagnostic.message}") from None


def _analyze(module: Handle, arguments: Namespace, is_optimized: bool = False) -> Report:
    wanted = arguments.function
    report = build_report(module, Shapes(dict(arguments.arg), arguments.size, wanted))
    names = [function.name for function in report.functions]
    for name in wanted:
        if name not in names and is_optimized:
            raise MemoptError(f"optimizing has inlined @{name}; report on a function that calls it")
        if name not in names:
            raise MemoptError(f"there is no function '{name}'{did_you_mean(name, names)}")
    return Report(tuple(each for each in report.functions if each.name in wanted or not wanted))


def _exports(
    report: Report, before: Functions, places: Places, arguments: Namespace
) -> list[tuple[str, str]]:
    files = []
    if arguments.trace is not None:
        files.append((arguments.trace, as_trace(report.functions, before, places)))
    if arguments.csv is not None:
        files.append((arguments.csv, _lifetimes(_sole_function(report), arguments.space)))
    return files


def _lifetimes(function: FunctionReport, space: str | None) -> str:
    """An offset solver places one pool at a time, so spaces must not be mixed."""
    spaces = {each or "default": each for each in spaces_of(function) or [""]}
    listed = ", ".join(spaces)
    if space is None:
        space = next(iter(spaces))
        if len(spaces) > 1:
            message = f"--csv lists the memory space '{space}'; --space chooses among {listed}"
            print_diagnostic(Diagnostic("warning", message, function.location))
    elif space not in spaces:
        raise MemoptError(f"@{function.name} has no buffers in space '{space}', only in {listed}")
    return as_lifetimes(function, spaces[space])


def _sole_function(report: Report) -> FunctionReport:
    candidates = [each for each in report.functions if placed_buffers(each)] or report.functions[:1]
    if not candidates:
        raise MemoptError("--csv lists the buffers of a function, and the module defines none")
    if len(candidates) > 1:
        raise MemoptError("--csv lists the buffers of one function; choose it with --function")
    return candidates[0]


def _draw(sections: list[Section], is_stdout: bool) -> str:
    from mlir_memopt.report.terminal import draw  # rich takes a while to import.

    return draw(sections, for_terminal=is_stdout and sys.stdout.isatty())
