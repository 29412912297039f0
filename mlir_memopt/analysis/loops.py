"""The bounds and trip counts of loops."""

from typing import NamedTuple

from mlir_memopt.analysis.scalars import Scalars
from mlir_memopt.model.records import Op
from mlir_memopt.model.sizes import Size, divide, product


class Bounds(NamedTuple):
    lower: Size
    upper: Size
    step: Size

    @property
    def trips(self) -> Size | None:
        """A formula holds wherever it is not negative."""
        length = self.upper - self.lower
        if isinstance(length, int) and isinstance(self.step, int) and self.step > 0:
            return max(0, -(-length // self.step))
        return divide(length, self.step)


def bounds_of(loop: Op, scalars: Scalars) -> list[Bounds] | None:
    """The range of each induction variable, which are the first arguments of the body."""
    lower: list[Size] | None
    upper: list[Size] | None
    match loop.name:
        case "scf.for" | "scf.parallel" if not loop.has("unsignedCmp"):
            rank = len(loop.body.arguments) if loop.name == "scf.parallel" else 1
            values = [scalars.value(operand) for operand in loop.operands[: 3 * rank]]
            lower, upper, steps = values[:rank], values[rank : 2 * rank], values[2 * rank :]
        case "scf.forall":
            names = ("staticLowerBound", "staticUpperBound", "staticStep")
            lower, upper, steps = scalars.mixed(loop, names, 0)
        case "affine.for" | "affine.parallel":
            plural = "s" if loop.name == "affine.parallel" else ""
            lower_map = loop.attribute(f"lowerBound{plural}Map")
            upper_map = loop.attribute(f"upperBound{plural}Map")
            split = lower_map.value.n_inputs
            lower = scalars.apply(lower_map, loop.operands[:split])
            upper = scalars.apply(upper_map, loop.operands[split:][: upper_map.value.n_inputs])
            step = loop.attribute(f"step{plural}")
            steps = [entry.value for entry in step] if plural else [step.value]
        case _:
            return None
    if lower is None or upper is None or not len(lower) == len(upper) == len(steps):
        return None
    return [Bounds(*bounds) for bounds in zip(lower, upper, steps, strict=True)]


def trip_count(loop: Op, scalars: Scalars) -> Size | None:
    bounds = bounds_of(loop, scalars)
    if bounds is None:
        return None
    trips = [dimension.trips for dimension in bounds]
    if 0 in trips:
        return 0
    return None if None in trips else product(count for count in trips if count is not None)
