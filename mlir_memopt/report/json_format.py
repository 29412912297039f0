"""Version 1 of the JSON format. Keys may be added to it; none may go or change its meaning."""

import json
from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

from mlir_memopt.diagnostics import Frame, Location, MemoptError
from mlir_memopt.report.amounts import Amount, rank
from mlir_memopt.report.choices import Choice
from mlir_memopt.report.figures import (
    NOT_RECORDED,
    Blocker,
    BufferReport,
    FunctionFigures,
    Functions,
    LocationReport,
    SpaceReport,
)
from mlir_memopt.report.json_schema import REPORT, check_types

VERSION = 1

_Object: TypeAlias = dict[str, Any]
_Function = TypeVar("_Function", bound=FunctionFigures)


def write_json(functions: Functions, before: Functions = (), choices: Sequence[Choice] = ()) -> str:
    """`before` is the same module before it was optimized."""
    document: _Object = {"version": VERSION, "functions": [*map(_function, functions)]}
    if before:
        document["functionsBefore"] = [*map(_function, before)]
    if choices:
        document["tradeOff"] = [
            {"budget": budget, "peakRequestedBytes": peak, "addedTime": round(added_time, 4)}
            for budget, peak, added_time in choices
        ]
    document["frames"] = {
        location.text: [[each.file, each.line, each.column, each.name] for each in location.frames]
        for function in (*functions, *before)
        for location in function.all_locations()
    }
    return json.dumps(document) + "\n"


def read_json(text: str, record: type[_Function]) -> tuple[_Function, ...]:
    """The functions of a report, as instances of `record`."""
    try:
        document = json.loads(text)
        if check_types(document, {"version": int})["version"] != VERSION:
            raise MemoptError(f"the report has version {document['version']}, not {VERSION}")
        reader = _JsonReader(check_types(document, REPORT)["frames"])
        return tuple(reader.function(each, record) for each in document["functions"])
    except KeyError as error:
        raise MemoptError(f"this is not a memory report: it lacks the key {error}") from None
    except (
        ValueError,
        TypeError,
        AttributeError,
        IndexError,
        OverflowError,
        RecursionError,
    ) as error:
        raise MemoptError(f"this is not a memory report: {error}") from None


def _amount(key: str, amount: Amount, unit: str = "Bytes") -> _Object:
    if amount.value is not None:
        return {f"{key}{unit}": amount.value}
    return {f"{key}{unit}": None, f"{key}Formula": amount.formula, f"{key}Reason": amount.reason}


def _function(function: FunctionFigures) -> _Object:
    places = {each.location.text: each for each in function.locations}
    unknown = {text: each.used for text, each in places.items() if each.used.value is None}
    return {
        "name": function.name,
        "location": function.location.text,
        "isPublic": function.is_public,
        **_amount("peak", function.peak),
        **_amount("peakRequested", function.peak_requested),
        "peakIsExact": function.peak.value is not None and not function.peak_caveats,
        "peakCaveats": function.peak_caveats,
        "peakPosition": function.peak_position,
        "peakLocation": function.peak_location and function.peak_location.text,
        **_amount("allocated", function.allocated),
        **_amount("allocations", function.allocations, unit=""),
        **_amount("stack", function.stack),
        **_amount("workgroup", function.workgroup),
        **_amount("lastUsePeak", function.last_use_peak),
        **_amount("argument", function.arguments),
        **_amount("constant", function.constants),
        **_amount("global", function.globals),
        "peakNeedsShapes": function.needs_shapes,
        "peakBoundBytes": function.peak_bound,
        "registers": function.registers,
        "registersLocation": function.registers_location and function.registers_location.text,
        "spaces": [*map(_space, function.spaces)],
        "memoryUsagePerLoc": {text: each.used.value for text, each in places.items()},
        "buffersPerLoc": {text: each.buffers for text, each in places.items()},
        "positionsPerLoc": {text: each.positions for text, each in places.items()},
        "formulaPerLoc": {text: used.formula for text, used in unknown.items() if used.formula},
        "reasonPerLoc": {text: used.reason for text, used in unknown.items()},
        "registersPerLoc": {
            text: each.registers for text, each in places.items() if each.registers is not None
        },
        "buffers": [*map(_buffer, function.buffers)],
        "unknownOps": [*map(_blocker, function.blockers)],
        "opCount": function.op_count,
        "timeline": function.timeline,
    }


def _space(space: SpaceReport) -> _Object:
    return {
        "space": space.space,
        **_amount("peak", space.peak),
        **_amount("allocated", space.allocated),
        **_amount("stack", space.stack),
    }


