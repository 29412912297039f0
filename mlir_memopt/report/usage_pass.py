"""`--memopt-usage`: the report as remarks, at any point of a pipeline."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from mlir_memopt.diagnostics import Diagnostic
from mlir_memopt.files import naming_failures, open_file
from mlir_memopt.passes.base import Pass, option
from mlir_memopt.passes.session import Session
from mlir_memopt.report.amounts import ZERO, Amount
from mlir_memopt.report.building import analyze
from mlir_memopt.report.reports import FunctionReport


@dataclass(frozen=True, kw_only=True)
class Usage(Pass):
    """Say how much memory each function and location uses. Changes nothing."""

    name: ClassVar[str] = "memopt-usage"

    remarks: bool = option(True, "emit a remark for each function and location")
    json: str | None = option(None, "write the report to this file, as JSON")

    def apply(self, session: Session) -> None:
        report = analyze(session.operation)
        if self.json is not None:
            with open_file(self.json) as file, naming_failures(self.json):
                file.write(report.to_json().encode())
                file.flush()
        if self.remarks:
            for function in report.functions:
                for remark in _remarks(function):
                    session.emit(remark)


def _remarks(function: FunctionReport) -> Iterator[Diagnostic]:
    figures = [f"peak {_spell(function.peak)}", f"allocated {_spell(function.allocated)}"]
    for name, amount in (("stack", function.stack), ("workgroup", function.workgroup)):
        if amount != ZERO:
            figures.append(f"{name} {_spell(amount)}")
    if function.registers is not None:
        figures.append(f"{function.registers} registers per thread")
    summary = "; not exact: ".join([", ".join(figures), *function.peak_caveats])
    yield Diagnostic("remark", f"{Usage.name}: @{function.name}: {summary}", function.location)
    for each in function.locations:
        if each.buffers:
            buffers = f"{len(each.buffers)} buffer{'s' * (len(each.buffers) > 1)}"
            message = f"{Usage.name}: uses {buffers}, {_spell(each.used)}"
            yield Diagnostic("remark", message, each.location)


def _spell(amount: Amount) -> str:
    if amount.value is None and amount.formula is None:
        return f"unknown: {amount.reason}"
    return f"{amount.formula or amount.value} bytes"
