"""Moves buffers into the bytes of a donated argument that are not needed any more.

    func.func @main(%x: memref<640xi8> {memopt.donate}) {
      ... ins(%x) outs(%a)
      %b = memref.alloc() : memref<128xi8>     =>     %b = memref.subview %x[0] [128] [1]
      ... ins(%a) outs(%b)

An argument is only as aligned as its elements, so a guest has the same element type.
"""

from collections.abc import Callable
from heapq import nlargest
from operator import attrgetter

from mlir_memopt.analysis.buffers import Buffer, Origin
from mlir_memopt.analysis.donation import why_not_in_argument, why_not_overwritten
from mlir_memopt.analysis.lifetimes import lifetime
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.needed_bytes import needed_bytes
from mlir_memopt.cost.tuning import DONATED_RESULT_SHARE
from mlir_memopt.model.gpu import runs_on_gpu
from mlir_memopt.model.sizes import as_int
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.solvers.problem import Item, most_live
from mlir_memopt.solvers.scratch import Occupant, choose_beside

_MAX_HOSTS = 8
"""Each one that is tried looks at every buffer."""


def lend_donated(
    rewriter: Rewriter, remarks: Remarks, is_wanted: Callable[[Buffer], bool] = lambda _: True
) -> None:
    memory = rewriter.refresh()
    donated = [
        buffer for buffer in memory.buffers if _can_lend(memory, buffer) and is_wanted(buffer)
    ]
    if not donated or runs_on_gpu(memory.function):  # Threads share arguments, but no allocation.
        return
    items = {
        b: Item(*lifetime(b, memory.function), b.bytes, b.type.element.bytes or 1)
        for b in memory.managed
        if b.accesses and isinstance(b.bytes, int) and b.bytes > 0 and not b.home.concurrent
    }
    movable = {b for b in items if not why_not_in_argument(rewriter.program, memory, b)}
    for host in nlargest(_MAX_HOSTS, donated, key=attrgetter("estimated_bytes")):
        guests = _choose(memory, host, items, movable)
        if guests:
            count = f"{len(guests)} buffer" + "s" * (len(guests) > 1)
            remarks.did(host.op, f"lent the donated {{}} to {count} once it is read", host)
        for guest, offset in guests.items():
            start = offset // items.pop(guest).alignment
            for access in guest.accesses:
                layout = memory.layout(access.value)
                rewriter.redirect(access, host.value, layout._replace(offset=layout.offset + start))
            for free in guest.frees:
                rewriter.editor.erase(free)


def _can_lend(memory: Memory, buffer: Buffer) -> bool:
    """A later block may run again, so only the entry block's order tells what is done with."""
    return (
        buffer.origin is Origin.ARGUMENT
        and isinstance(buffer.bytes, int)
        and len(memory.function.op.regions[0]) == 1
        and not why_not_overwritten(memory, buffer)
        and not buffer.returned
    )


def _choose(
    memory: Memory, host: Buffer, items: dict[Buffer, Item], movable: set[Buffer]
) -> dict[Buffer, int]:
    """Byte offsets in `host`."""
    capacity = as_int(host.bytes or 0)
    occupants = [
        Occupant(used.start, Item(first, last, len(used)))
        for first, last, used in needed_bytes(memory, host)
    ]
    items = {b: item for b, item in items.items() if b.type.space == host.type.space}
    alike = [b for b in items if b in movable and b.type.element is host.type.element]
    guests: dict[Buffer, int] = {}

    # A result goes at the start, where its caller can tell that it is the argument.
    least = most_live(list(items.values())) * DONATED_RESULT_SHARE
    results = [
        b
        for b in alike
        if b.returned
        and least <= items[b].size <= capacity
        and all(at >= items[b].size or used.last < items[b].first for at, used in occupants)
    ]
    if results:
        result = max(results, key=attrgetter("estimated_bytes"))
        guests[result] = 0
        occupants.append(Occupant(0, items.pop(result)))

    buffers, temporaries = list(items), {b for b in alike if not b.returned}
    candidates = [index for index, buffer in enumerate(buffers) if buffer in temporaries]
    chosen = choose_beside(list(items.values()), candidates, capacity, occupants)
    return guests | {buffers[index]: offset for index, offset in chosen.items()}
