"""`memopt-plan`: pack a function's buffers into arenas."""

from collections.abc import Iterator
from dataclasses import dataclass

from mlir_memopt.analysis.buffers import Buffer, Origin
from mlir_memopt.analysis.lifetimes import first_and_last
from mlir_memopt.analysis.scalars import is_natural
from mlir_memopt.cost.live_bytes import Peaks, peaks_on_entry
from mlir_memopt.model.records import Value
from mlir_memopt.model.sizes import Size, Symbol, divide, variable
from mlir_memopt.passes.base import option
from mlir_memopt.passes.function_pass import FunctionPass, Remarks
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.placement import tighten
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.rewriting.storage import allocate_bytes, arena_mark, lodge
from mlir_memopt.transforms.arena import workspace
from mlir_memopt.transforms.arena.arenas import Arena, arenas, why_not_in_arena
from mlir_memopt.transforms.arena.choice import choose_arenas
from mlir_memopt.transforms.arena.donations import lend_donated
from mlir_memopt.transforms.arena.mallocs import warn_of_mallocs
from mlir_memopt.transforms.nests.structured_pass import keep_dialects
from mlir_memopt.units import format_bytes


@dataclass(frozen=True)
class Plan(FunctionPass):
    """Pack the buffers of each function into one aligned arena per memory space."""

    name = "memopt-plan"

    arena: workspace.Home = option("heap", "where the arena lives: heap, global or argument")
    insert_barriers: bool = option(False, "add a gpu.barrier where that saves workgroup memory")

    def rewrite(self, rewriter: Rewriter, remarks: Remarks) -> None:
        self.pack(rewriter, remarks, peaks_on_entry(rewriter.program, rewriter.refresh()))

    def pack(self, rewriter: Rewriter, remarks: Remarks, limits: Peaks) -> None:
        """No arena on the heap takes a peak past its limit."""
        if any(buffer.origin is Origin.WORKGROUP for buffer in rewriter.refresh().buffers):
            from mlir_memopt.transforms.workgroup.sharing import plan_workgroup

            plan_workgroup(rewriter, remarks, self.insert_barriers)
        home = workspace.home_of(rewriter, self.arena)
        workspace.supply_callees(rewriter)
        lend_donated(rewriter, remarks)
        memory = rewriter.refresh()
        candidates = []
        for buffer in memory.heap:
            if why := why_not_in_arena(memory, buffer):
                remarks.kept(buffer, why)
            elif buffer.accesses:
                candidates.append(buffer)

        chosen: list[Arena] = []
        wanted: list[list[Arena]] = []
        outside = None
        is_lone = home == "heap" and [b.home for b in memory.heap] == [memory.function.entry]
        for alternatives in arenas(
            memory, [] if is_lone else candidates, lend_results=home == "heap"
        ):
            arena = alternatives[0]
            is_main = arena.scope is memory.function.entry and arena.unit == 1
            if home != "heap" and is_main and not arena.members[0].type.space:
                outside = arena
                chosen.append(arena)
            else:
                wanted.append(alternatives)
        chosen += choose_arenas(rewriter, wanted, limits, outside)
        if self.arena != "heap":
            warn_of_mallocs(rewriter, remarks, self.arena, outside.members if outside else [])
        packed = {buffer for arena in chosen for buffer in arena.buffers}
        for buffer in candidates:
            if buffer not in packed:
                remarks.kept(buffer, "an arena would save no allocation, or would peak higher")

        first_uses = {
            buffer: buffer.op if buffer.pinned else first_and_last(buffer)[0] for buffer in packed
        }
        left = [buffer for buffer in memory.managed if buffer not in packed]
        tighten(rewriter.editor, left)
        moves: list[tuple[Buffer, Value, Size]] = []
        for arena in chosen:
            moves += _lend_results(rewriter, remarks, arena)
            if not arena.members:
                continue
            _report(remarks, arena)
            plan, unit = arena.plan, arena.unit
            if arena is outside:
                bound = plan.lower_bound
                storage = workspace.provide(rewriter, home, plan.size, arena.alignment, bound)
            else:
                storage, unit = _allocate(rewriter, arena)
            moves += [
                (b, storage, unit * at) for b, at in zip(arena.members, plan.offsets, strict=True)
            ]
        for buffer, storage, offset in moves:
            lodge(rewriter.editor, buffer, first_uses[buffer], storage, offset)
        if home == "argument" and outside is None and rewriter.function.is_public:
            workspace.provide(rewriter, home, 0, 1, 0)
        rewriter.finish_as_placed()
        keep_dialects(rewriter)


def _report(remarks: Remarks, arena: Arena) -> None:
    size, bound = map(format_bytes, arena.plan[1:])
    figures = f"of {size} (lower bound {bound})" if arena.unit == 1 else "with run-time offsets"
    remarks.did(arena.first, f"packed {len(arena.members)} buffers into an arena {figures}")


def _lend_results(
    rewriter: Rewriter, remarks: Remarks, arena: Arena
) -> Iterator[tuple[Buffer, Value, Size]]:
    """The result sits at offset 0 of bytes of its own size, so the caller frees it as ever."""
    for host, guests, first in arena.loans:
        remarks.did(host.op, f"lent {{}} to {len(guests)} buffers until it is written", host)
        builder = rewriter.builder(first, host.op)
        storage = allocate_bytes(
            builder, host.estimated_bytes, [host, *guests], arena_mark(builder, None)
        )
        yield from ((buffer, storage, at) for buffer, at in (*guests.items(), (host, 0)))


def _allocate(rewriter: Rewriter, arena: Arena) -> tuple[Value, Size]:
    """The arena on the heap, and the bytes per unit of offset."""
    builder = rewriter.builder(arena.first, rewriter.function.op)
    unit = arena.unit
    if not is_natural(unit) and all(member.home is not arena.scope for member in arena.members):
        # The loop around the members may be what rules out a negative size.
        unit = variable(
            Symbol(builder.arithmetic("maxsi", builder.index(unit), builder.index(0)).id)
        )
    if unit != 1:
        unit = _aligned(builder, unit, arena.alignment)
    mark = arena_mark(builder, arena.plan.lower_bound if unit == 1 else None)
    storage = allocate_bytes(builder, unit * arena.plan.size, arena.members, mark)
    if arena.last and arena.last.next:
        ends = [arena.last.next]
    else:
        terminators = (block.terminator for block in arena.scope.parent.regions[0])
        ends = [end for end in terminators if not end.successors]
    for end in ends:
        rewriter.builder(end, rewriter.function.op).dealloc(storage)
    return storage, unit


def _aligned(builder: Builder, size: Size, alignment: int) -> Size:
    if divide(size, alignment) is not None:
        return size
    blocks = builder.arithmetic("ceildivui", builder.index(size), builder.index(alignment))
    return variable(Symbol(blocks.id)) * alignment
