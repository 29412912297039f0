"""In which phases of a GPU kernel each workgroup buffer needs its storage.

That is from its first use to its last, with two exceptions. A loop may carry the contents to its
next iteration, so the buffer is live through all of the loop unless each iteration first overwrites
it. And an asynchronous copy goes on writing until it is waited for:

    %token = nvgpu.device_async_copy %global[%i], %a[%i], 4
    %group = nvgpu.device_async_create_group %token
    gpu.barrier                       // Does not wait for the copy.
    memref.store %v, %b[%i]           // So %b must not lie over %a.
    nvgpu.device_async_wait %group
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from mlir_memopt.analysis.buffers import Access, Buffer
from mlir_memopt.analysis.lifetimes import Lifetime, step_of
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.model.flow import forwarded
from mlir_memopt.model.records import Block, Op, Value
from mlir_memopt.model.refusal import Refusal
from mlir_memopt.model.semantics import READ, Kind
from mlir_memopt.transforms.workgroup.barriers import Phases, loops_around, unconditional_barriers
from mlir_memopt.transforms.workgroup.cooperative_writes import overwrites
from mlir_memopt.transforms.workgroup.turns import BackEdge, Turns

_COMMIT, _WAIT = "nvgpu.device_async_create_group", "nvgpu.device_async_wait"


@dataclass(frozen=True, eq=False)
class Tenant:
    """A buffer that may move into an arena."""

    buffer: Buffer
    uses: list[Op]
    """In program order, with the waits for asynchronous copies into it."""
    block: Block
    """The innermost block that starts afresh: no run of it reads what an earlier run stored."""


class KernelMemory:
    """The workgroup buffers of a `gpu.launch`, or of a function that runs on the GPU."""

    def __init__(
        self, memory: Memory, kernel: Op, buffers: Sequence[Buffer], repeats: bool
    ) -> None:
        """With `repeats`, a thread may start the body again while others are still finishing."""
        self._memory = memory
        self._kernel = kernel
        self._repeats = repeats
        self._fences = set(memory.fences)
        ops = list(kernel.walk())
        self._commits = [op for op in ops if op.name == _COMMIT]
        self._waits = [op for op in ops if op.name == _WAIT]
        self.barriers = unconditional_barriers(kernel)
        self._phases = Phases(kernel, self.barriers, memory.scalars)
        self._in_step = {
            loop for op in self.barriers for loop in loops_around(op.block, kernel) or ()
        }
        """The loops with a barrier, which all threads must therefore run together."""
        found = {buffer: self._tenant(buffer) for buffer in buffers}
        self.tenants = [tenant for tenant in found.values() if isinstance(tenant, Tenant)]
        self.buffers = [tenant.buffer for tenant in self.tenants]
        self.left_out = {b: why for b, why in found.items() if isinstance(why, Refusal)}
        self._positions = sorted(op.start for tenant in self.tenants for op in tenant.uses)

    def turns(self, added: Sequence[Op] = ()) -> Turns:
        """When each buffer would be live, with new barriers before the `added` ops."""
        phases = Phases(self._kernel, [*self.barriers, *added], self._memory.scalars)
        spans = {tenant: self._span(tenant) for tenant in self.tenants}
        first = {tenant: phases.of(span.first) for tenant, span in spans.items()}
        last = {
            tenant: max(phases.of(span.last), *(phases.latest(op.start) for op in tenant.uses))
            for tenant, span in spans.items()
        }
        back_edges = []
        for loop, inside in self._by_loop().items():
            head = {t.buffer for t in inside if phases.is_in_head(loop, spans[t].first)}
            tail = {t.buffer for t in inside if phases.is_in_tail(loop, spans[t].last)}
            if head and tail:
                whole = Lifetime(*map(phases.of, self._hull(loop)))
                back_edges.append(BackEdge(head, tail, whole))
        return Turns({t.buffer: Lifetime(first[t], last[t]) for t in self.tenants}, back_edges)

    def places_for_barriers(self) -> list[Op]:
        """The ops before which a barrier may help, and which all threads reach together.

        Those are in the body of a kernel, or in a block that already leads to a barrier.
        """
        kernel = self._kernel
        blocks = {loop.body for loop in self._in_step}
        if kernel.name != "func.func" or self.barriers:
            blocks.add(kernel.body)
        places = {b.terminator for b in blocks if b is not kernel.body or self._repeats}
        for tenant in self.tenants:
            op = tenant.uses[0]
            while op is not kernel:
                if op.block in blocks:
                    places.add(op)
                op = op.block.parent
        return sorted(places, key=lambda op: op.start)

    def _tenant(self, buffer: Buffer) -> Tenant | Refusal:
        if why := self._why_fixed(buffer):
            return why
        accesses = [access for access in buffer.accesses if access.use]
        ends = [self._end_of(access) for access in accesses]
        if None in ends:
            copy = accesses[ends.index(None)].op
            return Refusal("an asynchronous copy into it may never be waited for", copy)
        found = {*(access.op for access in accesses), *filter(None, ends)}
        uses = sorted(found, key=lambda op: op.start) or [buffer.home.ops[0]]
        if not buffer.home.contains(uses[-1]):
            return Refusal("an asynchronous copy into it outlasts its block", uses[-1])
        loop = next(self._loops(buffer.home), None)
        phases, first, last = self._phases, uses[0].start, uses[-1].start
        if loop and phases.is_in_head(loop, first) and phases.is_in_tail(loop, last):
            return Refusal("each iteration has its own, and no barrier separates them", loop)
        return Tenant(buffer, uses, self._innermost_block(buffer, accesses, uses))

    def _why_fixed(self, buffer: Buffer) -> Refusal | None:
        home, body, roots = buffer.home, self._kernel.body, self._memory.roots
        if len(self._kernel.regions[0]) > 1:
            return Refusal("its kernel has several blocks", self._kernel)
        if buffer.escape:
            return Refusal(f"it escapes through '{buffer.escape.name}'", buffer.escape)
        if buffer.value.op and buffer.op.name not in ("memref.alloc", "memref.alloca"):
            return Refusal(f"it is made by '{buffer.op.name}'", buffer.op)
        if not (isinstance(buffer.bytes, int) and buffer.type.has_identity_layout):
            return Refusal("its size is not a constant, or it has a layout of its own", buffer.op)
        if home.concurrent is not body.concurrent or home.opaque is not body.opaque:
            reason = "it is allocated inside a parallel loop or an op of unknown meaning"
            return Refusal(reason, home.parent)
        for free in buffer.frees:
            if free.name != "memref.dealloc" or len(roots[free.operands[0]]) > 1:
                return Refusal("it is not freed by a 'memref.dealloc' of it alone", free)
        for access in buffer.accesses:
            op = access.op
            if not home.contains(op) or (op is home.last and op.kind in (Kind.YIELD, Kind.RETURN)):
                return Refusal("it is carried out of its block", op)
        return None

    def _end_of(self, access: Access) -> Op | None:
        """The op by which an access is certainly complete."""
        op = access.op
        if op.kind is Kind.CALL and op in self._fences:
            return None  # The callee may leave a copy in flight.
        if op.name != "nvgpu.device_async_copy":
            return op
        commit = next(_certain_after(self._commits, op, op), None)
        if commit is None:
            return None
        tokens = set(_names(commit.result))
        for wait in _certain_after(self._waits, commit, op):
            pending = wait.attribute("numGroups")
            if wait.operands[0] in tokens if pending is None else pending.value == 0:
                return wait
        return None

    def _innermost_block(self, buffer: Buffer, accesses: list[Access], uses: list[Op]) -> Block:
        """The innermost loop body that holds all uses and starts by setting the whole buffer."""
        for loop in self._loops(uses[0].block) if accesses else ():
            if buffer.is_made_in(loop):
                break
            if loop in self._in_step and loop.contains(uses[-1]):
                step = step_of(loop.body, uses[0])
                is_read = any(a.use & READ and step.contains(a.op) for a in accesses)
                if not is_read and overwrites(self._memory, self._kernel, accesses[0], loop.body):
                    return loop.body
        return buffer.home

    def _span(self, tenant: Tenant) -> Lifetime:
        """From first use to last. A use inside a loop counts as spanning all uses in that loop."""
        first, last = (step_of(tenant.block, op) for op in (tenant.uses[0], tenant.uses[-1]))
        return Lifetime(self._hull(first).first, self._hull(last).last)

    def _hull(self, op: Op) -> Lifetime:
        """The first and last use of any tenant within an op that has one."""
        positions = self._positions
        if op is self._kernel:
            return Lifetime(positions[0], positions[-1])
        low, high = bisect_left(positions, op.start), bisect_right(positions, op.end)
        return Lifetime(positions[low], positions[high - 1])

    def _by_loop(self) -> dict[Op, list[Tenant]]:
        inside: dict[Op, list[Tenant]] = defaultdict(list)
        for tenant in self.tenants:
            for loop in (*self._loops(tenant.block), *[self._kernel] * self._repeats):
                inside[loop].append(tenant)
        return inside

    def _loops(self, block: Block) -> Iterator[Op]:
        """The ops of the kernel that may run a block again, innermost first."""
        while (op := block.parent) is not self._kernel:
            if op.kind is Kind.LOOP or len(op.regions[0]) > 1:
                yield op
            block = op.block


def _certain_after(ops: list[Op], earlier: Op, cause: Op) -> Iterator[Op]:
    """Those of the ordered `ops` after `earlier` that a thread reaches whenever it runs `cause`."""
    first = bisect_right(ops, earlier.start, key=lambda op: op.start)
    return (op for op in islice(ops, first, None) if op.block.contains(cause))


def _names(token: Value) -> Iterator[Value]:
    """A token, and the results that it is yielded as. An iter_arg is an earlier iteration's."""
    yield token
    for user in token.users:
        for source, target in forwarded(user) if user.kind is Kind.YIELD else ():
            if source is token and target.op:
                yield from _names(target)
