"""Writes a stream: an `scf.for` over ticks, with an `scf.if` around ops that fire together.

Guards stand in for a peeled start and end, whose code would grow with the square of the depth.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import groupby

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.model.records import Value
from mlir_memopt.model.sizes import Size, as_int
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.control_flow import compare, when
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.transforms.slice.line_buffers import LineBuffer, Upkeep
from mlir_memopt.transforms.slice.op_writer import Holding, OpWriter, allocate, size_of
from mlir_memopt.transforms.slice.skew import Firings
from mlir_memopt.transforms.slice.stream_plan import Stage, Stream

_MAX_UNROLLED_COPIES = 2


def write_stream(rewriter: Rewriter, stream: Stream, builder: Builder) -> None:
    _StreamWriter(rewriter, stream, builder).write()


class _StreamWriter:
    def __init__(self, rewriter: Rewriter, stream: Stream, builder: Builder) -> None:
        self._rewriter, self._stream = rewriter, stream
        self._builder = builder
        self._heights = {buffer: self._height(line) for buffer, line in stream.lines.items()}
        self._storage = {
            buffer: self._allocate(line, builder)
            for buffer, line in stream.lines.items()
            if line.upkeep is not Upkeep.NONE
        }
        self._ticks = _tick_count(builder, [stage.firings for stage in stream.stages])
        body = builder.loop(0, self._ticks, 1).body
        self._tick = size_of(body.arguments[0])
        self._body = rewriter.builder(body.terminator, builder.origin)

    def write(self) -> None:
        self._write_slides()
        end = 0
        for block in self._stream.blocks:
            end += len(block)
            for buffer in self._buffers_of(block):
                line = self._stream.lines[buffer]
                if buffer not in self._storage and line.shrunk.columns.last >= end:
                    self._storage[buffer] = self._allocate(line, self._body)
            self._body.origin = max(block, key=lambda stage: stage.cut.op.work).step.op
            self._write_block(block)

    def _write_block(self, block: Sequence[Stage]) -> None:
        firings = block[0].firings
        if firings.number is None:
            builder, firing = self._guard(firings.first, firings.period, None)
            begin, count = firing * firings.chunk - firings.skip, firings.chunk
            end = _arithmetic(builder, "minsi", begin + count, firings.extent)
            begin = _arithmetic(builder, "maxsi", begin, 0) if firings.skip else begin
            builder = when(builder, compare(builder, "slt", *map(builder.index, (begin, end))))
            self._write_ops(
                builder, block, firing, [(begin, end - begin if count > 1 else 1)] * len(block)
            )
            return
        for run in _runs_of_one_shape(block, firings.number):
            builder, firing = self._guard(firings.tick(run.start), firings.period, len(run))
            spans = (stage.firings.iterations(run.start) for stage in block)
            ranges = [
                (firing * stage.firings.chunk + span.start, len(span))
                for stage, span in zip(block, spans, strict=True)
            ]
            self._write_ops(builder, block, firing + run.start, ranges)

    def _write_ops(
        self,
        builder: Builder,
        block: Sequence[Stage],
        firing: Size,
        ranges: Sequence[tuple[Size, Size]],
    ) -> None:
        writer = OpWriter(self._rewriter, builder.before)
        for stage, (begin, count) in zip(block, ranges, strict=True):
            for buffer in self._buffers_of([stage]):
                if buffer not in writer.holdings:
                    line = self._stream.lines[buffer]
                    writer.holdings[buffer] = self._holding(builder, line, stage.firings, firing)
            writer.write(stage.cut, begin, count)

    def _height(self, line: LineBuffer) -> Size:
        """Its lines. If the buffer has no more than those at run time, it is held whole instead."""
        shrunk, lines = line.shrunk, line.shrunk.lines(line.width)
        if not shrunk.is_clipped:
            return lines
        return _arithmetic(self._builder, "minsi", shrunk.all_lines, lines)

    def _moves(self, builder: Builder, line: LineBuffer) -> Value:
        """Whether a buffer of dynamic length is too long to be held whole."""
        sizes = (self._heights[line.shrunk.buffer], line.shrunk.all_lines)
        return compare(builder, "slt", *map(builder.index, sizes))

    def _allocate(self, line: LineBuffer, builder: Builder) -> Value:
        lines = self._heights[line.shrunk.buffer]
        return allocate(self._rewriter, line.shrunk, lines, builder.before)

    def _holding(
        self, builder: Builder, line: LineBuffer, firings: Firings, firing: Size
    ) -> Holding:
        shrunk = line.shrunk
        storage = self._storage.get(shrunk.buffer) or self._allocate(line, builder)
        lines = shrunk.lines(line.width)
        width = self._heights[shrunk.buffer] * (line.width // as_int(lines))
        if line.upkeep is Upkeep.RING:
            return Holding(shrunk, storage, width, 0, line.width)
        origin = self._origin(builder, line, firings, firing)
        if shrunk.is_clipped and lines != 1:
            choices = [self._moves(builder, line), builder.index(origin), builder.index(0)]
            origin = size_of(builder.op("arith.select", choices, choices[1].handle.type).result)
        return Holding(shrunk, storage, width, origin)

    def _origin(self, builder: Builder, line: LineBuffer, firings: Firings, firing: Size) -> Size:
        """It is stated by the firing where it can be, so that operands get static offsets."""
        moves: Size
        if isinstance(firing, int):
            moves = (firings.tick(firing) - line.phase) // line.period
        elif firings.period % line.period == 0:
            moves = (
                firing * (firings.period // line.period)
                + (firings.first - line.phase) // line.period
            )
        else:
            moves = (
                _arithmetic(builder, "divui", self._tick + line.period - line.phase, line.period)
                - 1
            )
        return moves * line.shrunk.columns.advance + line.shrunk.low

    def _write_slides(self) -> None:
        """A buffer slides from just after its first use through its last."""
        by_ticks: dict[tuple[int, int, int | None], list[LineBuffer]] = defaultdict(list)
        for line in self._stream.lines.values():
            if line.carried:
                users = [visit.firings for visit in line.visits]
                first = min(firings.first for firings in users) + 1
                first += (line.phase - first) % line.period
                lasts = [f.tick(f.number - 1) for f in users if f.number is not None]
                number = (
                    (max(lasts) - first) // line.period + 1 if len(lasts) == len(users) else None
                )
                if number is None or number > 0:
                    by_ticks[first, line.period, number].append(line)
        for ticks, lines in by_ticks.items():
            builder, _ = self._guard(*ticks)
            for line in lines:
                builder.origin = line.shrunk.buffer.op
                is_clipped = line.shrunk.is_clipped
                self._slide(
                    when(builder, self._moves(builder, line)) if is_clipped else builder, line
                )

    def _slide(self, builder: Builder, line: LineBuffer) -> None:
        """In pieces of one advance, since the two sides of a copy must not overlap."""
        shrunk, storage = line.shrunk, self._storage[line.shrunk.buffer]
        advance, shape = shrunk.columns.advance, shrunk.shape(self._heights[shrunk.buffer])

        def view(builder: Builder, column: Size, columns: int) -> Value:
            offsets: list[Size] = [0] * len(shape)
            sizes = list(shape)
            offsets[shrunk.dimension], sizes[shrunk.dimension] = map(
                shrunk.lines, (column, columns)
            )
            return builder.subview(storage, offsets, sizes)

        def copy(builder: Builder, column: Size, columns: int) -> None:
            builder.copy(view(builder, column + advance, columns), view(builder, column, columns))

        pieces, rest = divmod(line.carried, advance)
        if pieces > _MAX_UNROLLED_COPIES:
            body = builder.loop(0, pieces, 1).body
            inside = self._rewriter.builder(body.terminator, builder.origin)
            copy(inside, size_of(body.arguments[0]) * advance, advance)
        else:
            for piece in range(pieces):
                copy(builder, piece * advance, advance)
        if rest:
            copy(builder, pieces * advance, rest)

    def _guard(self, first: int, period: int, number: int | None) -> tuple[Builder, Size]:
        """A builder for `number` ticks, `period` apart from `first` on, and which of them it is."""
        body, since = self._body, self._tick - first
        span = None if number is None else (number - 1) * period + 1
        tests: list[tuple[str, Size, Size]] = []
        if span == 1:
            tests.append(("eq", self._tick, first))
        elif span is not None and not (
            isinstance(self._ticks, int) and first + span + period > self._ticks
        ):
            tests.append(("ult", since, span))  # Before `first`, the difference wraps around.
        elif first:
            tests.append(("sge", self._tick, first))
        if span != 1 and period > 1:
            tests.append(("eq", _arithmetic(body, "remui", self._tick, period), first % period))
        flags = [compare(body, name, body.index(a), body.index(b)) for name, a, b in tests]
        if flags:
            body = when(body, reduce(lambda a, b: self._body.arithmetic("andi", a, b), flags))
        if span == 1:
            return body, 0
        return body, since if period == 1 else _arithmetic(body, "divui", since, period)

    def _buffers_of(self, stages: Sequence[Stage]) -> Iterator[Buffer]:
        buffers = (use.buffer for stage in stages for use in stage.cut.op.uses)
        return (buffer for buffer in buffers if buffer in self._stream.lines)


def _runs_of_one_shape(block: Sequence[Stage], number: int) -> Iterator[range]:
    """The firings, with a short first or last one apart, so that all shapes stay static."""
    parts = [part for part in (range(1), range(1, number - 1), range(1, number)[-1:]) if part]
    for is_full, run in groupby(
        parts,
        lambda part: all(len(s.firings.iterations(part.start)) == s.firings.chunk for s in block),
    ):
        alike = list(run)
        yield from [range(alike[0].start, alike[-1].stop)] if is_full else alike


def _tick_count(builder: Builder, all_firings: Sequence[Firings]) -> Size:
    static = max((f.tick(f.number - 1) + 1 for f in all_firings if f.number), default=0)
    ends = {
        f.first + f.period * _firing_count(builder, f): None
        for f in dict.fromkeys(all_firings)
        if f.number is None
    }
    return reduce(
        lambda a, b: _arithmetic(builder, "maxsi", a, b), [*ends, *[static] * bool(static)]
    )


def _firing_count(builder: Builder, firings: Firings) -> Size:
    rounded = firings.extent + firings.skip + firings.chunk - 1
    return rounded if firings.chunk == 1 else _arithmetic(builder, "divsi", rounded, firings.chunk)


def _arithmetic(builder: Builder, name: str, left: Size, right: Size) -> Size:
    return size_of(builder.arithmetic(name, builder.index(left), builder.index(right)))
