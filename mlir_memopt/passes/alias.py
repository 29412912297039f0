"""`memopt-alias`: buffers whose lifetimes do not overlap take turns in one allocation."""

from bisect import bisect_left, insort
from collections import defaultdict
from dataclasses import dataclass
from heapq import heappop, heappush

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.lifetimes import first_and_last, levels, lifetime, written_lifetime
from mlir_memopt.model.records import Function, Op
from mlir_memopt.passes.base import option
from mlir_memopt.passes.function_pass import FunctionPass, Remarks
from mlir_memopt.planning.profile import Profile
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
        profile = Profile(levels(rewriter.program, memory))
        ceiling = max(profile.peak, *levels(rewriter.program, memory, written_lifetime))
        turns = [
            turn
            for buffers in kinds.values()
            for turn in _take_turns(buffers, memory.function, profile, ceiling)
        ]
        first_uses = {buffer: first_and_last(buffer)[0] for turn in turns for buffer in turn}
        for buffers in turns:
            if len(buffers) == 1:
                remarks.kept(buffers[0], "no other buffer can share with it at no cost in peak")
                continue
            for buffer in buffers[1:]:
                remarks.did(buffer.op, "shared {} with an earlier {}", buffer, buffers[0])
            _share(rewriter, buffers, first_uses)


def _take_turns(
    buffers: list[Buffer], function: Function, profile: Profile, ceiling: int
) -> list[list[Buffer]]:
    """Give each buffer the best fitting idle storage, unless holding that raises the peak."""
    turns: list[list[Buffer]] = []
    busy: list[tuple[int, int, int]] = []  # (last position, bytes, turn)
    idle: list[tuple[int, int, int]] = []  # (bytes, minus last position, turn)
    for (first, last), buffer in sorted(
        ((lifetime(buffer, function), buffer) for buffer in buffers), key=lambda pair: pair[0]
    ):
        while busy and busy[0][0] < first:
            ended, size, turn = heappop(busy)
            insort(idle, (size, -ended, turn))
        grown, turn = buffer.weight, len(turns)
        if idle:
            index = min(bisect_left(idle, (buffer.weight,)), len(idle) - 1)
            size, ended = idle[index][0], -idle[index][1]
            began = lifetime(turns[idle[index][2]][0], function).first
            larger = max(size, buffer.weight)
            changes = [(began, ended, -size), (first, last, -buffer.weight), (began, last, larger)]
            if profile.try_changes(changes, ceiling):
                grown, turn = larger, idle.pop(index)[2]
        if turn == len(turns):
            turns.append([])
        turns[turn].append(buffer)
        heappush(busy, (last, grown, turn))
    return turns


def _share(rewriter: Rewriter, buffers: list[Buffer], first_uses: dict[Buffer, Op]) -> None:
    host = buffers[0]
    if len({(buffer.type, rewriter.memory.window(buffer.value)) for buffer in buffers}) == 1:
        for guest in buffers[1:]:
            rewriter.align(host, guest.stated_alignment)
            rewriter.share(guest, first_uses[guest], host.value)
        return
    size = max(buffers, key=lambda buffer: buffer.weight).bytes or 0
    storage = allocate_bytes(rewriter.builder(first_uses[host], host.op), size, buffers)
    for buffer in buffers:
        lodge(rewriter.editor, buffer, first_uses[buffer], storage, 0)
