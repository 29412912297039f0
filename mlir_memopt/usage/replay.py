"""Retraces a simulation, to find the live bytes at each op and the buffers live at the peak."""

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
from mlir_memopt.usage.simulation import Peak, PeakPath, Simulation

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
                    peaks = [estimate(peak.level) for peak in simulation.meter.call(op).peaks]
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
    """Splits a peak into the bytes of each buffer and of each call. They add up to the peak."""

    def __init__(self, simulation: Simulation, memory: Memory, peak: Peak) -> None:
        self._simulation = simulation
        self._memory = memory
        self._early_frees: dict[Free, Size] = {}
        self.in_buffers: dict[Buffer, Size] = {}
        self.in_calls: dict[Op, Size] = {}
        self.op = memory.function.op
        """Where the peak is reached."""
        events, step = simulation.body, peak.path
        while step:
            self._run(events[: events.index(step.event)], 1)
            events, self.op = self._enter(step), step.event.op
            step = step.rest
        # The rest is what a callee holds at this point, or what a bound on a formula has added.
        held = total([*self.in_buffers.values(), *self.in_calls.values()])
        _add(self.in_calls, self.op, peak.level - held)

    def _enter(self, step: PeakPath) -> list[Event]:
        """Run an event up to the body, arm or block that holds the peak, and return that part."""
        match event := step.event:
            case Allocate():
                _add(self.in_buffers, event.buffer, self._bytes(event.buffer))
            case Repeat():
                if _net(self._simulation, event.body) > 0:
                    self._repeat(event.body, event.trips - 1)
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
                    _add(self.in_buffers, event.buffer, net * times)
                case Free() if net:
                    self._free(event, -net * times)
                case Call():
                    self._call(event.op, net, times)
                case Repeat() if net:
                    self._repeat(event.body, times * event.trips)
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
                size = self._bytes(buffer) if buffer.value is result else 0
                if size and estimate(size) <= estimate(net):
                    _add(self.in_buffers, buffer, size * times)
                    net -= size
        _add(self.in_calls, call, net * times)

    def _repeat(self, body: list[Event], times: Size) -> None:
        """Run all iterations at once. A free of the previous iteration's buffer has to wait:

        scf.for ... iter_args(%old = %start) {
          memref.dealloc %old     // Nine of ten times this is %new, which is counted below.
          %new = memref.alloc()
          scf.yield %new
        }
        """
        self._run(body, times)
        early, self._early_frees = self._early_frees, {}
        for free, size in early.items():
            self._free(free, size)

    def _free(self, free: Free, size: Size) -> None:
        """Take `size` bytes from the smallest candidate first, as the simulation assumes."""
        for buffer in sorted(free.candidates, key=lambda b: (estimate(self._bytes(b)), b.op.start)):
            size -= _take(self.in_buffers, buffer, size)
            size -= _take(self.in_calls, buffer.op, size)
        _add(self._early_frees, free, size)

    def _bytes(self, buffer: Buffer) -> Size:
        return self._simulation.meter.charge_for(buffer).bytes


def _net(simulation: Simulation, events: list[Event]) -> int:
    return sum(estimate(simulation.nets[event]) for event in events)


def _raise(levels: dict[int, int], position: int, level: int) -> None:
    levels[position] = max(level, levels.get(position, level))


def _add(sizes: dict[K, Size], key: K, size: Size) -> None:
    if result := sizes.pop(key, 0) + size:
        sizes[key] = result


def _take(sizes: dict[K, Size], key: K, most: Size) -> Size:
    taken = min(most, sizes.get(key, 0), key=estimate)
    _add(sizes, key, -taken)
    return taken
