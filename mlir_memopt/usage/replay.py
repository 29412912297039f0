"""Follows a simulation top-down: the bytes held at each op, and who holds them at the peak."""

from typing import TypeVar

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.model.records import Op
from mlir_memopt.model.semantics import Kind
from mlir_memopt.model.sizes import Size, estimate, total
from mlir_memopt.usage.events import (
    Allocate,
    BlockGraph,
    Call,
    Either,
    Event,
    Free,
    Repeat,
    Scope,
)
from mlir_memopt.usage.simulation import Peak, Rise, Simulation

K = TypeVar("K")


class History:
    """`steps` has the positions at which the level changes. A loop shows its worst iteration."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._during: dict[int, int] = {}
        self._from: dict[int, int] = {0: 0}
        self._follow(simulation.body, 0)
        self.steps: list[tuple[int, int]] = []
        level = 0
        for position in sorted({*self._from, *self._during}):
            level = self._from.get(position, level)
            shown = max(level, self._during.get(position, level))
            if not self.steps or self.steps[-1][1] != shown:
                self.steps.append((position, shown))

    def _follow(self, events: list[Event], level: int) -> None:
        simulation = self._simulation
        for index, event in enumerate(events):
            op, net = event.op, estimate(simulation.nets[event])
            match event:
                case Allocate():
                    _raise(self._during, op.start, level + net)
                case Call():
                    peaks = [estimate(peak.level) for peak in simulation.scales.call(op).peaks]
                    _raise(self._during, op.start, level + max(peaks, default=0))
                case Repeat() if event.trips != 0:
                    last = level + max(0, net - _net(simulation, event.body))
                    self._enter(event.body, last)
                case Scope():
                    self._enter(event.body, level)
                case Either():
                    for arm in event.arms:
                        self._enter(arm, level)
                case BlockGraph():
                    for block, (entry, _) in zip(
                        event.blocks, simulation.entries[event], strict=True
                    ):
                        self._enter(block, level + estimate(entry))
            level += net
            if index + 1 == len(events) or events[index + 1].op is not op:
                _raise(self._from, op.end + 1, level)

    def _enter(self, events: list[Event], level: int) -> None:
        if events:
            _raise(self._from, events[0].op.block.start, level)
            self._follow(events, level)


class Holdings:
    """What makes up a peak: live instances of buffers, and bytes that callees hold."""

    def __init__(self, simulation: Simulation, memory: Memory, peak: Peak) -> None:
        self._simulation = simulation
        self._memory = memory
        self.instances: dict[Buffer, Size] = {}
        self.in_calls: dict[Op, Size] = {}
        self.op = memory.function.op
        """Where the peak is reached."""
        events, step = simulation.body, peak.path
        while step:
            self._run(events[: events.index(step.event)], 1)
            events, self.op = self._enter(step), step.event.op
            step = step.rest
        if self.op.kind is Kind.CALL:
            weigh = simulation.scales.weigh
            own = total(weigh(buffer).bytes * count for buffer, count in self.instances.items())
            _add(self.in_calls, self.op, peak.level - own - total(self.in_calls.values()))

    def _enter(self, step: Rise) -> list[Event]:
        """Run what an event does before it reaches its peak, and return the part that does."""
        match event := step.event:
            case Allocate():
                _add(self.instances, event.buffer, 1)
            case Repeat():
                if _net(self._simulation, event.body) > 0:
                    self._run(event.body, event.trips - 1)
                return event.body
            case Scope():
                return event.body
            case Either():
                return event.arms[step.part]
            case BlockGraph():
                self._run_blocks(event, self._simulation.entries[event][step.part][1], 1)
                return event.blocks[step.part]
        return []

    def _run(self, events: list[Event], times: Size) -> None:
        simulation = self._simulation
        for event in events:
            net = simulation.nets[event]
            match event:
                case Allocate():
                    _add(self.instances, event.buffer, times)
                case Free() if net:
                    self._free(event, times)
                case Call():
                    self._call(event.op, net, times)
                case Repeat() if net:
                    self._run(event.body, times * event.trips)
                case Scope() if event.op.kind is Kind.TASK:
                    _add(self.in_calls, event.op, net * times)
                case Scope():
                    self._run(event.body, times)
                case Either():
                    self._run(max(event.arms, key=lambda arm: _net(simulation, arm)), times)
                case BlockGraph():
                    self._run_blocks(event, self._worst_exit(event), times)

    def _run_blocks(self, graph: BlockGraph, last: int, times: Size) -> None:
        path = []
        while last >= 0:
            path.append(graph.blocks[last])
            last = self._simulation.entries[graph][last][1]
        for block in reversed(path):
            self._run(block, times)

    def _worst_exit(self, graph: BlockGraph) -> int:
        entries = self._simulation.entries[graph]
        return max(
            (index for index, targets in enumerate(graph.successors) if not targets),
            key=lambda i: estimate(entries[i][0]) + _net(self._simulation, graph.blocks[i]),
            default=-1,
        )

    def _call(self, call: Op, net: Size, times: Size) -> None:
        for result in call.results:
            for buffer in self._memory.roots.get(result, ()):
                size = self._simulation.scales.weigh(buffer).bytes if buffer.value is result else 0
                if size and estimate(size) <= estimate(net):
                    _add(self.instances, buffer, times)
                    net -= size
        _add(self.in_calls, call, net * times)

    def _free(self, free: Free, times: Size) -> None:
        """The oldest candidates go first."""
        for buffer in sorted(free.candidates, key=lambda buffer: buffer.op.start):
            freed = min(times, self.instances.get(buffer, 0), key=estimate)
            _add(self.instances, buffer, -freed)
            times -= freed


def _net(simulation: Simulation, events: list[Event]) -> int:
    return sum(estimate(simulation.nets[event]) for event in events)


def _raise(levels: dict[int, int], position: int, level: int) -> None:
    levels[position] = max(level, levels.get(position, level))


def _add(sizes: dict[K, Size], key: K, size: Size) -> None:
    if result := sizes.pop(key, 0) + size:
        sizes[key] = result
