"""A report in the formats of other tools: Perfetto's traces and MiniMalloc's problems."""

import json
from collections.abc import Iterator
from typing import Any

from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.report.figures import BufferReport, FunctionFigures, Functions
from mlir_memopt.report.places import Places
from mlir_memopt.report.tables import pair_up


def placed_buffers(function: FunctionFigures) -> dict[int, BufferReport]:
    """The heap buffers and slots that get allocated, by index, without arenas."""
    return {
        index: buffer
        for index, buffer in enumerate(function.buffers)
        if buffer.kind in ("heap", "slot") and not buffer.is_arena and buffer.total.value != 0
    }


def spaces_of(function: FunctionFigures) -> list[str]:
    """The memory spaces that hold placed buffers, the default one first."""
    return sorted({buffer.space for buffer in placed_buffers(function).values()})


def as_lifetimes(function: FunctionFigures, space: str) -> str:
    """MiniMalloc's CSV for one memory space. Its intervals leave out their upper end."""
    buffers = {i: each for i, each in placed_buffers(function).items() if each.space == space}
    is_aligned = any(buffer.alignment for buffer in buffers.values())
    lines = ["id,lower,upper,size" + ",alignment" * is_aligned]
    for index, buffer in buffers.items():
        if buffer.total.value is None:
            problem = f"the size of {buffer.type} is not a number: {buffer.total.reason}"
            raise MemoptError(f"cannot list lifetimes, as {problem}", buffer.location)
        line = f"{index},{buffer.first},{buffer.last + 1},{buffer.total.value}"
        lines.append(line + f",{buffer.alignment or 1}" * is_aligned)
    return "\n".join(lines) + "\n"


def as_trace(functions: Functions, before: Functions, places: Places) -> str:
    """Trace events, with a process for each function and a microsecond for each op."""
    processes: list[tuple[str, FunctionFigures]] = []
    for function, earlier in pair_up(functions, before):
        if earlier:
            processes.append((f"@{function.name} before optimizing", earlier))
        processes.append((f"@{function.name}", function))
    events = [
        event | {"pid": number, "tid": number}
        for number, (name, function) in enumerate(processes, start=1)
        for event in _events(name, function, places)
    ]
    return json.dumps({"traceEvents": events}) + "\n"


def _events(name: str, function: FunctionFigures, places: Places) -> Iterator[dict[str, Any]]:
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
