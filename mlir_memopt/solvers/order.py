"""Orders steps for a low peak: several cheap schedulers, and one simulator to score them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from heapq import heapify, heappop, heappush
from typing import NamedTuple, TypeAlias

from mlir_memopt.solvers.spans import stack_up

_Edge: TypeAlias = tuple[int, int | None]
"""An earlier step, and the wish that asks to follow it unless a dependence does."""


@dataclass(frozen=True)
class Graph:
    """Steps 0 to n - 1, in a valid order. The last one stays last."""

    predecessors: Sequence[Sequence[int]]
    buffers: Sequence[tuple[int, Sequence[int]]]
    """The bytes of each buffer, and the steps that need it."""
    extra: Sequence[int]
    """By step, bytes that are live only during it."""


def best_order(graph: Graph) -> list[int]:
    """Never worse than the given order, which wins ties."""
    given = list(range(len(graph.extra)))
    return min((given, _on_demand(graph), _frees_first(graph)), key=lambda o: peak(graph, o))


def peak(graph: Graph, order: Sequence[int]) -> int:
    ranks = [0] * len(order)
    for rank, step in enumerate(order):
        ranks[step] = rank
    spans = []
    for size, steps in graph.buffers:
        times = [ranks[step] for step in steps]
        spans.append((min(times), max(times), size))
    levels = stack_up(spans, len(order))
    return max(level + graph.extra[step] for level, step in zip(levels, order, strict=True))


def _on_demand(graph: Graph) -> list[int]:
    """Depth first from the steps that nothing waits for: each runs just before it is needed."""
    count = len(graph.extra)
    awaited = {step for earlier in graph.predecessors[:-1] for step in earlier}
    pending = [step for step in reversed(range(count)) if step not in awaited]
    order, visited = [], [False] * count
    depths: list[int] = []
    for earlier in graph.predecessors:
        depths.append(max((depths[step] + 1 for step in earlier), default=0))
    while pending:
        step = pending.pop()
        if step < 0:
            order.append(~step)
        elif not visited[step]:
            visited[step] = True
            pending.append(~step)
            # The end of the longest chain first, so that a fill does not wait for all of it.
            pending += sorted(graph.predecessors[step], key=depths.__getitem__)
    return order


def _frees_first(graph: Graph) -> list[int]:
    """The given order, but a step that frees as much as it allocates runs as soon as it can."""
    count = len(graph.extra)
    successors: list[list[int]] = [[] for _ in range(count)]
    for step, earlier in enumerate(graph.predecessors):
        for predecessor in earlier:
            successors[predecessor].append(step)
    needs: list[list[int]] = [[] for _ in range(count)]
    growth = [0] * count
    for buffer, (size, steps) in enumerate(graph.buffers):
        for step in steps:
            needs[step].append(buffer)
            growth[step] += size * (len(steps) > 1)
    waiting = [len(earlier) for earlier in graph.predecessors]
    users = [len(steps) for _, steps in graph.buffers]
    is_done = [False] * count

    ready = [(growth[step] > 0, step) for step in range(count - 1) if not waiting[step]]
    heapify(ready)
    order = []
    while ready:
        step = heappop(ready)[1]
        if is_done[step]:
            continue
        is_done[step] = True
        order.append(step)
        changed: list[int] = []
        for buffer in needs[step]:
            size, steps = graph.buffers[buffer]
            users[buffer] -= 1
            # The others no longer allocate it after its first use, and the last one frees it.
            if credit := (users[buffer] == len(steps) - 1) + (users[buffer] == 1):
                changed += steps
                for other in steps:
                    growth[other] -= size * credit
        for successor in successors[step]:
            waiting[successor] -= 1
        for other in changed + successors[step]:
            if not waiting[other] and not is_done[other] and other != count - 1:
                heappush(ready, (growth[other] > 0, other))
    return [*order, count - 1]


class Wish(NamedTuple):
    """That a step come after some others, which no dependence asks for."""

    step: int
    after: Sequence[int]
    worth: int


def order_with(
    predecessors: Sequence[Sequence[int]], wishes: Sequence[Wish]
) -> tuple[list[int], set[int]]:
    """The given order, with steps delayed as wished. Also the wishes, by index, that are denied.

    Of the wishes on a cycle, the one of least worth is denied. The last step stays last.
    """
    last = len(predecessors) - 1
    edges: list[list[_Edge]] = [[(step, None) for step in earlier] for earlier in predecessors]
    for index, wish in enumerate(wishes):
        edges[wish.step] += [(step, index) for step in wish.after]
    waiting = [dict.fromkeys(incoming) for incoming in edges]
    successors: list[list[tuple[int, int | None]]] = [[] for _ in edges]
    for step, incoming in enumerate(waiting):
        for earlier, origin in incoming:
            successors[earlier].append((step, origin))

    ready = [step for step in range(last) if not waiting[step]]
    order: list[int] = []
    denied: set[int] = set()
    blocked = 0
    while len(order) < last:
        if ready:
            order.append(done := heappop(ready))
            released = [(step, (done, origin)) for step, origin in successors[done]]
        else:
            blocked = next(step for step in range(blocked, last) if waiting[step])
            index = min(_wishes_on_cycle(waiting, blocked), key=lambda i: wishes[i].worth)
            denied.add(index)
            released = [(wishes[index].step, (step, index)) for step in wishes[index].after]
        for step, edge in released:
            if edge in waiting[step]:
                del waiting[step][edge]
                if not waiting[step] and step != last:
                    heappush(ready, step)
    return [*order, last], denied


def _wishes_on_cycle(waiting: Sequence[Mapping[_Edge, None]], step: int) -> list[int]:
    """When no step is ready, following what each waits for comes round to one again."""
    path: list[int | None] = []
    seen: dict[int, int] = {}
    while step not in seen:
        seen[step] = len(path)
        step, wish = next(iter(waiting[step]))
        path.append(wish)
    return [wish for wish in path[seen[step] :] if wish is not None]
