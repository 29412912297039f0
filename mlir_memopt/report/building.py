"""From a live module to a report."""

from collections.abc import Mapping, Sequence
from functools import cache
from math import gcd

from mlir_memopt.analysis.buffers import Origin, counted_space
from mlir_memopt.bindings import Handle
from mlir_memopt.diagnostics import Location
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.records import Op
from mlir_memopt.model.semantics import Kind
from mlir_memopt.model.sizes import NOMINAL_EXTENT, Size, Symbol, estimate, spell, terms_of, total
from mlir_memopt.passes.session import Session
from mlir_memopt.report.amounts import DEPENDS_ON_ARGUMENTS, Amount
from mlir_memopt.report.figures import (
    Blocker,
    BufferKind,
    BufferReport,
    LocationReport,
    SpaceReport,
)
from mlir_memopt.report.given_shapes import Shape, Shapes, open_symbols
from mlir_memopt.report.reports import FunctionReport, Report
from mlir_memopt.transforms.bufferize.bufferize import bufferize
from mlir_memopt.usage.formulas import Doubt
from mlir_memopt.usage.functions import BufferUsage, Figure, FunctionUsage, usage_of
from mlir_memopt.usage.registers import register_usage

_ONLY_NAMING = (Kind.HEAP, Kind.STACK, Kind.GLOBAL, Kind.VIEW)


def analyze(module: Handle, *, shapes: Mapping[int, Shape] | None = None) -> Report:
    """Report the memory of a module from any copy of the bindings. The module is not changed.

    `shapes` gives arguments by position, as in `{0: (8, 128), 2: 16}`: the sizes of a memref or
    tensor, or the value of an integer. Without it, what depends on them is reported as a formula.
    Tensor input is analysed as upstream's passes bufferize it. Raises `MemoptError`.
    """
    return build_report(module, Shapes(shapes or {}))


def build_report(module: Handle, shapes: Shapes) -> Report:
    session = Session(module.operation.clone(ip=False), emit=lambda _: None)
    bufferize(session)
    with session.working():
        program, reader = session.program, _Reader()
        reports = {
            usage.function: _FunctionBuilder(usage, reader).build()
            for usage in usage_of(program, shapes.resolve(program))
        }
        return Report(tuple(reports[function] for function in program.snapshot.functions))


class _Reader:
    """Caches the text of types and locations, which is slow to get from the bindings."""

    def __init__(self) -> None:
        self.type = cache(str)
        self._locations: dict[Handle, Location] = {}

    def location(self, handle: Handle) -> Location:
        key = handle.attr  # A location hashes by its wrapper; its attribute, by value.
        if key not in self._locations:
            self._locations[key] = read_location(handle)
        return self._locations[key]


