"""Attaches each `kept ...` remark of the passes to the buffer that it is about."""

import re
from collections.abc import Iterable
from dataclasses import replace

from mlir_memopt.diagnostics import Diagnostic
from mlir_memopt.report.figures import BufferReport
from mlir_memopt.report.reports import Report

_KEPT = re.compile(r"[\w-]+: kept (memref<.*?>)(?: \([^()]*\))?: (.*)", re.DOTALL)


def with_reasons(report: Report, remarks: Iterable[Diagnostic]) -> Report:
    """A remark is matched to a buffer by location and type, which rewriting leaves unchanged."""
    found: dict[tuple[str, str], list[str]] = {}
    for remark in remarks:
        if remark.location and (match := _KEPT.fullmatch(remark.message)):
            found.setdefault((remark.location.text, match[1]), []).append(match[2])
    distinct = {key: tuple(dict.fromkeys(reasons)) for key, reasons in found.items()}

    def explained(buffer: BufferReport) -> BufferReport:
        reasons = distinct.get((buffer.location.text, buffer.type))
        if not reasons or buffer.kind not in ("heap", "slot", "workgroup"):
            return buffer
        return replace(buffer, reasons=tuple(dict.fromkeys(buffer.reasons + reasons)))

    return Report(
        tuple(
            replace(each, buffers=tuple(map(explained, each.buffers))) for each in report.functions
        )
    )
