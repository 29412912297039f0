"""A report in the formats of other tools: Perfetto's traces and MiniMalloc's problems."""

import json
from collections.abc import Iterator
from typing import Any

from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.report.places import Places
from mlir_memopt.report.reports import BufferReport, FunctionReport, Report
from mlir_memopt.report.tables import pair_up


def placed_buffers(function: FunctionReport) -> dict[int, BufferReport]:
    """The heap buffers and slots that get allocated, by index. An arena is only their container."""
    return {
        index: buffer
        for index, buffer in enumerate(function.buffers)
        if buffer.kind in ("heap", "slot") and not buffer.is_arena and buffer.total.value != 0
    }


def as_lifetimes(function: FunctionReport) -> str:
    """MiniMalloc's CSV. Its intervals leave out their upper end."""
    lines = ["id,lower,upper,size"]
    for index, buffer in placed_buffers(function).items():
        if buffer.total.value is None:
            problem = f"the size of {buffer.type} is not a number: {buffer.total.reason}"
            raise MemoptError(f"cannot list lifetimes, as {problem}", buffer.location)
        lines.append(f"{index},{buffer.first},{buffer.last + 1},{buffer.total.value}")
    return "\n".join(lines) + "\n"


def as_trace(report: Report, before: Report | None, places: Places) -> str:
    """Trace events, with a process for each function and a microsecond for each op."""
    processes: list[tuple[str, FunctionReport]] = []
    for function, earlier in pair_up(report, before):
        if earlier:
            processes.append((f"@{function.name} before optimizing", earlier))
        processes.append((f"@{function.name}", function))
    events = [
        event | {"pid": number, "tid": number}
        for number, (name, function) in enumerate(processes, start=1)
        for event in _events(name, function, places)
    ]
    return json.dumps({"traceEvents": events}) + "\n"


def _events(name: str, function: FunctionReport, places: Places) -> Iterator[dict[str, Any]]:
    yield {"ph": "M", "name": "process_name", "args": {"name": name}}
    ending = [(function.op_count, 0)] if function.timeline else []
    for position, level in [*function.timeline, *ending]:
        yield {"ph": "C", "name": "live", "ts": position, "args": {"bytes": level}}
    if function.peak_position is not None:
        mark = f"peak {function.peak}"
        yield {"ph": "i", "s": "p", "name": mark, "ts": function.peak_position}
    # Lifetimes overlap without nesting, which only asynchronous events may do.
    for index, buffer in placed_buffers(function).items():
        label = places.line_of(buffer.location).label
        span = {"cat": "buffer", "name": label, "id2": {"local": hex(index)}}
        details = {"type": buffer.type, "bytes": buffer.total.value, "size": str(buffer.total)}
        yield span | {"ph": "b", "ts": buffer.first, "args": details}
        yield span | {"ph": "e", "ts": buffer.last + 1}