def _buffer(buffer: BufferReport) -> _Object:
    fields = {
        "kind": buffer.kind,
        "type": buffer.type,
        "space": buffer.space,
        "location": buffer.location.text,
        **_amount("size", buffer.size),
        **_amount("count", buffer.count, unit=""),
        **_amount("total", buffer.total),
        **_amount("atPeak", buffer.at_peak),
        "first": buffer.first,
        "last": buffer.last,
        "reasons": buffer.reasons,
    }
    if buffer.alignment:
        fields["alignment"] = buffer.alignment
    if buffer.is_arena:
        fields |= {"isArena": True, "lowerBoundBytes": buffer.lower_bound}
    if buffer.arena is not None:
        fields |= {"arena": buffer.arena, "offset": buffer.offset}
    return fields


def _blocker(blocker: Blocker) -> _Object:
    return {
        "op": blocker.op,
        "location": blocker.location.text,
        **_amount("blocked", blocker.blocked),
        "buffers": blocker.buffers,
    }


def _checked(value: int | None, formula: str | None, reason: str | None) -> Amount:
    amount = Amount(value, formula, reason)
    rank(amount)  # Raises `ValueError` if the formula is malformed.
    return amount


def _read_amount(fields: _Object, key: str, unit: str = "Bytes") -> Amount:
    return _checked(fields[f"{key}{unit}"], fields.get(f"{key}Formula"), fields.get(f"{key}Reason"))


def _read_added_amount(fields: _Object, key: str) -> Amount:
    """One that the first release did not write."""
    return _read_amount(fields, key) if f"{key}Bytes" in fields else NOT_RECORDED


class _JsonReader:
    def __init__(self, frames: _Object) -> None:
        self._locations = {
            text: Location(text, tuple(Frame(*frame[:4]) for frame in stack))
            for text, stack in frames.items()
        }

    def function(self, fields: _Object, record: type[_Function]) -> _Function:
        return record(
            name=fields["name"],
            location=self._locations[fields["location"]],
            is_public=fields["isPublic"],
            peak=_read_amount(fields, "peak"),
            peak_requested=_read_amount(fields, "peakRequested"),
            peak_caveats=tuple(fields["peakCaveats"]),
            peak_position=fields["peakPosition"],
            peak_location=self._locations.get(fields["peakLocation"]),
            allocated=_read_amount(fields, "allocated"),
            allocations=_read_amount(fields, "allocations", unit=""),
            stack=_read_amount(fields, "stack"),
            workgroup=_read_amount(fields, "workgroup"),
            last_use_peak=_read_added_amount(fields, "lastUsePeak"),
            arguments=_read_added_amount(fields, "argument"),
            constants=_read_added_amount(fields, "constant"),
            globals=_read_added_amount(fields, "global"),
            needs_shapes=fields.get("peakNeedsShapes", False),
            peak_bound=fields.get("peakBoundBytes", fields["peakBytes"]),
            registers=fields["registers"],
            registers_location=self._locations.get(fields["registersLocation"]),
            spaces=tuple(map(self._space, fields["spaces"])),
            buffers=tuple(map(self._buffer, fields["buffers"])),
            locations=tuple(self._location(text, fields) for text in fields["memoryUsagePerLoc"]),
            blockers=tuple(map(self._blocker, fields["unknownOps"])),
            op_count=fields["opCount"],
            timeline=tuple((position, level) for position, level in fields["timeline"]),
        )

    def _space(self, fields: _Object) -> SpaceReport:
        amounts = (_read_amount(fields, key) for key in ("peak", "allocated", "stack"))
        return SpaceReport(fields["space"], *amounts)

    def _location(self, text: str, function: _Object) -> LocationReport:
        keys = ("memoryUsagePerLoc", "formulaPerLoc", "reasonPerLoc")
        indices = range(len(function["buffers"]))
        return LocationReport(
            self._locations[text],
            _checked(*(function[key].get(text) for key in keys)),
            tuple(indices[index] for index in function["buffersPerLoc"][text]),
            function["registersPerLoc"].get(text),
            tuple(function.get("positionsPerLoc", {}).get(text, ())),
        )

    def _buffer(self, fields: _Object) -> BufferReport:
        return BufferReport(
            kind=fields["kind"],
            type=fields["type"],
            space=fields["space"],
            location=self._locations[fields["location"]],
            size=_read_amount(fields, "size"),
            count=_read_amount(fields, "count", unit=""),
            total=_read_amount(fields, "total"),
            at_peak=_read_amount(fields, "atPeak"),
            first=fields["first"],
            last=fields["last"],
            is_arena=fields.get("isArena", False),
            lower_bound=fields.get("lowerBoundBytes"),
            arena=fields.get("arena"),
            offset=fields.get("offset"),
            reasons=tuple(fields["reasons"]),
            alignment=fields.get("alignment"),
        )

    def _blocker(self, fields: _Object) -> Blocker:
        location = self._locations[fields["location"]]
        return Blocker(fields["op"], location, _read_amount(fields, "blocked"), fields["buffers"])
