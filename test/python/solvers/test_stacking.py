from hypothesis import given
from hypothesis import strategies as st

from mlir_memopt.solvers.offsets import place
from mlir_memopt.solvers.problem import Item, Placement, check_plan
from mlir_memopt.solvers.stacking import stack

numbers = st.integers(0, 12)


def stacked(items, offsets, sizes):
    starts = {}
    for index, under in stack(items, offsets):
        starts[index] = max((starts[other] + sizes[other] for other in under), default=0)
    return tuple(starts[index] for index in range(len(items)))


@given(st.lists(st.tuples(numbers, numbers, numbers, numbers), max_size=12))
def test_the_order_holds_at_other_sizes_and_loses_nothing_at_the_planned_ones(rows):
    planned = [Item(first, first + length, size + 1) for first, length, size, _ in rows]
    actual = [item._replace(size=row[3]) for item, row in zip(planned, rows, strict=True)]
    plan = place(planned)
    for items, limit in ((planned, plan.size), (actual, sum(item.size for item in actual))):
        offsets = stacked(planned, plan.offsets, [item.size for item in items])
        check_plan(items, Placement(offsets, limit, 0))
