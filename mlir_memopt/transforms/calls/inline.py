"""`memopt-inline`: inline the calls that buffers cross, so that the other passes see them whole.

    func.func private @layer(%x) {
      %y = memref.alloc()                   %a = memref.alloc()
      linalg.tanh ins(%x) outs(%y)          linalg.tanh ins(%x) outs(%a)
      return %y                       =>    %b = memref.alloc()
    }                                       linalg.tanh ins(%a) outs(%b)
    %a = func.call @layer(%x)
    %b = func.call @layer(%a)

A call that neither takes a temporary nor returns a buffer stays: inlining would save nothing.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from mlir_memopt.analysis.buffers import EXCLUSIVE
from mlir_memopt.analysis.program import Program
from mlir_memopt.analysis.reentry import named_by_other_ops
from mlir_memopt.model.gpu import runs_on_gpu
from mlir_memopt.model.records import Function, Op, Value
from mlir_memopt.model.semantics import ATOMIC_REGION, Kind
from mlir_memopt.passes.base import Pass, option
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.passes.session import Session
from mlir_memopt.rewriting.editor import Editor
from mlir_memopt.rewriting.functions import inline_call
from mlir_memopt.transforms.arena.workspace import has_workspace

MAX_INLINED_OPS = 20_000
_SMALL_STACK_BYTES = 256
_SEQUENTIAL = (Kind.LOOP, Kind.CHOICE, Kind.SCOPE)
_HARMLESS_ATTRIBUTES = {
    *("sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs"),
    *("llvm.emit_c_interface", "llvm.linkage"),
}


class _Site(NamedTuple):
    caller: Function
    call: Op


@dataclass(frozen=True)
class Inline(Pass):
    """Inline the calls that take temporaries or return buffers."""

    name = "memopt-inline"

    max_inlined_ops: int = option(MAX_INLINED_OPS, "how many ops inlining may add; 0 turns it off")
    remarks: bool = option(False, "say what was done, and why a call was left alone")

    def apply(self, session: Session) -> None:
        if self.max_inlined_ops > 0:
            with session.working():
                remarks = Remarks(session, self.name, self.remarks)
                if _Inliner(session.program, remarks, self.max_inlined_ops).run():
                    session.reanalyse()


class _Inliner:
    """Callers go first, so that an op is moved once however deep the calls are."""

    def __init__(self, program: Program, remarks: Remarks, allowance: int) -> None:
        self._program, self._remarks, self._allowance = program, remarks, allowance
        self._sites: dict[Function, list[_Site]] = defaultdict(list)
        self._editors: dict[Function, Editor] = {}
        self._named: set[str] = set()
        self._on_gpu: set[Function] = set()

    def run(self) -> bool:
        """Whether anything changed."""
        program = self._program
        if not program.callers:
            return False
        self._named.update(named_by_other_ops(program.snapshot))
        self._on_gpu.update(filter(runs_on_gpu, program.functions))
        for function in program.functions:
            self._note_references(function, function.ops)
        for callee in reversed(program.functions):
            self._inline(callee)
        return bool(self._editors)

    def _note_references(self, caller: Function, ops: Collection[Op]) -> None:
        for op in ops:
            if op.name == "func.constant":
                self._named.add(op.attribute("value").value)
            elif op.kind is Kind.CALL and (callee := self._program.callee(caller, op)):
                self._sites[callee].append(_Site(caller, op))

    def _inline(self, callee: Function) -> None:
        # Inlining its callers has moved or copied some calls, which are then listed again.
        callers = {call: caller for caller, call in self._sites.pop(callee, ()) if not call.erased}
        sites = [_Site(caller, call) for call, caller in callers.items() if _is_crossed(call)]
        if not sites:
            return
        obstacle = self._why_never(callee) or _why_stack_grows(callee, len(sites))
        anchored = _why_only_at_top_level(callee)
        chosen = []
        for site in sites:
            if why := obstacle or self._why_not_here(callee, site, anchored):
                self._remarks.did(site.call, f"kept the call to @{callee.name}: {why}")
            else:
                chosen.append(site)
        is_needed = callee.is_public or callee.name in self._named or len(chosen) < len(callers)
        growth = len(callee.ops) * (len(chosen) - (not is_needed))
        if growth > self._allowance:
            why = f"inlining would add {growth} ops, and max-inlined-ops leaves {self._allowance}"
            self._remarks.did(chosen[0].call, f"kept the calls to @{callee.name}: {why}")
            return
        self._allowance -= growth
        for caller, call in chosen:
            self._remarks.did(call, f"inlined @{callee.name}")
            if caller not in self._editors:
                self._editors[caller] = Editor(self._program.snapshot, caller)
            is_last = not is_needed and call is chosen[-1].call
            body = inline_call(self._editors[caller], call, callee, is_last)
            if self._program.called[callee]:
                self._note_references(caller, [inner for op in body for inner in op.walk()])

    def _why_never(self, callee: Function) -> str | None:
        if len(callee.op.regions[0]) > 1 or callee.entry.terminator.kind is not Kind.RETURN:
            return "it has several blocks"
        if callee in self._on_gpu:
            return "it is GPU code"
        if has_workspace(callee):
            return "an earlier run gave it a workspace"
        # One may be `no_inline`, or say which processor the function is compiled for.
        if special := sorted(callee.op.attributes.keys() - _HARMLESS_ATTRIBUTES):
            return f"it has the attribute '{special[0]}'"
        linkage = callee.op.attribute("llvm.linkage")
        if linkage is not None and "internal" not in str(linkage):
            return "the linker may replace it"
        for op in callee.ops:
            if op.kind is Kind.UNKNOWN:
                return f"it holds '{op.name}', whose meaning is unknown"
        if any(not self._program.precedes(callee, each) for each in self._program.callers[callee]):
            return "it is recursive"
        return None

    def _why_not_here(self, callee: Function, site: _Site, anchored: str | None) -> str | None:
        caller, call = site
        if call.has("no_inline"):
            return "it is marked 'no_inline'"
        if caller in self._on_gpu:
            return "it is in GPU code"
        if anchored and call.block is not caller.entry:
            return anchored
        around = call.block.parent
        while around is not caller.op:
            if around.kind not in _SEQUENTIAL or around.semantics is ATOMIC_REGION:
                return f"it is inside '{around.name}'"
            around = around.block.parent
        for index, operand in enumerate(call.operands):
            if callee.argument_has(index, *EXCLUSIVE) and not _is_exclusive(caller, operand):
                return f"the promise on its argument {index} would be lost"
        return None


def _why_stack_grows(callee: Function, calls: int) -> str | None:
    """A call gives its stack back when it returns, and an inlined one does not."""
    for memref in (op.result.type for op in callee.ops if op.kind is Kind.STACK):
        sizes = [memref.element.bytes, *(memref.shape or ())]
        known = [size for size in sizes if size is not None]
        if known != sizes or (calls > 1 and prod(known) > _SMALL_STACK_BYTES):
            return "its stack buffers would be held for all of its caller"
    return None


def _why_only_at_top_level(callee: Function) -> str | None:
    for op in callee.ops:
        if op.kind is Kind.STACK:
            return "its stack buffers would pile up in a loop"
        if op.name.startswith("affine.") and op.kind is not Kind.YIELD:
            indices = (value for value in op.operands if str(value.handle.type) == "index")
            if not all(map(_is_affine_anywhere, indices)):
                return "its values are valid affine symbols only at the top of a function"
    return None


def _is_affine_anywhere(index: Value) -> bool:
    if index.op is None:
        return index.home.parent.name in ("affine.for", "affine.parallel")
    return index.op.name in ("arith.constant", "affine.apply")


def _is_crossed(call: Op) -> bool:
    if any(result.memref for result in call.results):
        return True
    sources = (_viewed(operand) for operand in call.operands if operand.memref)
    return any(_may_be_temporary(source) for source in sources)


def _may_be_temporary(value: Value) -> bool:
    if value.op is None:
        return value.home.parent.kind is Kind.LOOP
    return value.op.kind in (Kind.HEAP, Kind.CALL, *_SEQUENTIAL)


def _is_exclusive(caller: Function, operand: Value) -> bool:
    source = _viewed(operand)
    if source.op is None and source.home is caller.entry:
        return caller.argument_has(source.index, *EXCLUSIVE)
    return source.op is None or source.op.kind is not Kind.GLOBAL


def _viewed(value: Value) -> Value:
    """The start of a chain of views. In dead code the chain may be a cycle."""
    seen = set()
    while value.op and value.op.kind is Kind.VIEW and value not in seen:
        seen.add(value)
        value = value.op.operands[0]
    return value
