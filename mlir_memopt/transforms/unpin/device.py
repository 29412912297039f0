"""Lets device buffers of one type share an allocation, where tokens put their uses in order.

    %a, %t0 = gpu.alloc async [%start]
    %b, %t1 = gpu.alloc async [%t0]                 // Goes, and %a takes its place.
    %t2 = gpu.launch_func async [%t1] args(%a)
    %t3 = gpu.launch_func async [%t2] args(%b)      // With [%t1] the two kernels could overlap.
    %t4 = gpu.dealloc async [%t3] %a                // Goes.
    %t5 = gpu.dealloc async [%t4] %b

Nothing moves and no wait is added, so the streams overlap as they did.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from mlir_memopt.analysis.buffers import Access, Buffer
from mlir_memopt.analysis.lifetimes import step_of
from mlir_memopt.analysis.program import Program
from mlir_memopt.bindings import parent_of
from mlir_memopt.model.gpu import async_dependencies, is_token
from mlir_memopt.model.records import Block, Function, Op
from mlir_memopt.model.refusal import Refusal
from mlir_memopt.model.semantics import DEVICE_ALLOCATOR, ESCAPE, Kind
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.rewriting.rewriter import Rewriter

_TRANSFERS = ("gpu.memcpy", "gpu.memset")
_CANDIDATES = 16
"""The allocations that a buffer tries, which keeps the time linear."""


@dataclass(frozen=True, eq=False)
class _Tenant:
    buffer: Buffer
    uses: list[Op]
    """The ops of its block that use it. Each is done with it when its token, if any, is ready."""


def share_device_buffers(rewriter: Rewriter, remarks: Remarks) -> None:
    memory, kernels = rewriter.refresh(), _Kernels(rewriter.program)
    kinds: dict[object, list[_Tenant]] = defaultdict(list)
    for buffer in (each for each in memory.heap if each.op.name == DEVICE_ALLOCATOR.alloc):
        try:
            tenant = _Tenant(buffer, _uses_of(buffer, kernels))
        except Refusal as refusal:
            remarks.kept(buffer, refusal)
            continue
        shape, marks = memory.scalars.shape(buffer.value), buffer.op.attributes
        del marks["operandSegmentSizes"]
        kinds[buffer.home, buffer.type, shape, *marks.items()].append(tenant)
    orders = {home: _Order(home) for home in {each[0].buffer.home for each in kinds.values()}}
    for tenants in kinds.values():
        _take_turns(rewriter, remarks, orders[tenants[0].buffer.home], tenants)


def _take_turns(
    rewriter: Rewriter, remarks: Remarks, order: "_Order", tenants: list[_Tenant]
) -> None:
    """A guest must be allocated before the last tenant is freed, so no storage is held longer."""
    last: dict[Buffer, _Tenant] = {}
    for guest in tenants:
        start = guest.buffer.op.start
        hosts = (
            host
            for host in islice(reversed(last), _CANDIDATES)
            if last[host].buffer.frees[0].start > start
            and order.all_precede([host.op, *last[host].uses], guest.uses)
        )
        host = next(hosts, guest.buffer)
        if host is not guest.buffer:
            remarks.did(guest.buffer.op, "shared {} with an earlier {}", guest.buffer, host)
            rewriter.editor.replace_uses(guest.buffer.value, host.value)
            _leave_only_waits(rewriter, guest.buffer.op)
            _leave_only_waits(rewriter, last.pop(host).buffer.frees[0])
        last[host] = guest


def _uses_of(buffer: Buffer, kernels: "_Kernels") -> list[Op]:
    home, frees = buffer.home, buffer.frees
    if [(free.name, free.block) for free in frees] != [(DEVICE_ALLOCATOR.dealloc, home)]:
        raise Refusal("it is not freed once, in its own block")
    uses = []
    for access in (each for each in buffer.accesses if each.op not in frees):
        if not home.contains(access.op) or _may_keep(access, kernels):
            raise Refusal(f"it escapes through '{access.op.name}'", access.op)
        uses.append(step := step_of(home, op := access.op))
        while op is not step:
            if _is_async(op) or not _waits_for_its_regions(op := op.block.parent):
                raise Refusal("a use of it may outlast the region that it is in", access.op)
    if not (uses and buffer.type.has_identity_layout):
        raise Refusal("it is not used, or has a layout of its own")
    return uses


def _waits_for_its_regions(op: Op) -> bool:
    return op.name == "gpu.launch" or (op.semantics.knows_regions and op.kind is not Kind.TASK)


def _may_keep(access: Access, kernels: "_Kernels") -> bool:
    op = access.op
    if op.name == "gpu.launch_func":
        # A launch on an `asyncObject`, its last operand, has no token and yet does not wait.
        return bool(list(op.attribute("operandSegmentSizes"))[-1]) or kernels.may_keep(op)
    is_passed_on = op.kind in (Kind.YIELD, Kind.RETURN, Kind.LOOP) or op.semantics.aliases
    return bool(is_passed_on or (access.use & ESCAPE and op.name not in _TRANSFERS))


class _Kernels:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._keeps: dict[tuple[str, ...], bool] = {}

    def may_keep(self, launch: Op) -> bool:
        """Whether the kernel may store the address of an argument, or is not at hand."""
        path = tuple(launch.attribute("kernel").value)
        if path not in self._keeps:
            found = map(self._program.analyse, self._by_path.get(path, ()))
            escapes = [any(buffer.escape for buffer in memory.buffers) for memory in found]
            self._keeps[path] = any(escapes) or not escapes
        return self._keeps[path]

    @cached_property
    def _by_path(self) -> dict[tuple[str, ...], list[Function]]:
        by_path: dict[tuple[str, ...], list[Function]] = defaultdict(list)
        for function in self._program.functions:
            module = parent_of(function.op.handle)
            if module and module.name == "gpu.module":
                by_path[module.attributes["sym_name"].value, function.name].append(function)
        return by_path


def _is_async(op: Op) -> bool:
    return any(map(is_token, op.results))


class _Order:
    """Which ops of a block have ended when another starts. A set of ops is the bits of a number."""

    def __init__(self, block: Block) -> None:
        self._bits: dict[Op, int] = {}
        self._before: dict[Op, int] = {}
        on_host = 0
        for op in block.ops:
            # Other ops may pass a token on without waiting for it.
            tokens = async_dependencies(op) if op.name.startswith("gpu.") else ()
            before = on_host
            for token in tokens:
                if token.op in self._bits and token.op.name.startswith("gpu."):
                    before |= self._before[token.op] | self._bits[token.op]
            self._before[op] = before
            if not _is_async(op):
                on_host = before
            else:
                self._bits[op] = 1 << len(self._bits)

    def all_precede(self, earlier: list[Op], later: list[Op]) -> bool:
        """An op without a token has ended before the next one is issued."""
        needed = sum({self._bits.get(op, 0) for op in earlier})
        issued = max(op.start for op in earlier)
        return all(op.start > issued and self._before[op] & needed == needed for op in later)


def _leave_only_waits(rewriter: Rewriter, op: Op) -> None:
    """Erase an allocation or a free, and keep the order that its tokens gave to other ops."""
    editor, tokens = rewriter.editor, async_dependencies(op)
    if token := next(filter(is_token, op.results), None):
        if len(tokens) != 1:
            tokens = [rewriter.builder(op).op("gpu.wait", tokens, token.handle.type).result]
        editor.replace_uses(token, tokens[0])
    elif tokens:
        rewriter.builder(op).op("gpu.wait", tokens)
    editor.erase(op)
