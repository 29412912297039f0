"""An inner buffer, cut down to the columns that a loop needs at a time."""

from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.cost.levels import Scale, Storage
from mlir_memopt.model.sizes import Size, divide
from mlir_memopt.transforms.slice.bands import Axis


class Columns(NamedTuple):
    """Units `t0` to `t1` use the columns from `advance * t0 + low` to `advance * t1 + high`."""

    axis: Axis
    advance: int
    low: int
    high: int
    first: int
    last: int
    """The first and last op of the loop that need them."""

    def cover(self, other: "Columns") -> "Columns":
        low, high = min(self.low, other.low), max(self.high, other.high)
        first, last = min(self.first, other.first), max(self.last, other.last)
        return Columns(self.axis, self.advance, low, high, first, last)


class Shrunk:
    """It keeps its dimensions where the slices fall on their boundaries."""

    def __init__(self, buffer: Buffer, whole: StridedLayout, columns: Columns) -> None:
        self.buffer = buffer
        self.columns = columns
        (period, unit), sizes, strides = columns.axis, whole.sizes, whole.strides
        cut = next(
            d
            for d, stride in enumerate(strides)
            if stride == 1 or (stride != period and divide(unit * columns.advance, stride))
            if divide(period, stride) is not None
        )
        self._inside, self._line = sizes[cut + 1 :], strides[cut]
        rows = divide(whole.count, period) or 1
        self._outside = sizes[:cut] if sizes[cut] * self._line == period else (rows,)
        self.all_lines = divide(period, self._line) or 1
        """The size of the dimension that is cut, if it were whole."""
        self.dimension = len(self._outside)
        """The one that is cut."""

        line = divide(self._line, unit)
        line = line if isinstance(line, int) else 1
        self.low = columns.low // line * line
        self._halo = -((self.low - columns.high) // line) * line
        self.column = Storage(rows * unit * (buffer.type.element.bytes or 0), buffer.type.space)

    @property
    def is_clipped(self) -> bool:
        """Whether a loop allocates less than a slice if the buffer turns out to be shorter."""
        return not isinstance(self.all_lines, int)

    def width(self, length: Size) -> Size:
        """The columns that it keeps of each row, for a slice of `length` units."""
        return length * self.columns.advance + self._halo

    def lines(self, columns: Size) -> Size:
        """That many columns, as a size of the dimension that is cut."""
        lines = divide(columns * self.columns.axis.unit, self._line)
        assert lines is not None
        return lines

    def shape(self, lines: Size) -> list[Size]:
        return [*self._outside, lines, *self._inside]

    def size(self, scale: Scale, length: int) -> Size:
        return scale.size(self.column) * self.width(length)

    def bytes(self, scale: Scale, length: int) -> int:
        column = scale.weigh(self.column) if scale.size(self.buffer) != 0 else 0
        return column * (length * self.columns.advance + self._halo)
