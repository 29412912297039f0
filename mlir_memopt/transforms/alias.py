"""`memopt-alias`: buffers whose lifetimes do not overlap take turns in one allocation."""

from bisect import bisect_left, insort
from collections import defaultdict
from dataclasses import dataclass
from heapq import heappop, heappush

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.lifetimes import first_and_last, lifetime
from mlir_memopt.cost.live_bytes import Change, LiveBytes, peaks_on_entry
from mlir_memopt.model.records import Function, Op
from mlir_memopt.passes.base import option
from mlir_memopt.passes.function_pass import FunctionPass, Remarks
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.rewriting.storage import allocate_bytes, lodge


@dataclass(frozen=True)
class Alias(FunctionPass):
    """Share storage between buffers with disjoint lifetimes and elements of one size."""

    name = "memopt-alias"

    mismatched_types: bool = option(True, "also share between different types of one size")

    def rewrite(self, rewriter: Rewriter, remarks: Remarks) -> None:
        memory = rewriter.refresh()
        kinds: dict[object, list[Buffer]] = defaultdict(list)
        for buffer in memory.heap:
            if buffer.pinned or buffer.returned:
                remarks.kept(buffer, buffer.pinned or "it is returned")
            elif buffer.accesses:
                element = buffer.type.element
                size = None if isinstance(buffer.bytes, int) else buffer.bytes
                like = element.bytes if self.mismatched_types else element
                kinds[buffer.home, buffer.type.space, like, size].append(buffer)
        live = LiveBytes(rewriter.program, memory, peaks_on_entry(rewriter.program, memory))
        turns = [
            turn
            for buffers in kinds.values()
            for turn in _take_turns(buffers, memory.function, live)
        ]
        first_uses = {buffer: first_and_last(buffer)[0] for turn in turns for buffer in turn}
        for buffers in turns:
            if len(buffers) == 1:
                remarks.kept(buffers[0], "no other buffer can share with it at no cost in peak")
                continue
            for buffer in buffers[1:]:
                remarks.did(buffer.op, "shared {} with an earlier {}", buffer, buffers[0])
            _share(rewriter, buffers, first_uses)


def _take_turns(buffers: list[Buffer], function: Function, live: LiveBytes) -> list[list[Buffer]]:
    """Give each buffer the best fitting idle storage, unless holding that raises the peak."""
    turns: list[list[Buffer]] = []
    largest: list[Buffer] = []  # Of each turn.
    busy: list[tuple[int, int]] = []  # (last position, turn)
    idle: list[tuple[int, int, int]] = []  # (bytes, minus last position, turn)
    for (first, last), buffer in sorted(
        ((lifetime(buffer, function), buffer) for buffer in buffers), key=lambda pair: pair[0]
    ):
        while busy and busy[0][0] < first:
            ended, turn = heappop(busy)
            insort(idle, (largest[turn].estimated_bytes, -ended, turn))
        turn = len(turns)
        if idle:
            index = min(bisect_left(idle, (buffer.estimated_bytes,)), len(idle) - 1)
            ended, fitting = -idle[index][1], idle[index][2]
            began = lifetime(turns[fitting][0], function).first
            grown = max(largest[fitting], buffer, key=lambda each: each.estimated_bytes)
            apart = [Change(began, ended, largest[fitting], -1), Change(first, last, buffer, -1)]
            if live.try_commit([*apart, Change(began, last, grown)]):
                turn, largest[fitting] = idle.pop(index)[2], grown
        if turn == len(turns):
            turns.append([])
            largest.append(buffer)
        turns[turn].append(buffer)
        heappush(busy, (last, turn))
    return turns


def _share(rewriter: Rewriter, buffers: list[Buffer], first_uses: dict[Buffer, Op]) -> None:
    host = buffers[0]
    if len({(buffer.type, rewriter.memory.layout(buffer.value)) for buffer in buffers}) == 1:
        for guest in buffers[1:]:
            rewriter.align(host, guest.stated_alignment)
            rewriter.share(guest, first_uses[guest], host.value)
        return
    size = max(buffers, key=lambda buffer: buffer.estimated_bytes).bytes or 0
    storage = allocate_bytes(rewriter.builder(first_uses[host], host.op), size, buffers)
    for buffer in buffers:
        lodge(rewriter.editor, buffer, first_uses[buffer], storage, 0)
