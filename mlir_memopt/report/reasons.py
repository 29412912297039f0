"""Attaches each `kept ...` remark of the passes to the buffer that it is about."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from mlir_memopt.diagnostics import Diagnostic
from mlir_memopt.report.figures import BufferReport
from mlir_memopt.report.reports import Report

_KEPT = re.compile(r"[\w-]+: kept (memref<.*?>)(?: \([^()]*\))?( at the peak)?: (.*)", re.DOTALL)


def with_reasons(report: Report, remarks: Iterable[Diagnostic]) -> Report:
    """A remark is matched to a buffer by location and type, which rewriting leaves unchanged.

    The last reason of a buffer at the peak is its obstacle.
    """
    matches = [
        (r.location.text, m) for r in remarks if r.location and (m := _KEPT.fullmatch(r.message))
    ]
    found: dict[tuple[str, str], list[str]] = {}
    for location, match in sorted(matches, key=lambda pair: bool(pair[1][2])):
        found.setdefault((location, match[1]), []).append(match[3])
    distinct = {key: _last_of_each(reasons) for key, reasons in found.items()}

    def explained(buffer: BufferReport) -> BufferReport:
        reasons = distinct.get((buffer.location.text, buffer.type))
        if not reasons or buffer.kind not in ("heap", "slot", "workgroup"):
            return buffer
        return replace(buffer, reasons=_last_of_each(buffer.reasons + reasons))

    return Report(
        tuple(
            replace(each, buffers=tuple(map(explained, each.buffers))) for each in report.functions
        )
    )


def _last_of_each(reasons: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(reversed(reasons)))[::-1]