class _FunctionBuilder:
    def __init__(self, usage: FunctionUsage, reader: _Reader) -> None:
        self._usage = usage
        self._reader = reader
        self._function = usage.function
        self._places: dict[Op, Location] = {}
        self._indices = {item.buffer: index for index, item in enumerate(usage.items)}

    def build(self) -> FunctionReport:
        usage, function = self._usage, self._function
        peak = self._figure(usage.peak)
        doubts = (usage.peak.doubt or usage.peak_requested.doubt, usage.account.uncounted)
        registers = register_usage(function)
        is_known = peak.value is not None or peak.formula is not None
        return FunctionReport(
            name=function.name,
            location=self._place(function.op),
            is_public=function.is_public,
            peak=peak,
            peak_requested=self._figure(usage.peak_requested),
            peak_caveats=tuple(self._explain(doubt) for doubt in doubts if doubt and is_known),
            peak_position=usage.peak_op.start if usage.peak_op else None,
            peak_location=self._place(usage.peak_op) if usage.peak_op else None,
            allocated=self._figure(usage.allocated),
            allocations=self._figure(usage.allocations),
            stack=self._figure(usage.stack),
            workgroup=self._figure(usage.workgroup),
            registers=registers.peak if registers else None,
            registers_location=self._place(registers.peak_op) if registers else None,
            spaces=tuple(
                SpaceReport(name, *map(self._figure, space)) for name, space in usage.spaces.items()
            ),
            buffers=tuple(map(self._buffer, usage.items)),
            locations=self._locations(registers.by_op if registers else {}),
            blockers=self._blockers(),
            op_count=len(function.ops),
            timeline=tuple(usage.timeline) if peak.value is not None else (),
            last_use_peak=self._figure(usage.last_use_peak),
            arguments=self._figure(usage.arguments),
            constants=self._amount(usage.globals.constant_bytes),
            globals=self._amount(usage.globals.mutable_bytes),
            needs_shapes=peak.value is None and (is_known or self._would_shapes_help()),
            peak_bound=usage.highest(usage.peak),
        )

    def _would_shapes_help(self) -> bool:
        """Tried out, since a division needs only its operands and a load can never be known."""
        values = dict.fromkeys(open_symbols(self._function), NOMINAL_EXTENT)
        return bool(values) and self._usage.has_numeric_peak_with(values)

    def _buffer(self, item: BufferUsage) -> BufferReport:
        buffer, arena, value = item.buffer, item.arena, item.value
        kind: BufferKind = buffer.origin.value if buffer else "slot" if arena else "call"
        is_argument = value is not None and value.op is None
        reason = (
            buffer.unrelocatable if buffer and buffer.origin is Origin.HEAP and not arena else None
        )
        size = self._amount(item.bytes)
        return BufferReport(
            kind=kind,
            type=self._reader.type(value.type.handle) if value else _callee_of(item.op),
            space=counted_space(value) if value else "",
            location=(
                self._reader.location(value.handle.location)
                if value and is_argument
                else self._place(item.op)
            ),
            size=size,
            count=self._amount(item.count),
            total=size if item.count == 1 else self._amount(item.bytes * item.count),
            at_peak=self._amount(item.at_peak),
            first=item.first,
            last=item.last,
            is_arena=bool(buffer and arena),
            lower_bound=arena.lower_bound if buffer and arena else None,
            arena=self._indices[arena.buffer] if arena and not buffer else None,
            offset=item.offset if isinstance(item.offset, int) else None,
            reasons=(reason,) if reason else (),
            alignment=_alignment(item) or None,
        )

    def _locations(self, registers: Mapping[Op, int]) -> tuple[LocationReport, ...]:
        used_by: dict[Op, list[int]] = {op: [] for op in registers}
        for index, item in enumerate(self._usage.items):
            for op in item.users:
                used_by.setdefault(op, []).append(index)
        ops_at: dict[str, list[Op]] = {}
        for op in sorted(used_by, key=lambda op: op.start):
            ops_at.setdefault(self._place(op).text, []).append(op)
        reports = []
        for ops in ops_at.values():
            indices = tuple(sorted({index for op in ops for index in used_by[op]}))
            most = max((registers[op] for op in ops if op in registers), default=None)
            positions = tuple(op.start for op in ops if op.kind not in _ONLY_NAMING)
            place = self._place(ops[0])
            reports.append(LocationReport(place, self._sum(indices), indices, most, positions))
        return tuple(reports)

    def _sum(self, indices: Sequence[int]) -> Amount:
        """The bytes of these items. A slot is left out if its whole arena is among them."""
        items = [self._usage.items[index] for index in indices]
        arenas = {item.arena for item in items if item.buffer and item.arena}
        counted = [item for item in items if item.buffer or item.arena not in arenas]
        return self._amount(total(item.bytes * item.count for item in counted))

    def _blockers(self) -> tuple[Blocker, ...]:
        blocked: dict[str, list[tuple[Op, Size]]] = {}
        for item in self._usage.items:
            buffer = item.buffer if item.buffer and item.buffer.origin is Origin.HEAP else None
            if buffer and (op := self._usage.account.unknown_user(buffer)):
                blocked.setdefault(op.name, []).append((op, item.bytes))
        totals = {name: total(size for _, size in each) for name, each in blocked.items()}
        return tuple(
            Blocker(name, self._place(each[0][0]), self._amount(totals[name]), len(each))
            for name, each in sorted(blocked.items(), key=lambda pair: -estimate(totals[pair[0]]))
        )

    def _amount(self, size: Size) -> Amount:
        return Amount(size) if isinstance(size, int) else self._figure(Figure([size]))

    def _figure(self, figure: Figure) -> Amount:
        match figure.candidates:
            case [int(number)]:
                return Amount(number)
        for size in figure.candidates:
            if doubt := self._usage.account.accounts.unknowns.find(size, self._function):
                return Amount(None, None, self._explain(doubt))
        formulas = [spell(size, self._name) for size in figure.candidates]
        formula = formulas[0] if len(formulas) == 1 else f"max({', '.join(formulas)})"
        return Amount(None, formula, DEPENDS_ON_ARGUMENTS)

    def _name(self, symbol: Symbol) -> str:
        argument = self._usage.account.memory.snapshot.values[symbol.value_id]
        suffix = "" if symbol.field == "scalar" else f".shape[{symbol.dimension}]"
        return f"arg{argument.index}{suffix}"

    def _explain(self, doubt: Doubt) -> str:
        return f"{doubt.message} ({self._place(doubt.op)})"

    def _place(self, op: Op) -> Location:
        if op not in self._places:
            self._places[op] = self._reader.location(op.handle.location)
        return self._places[op]


def _alignment(item: BufferUsage) -> int:
    if item.buffer or not item.arena:
        return item.buffer.stated_alignment if item.buffer else 0
    stated = item.arena.buffer.stated_alignment
    return stated and gcd(stated, *terms_of(item.offset or 0).values())


def _callee_of(op: Op) -> str:
    if op.kind is Kind.CALL:
        return f"call of @{op.attribute('callee').value}"
    return f"arena @{op.attribute('name').value}" if op.kind is Kind.GLOBAL else op.name
