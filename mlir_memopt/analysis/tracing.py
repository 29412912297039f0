"""Traces every memref value of a function to its roots, and files each use under them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from mlir_memopt.analysis.buffers import Access, Buffer, Origin, Summary
from mlir_memopt.analysis.scalars import Scalars
from mlir_memopt.analysis.structured import StructuredOp, StructuredOps
from mlir_memopt.model.flow import forwarded
from mlir_memopt.model.gpu import is_in_kernel, runs_on_gpu, workgroup_attributions
from mlir_memopt.model.memory_spaces import is_shared
from mlir_memopt.model.records import Block, Function, Op, Value
from mlir_memopt.model.semantics import ANYTHING, ESCAPE, FREE, READ, WRITE, Kind
from mlir_memopt.model.sizes import Size, product, total

MAX_ROOTS = 64
"""A value that may be more buffers than this counts as unknown, which keeps the work linear."""

_ORIGINS = {Kind.HEAP: Origin.HEAP, Kind.STACK: Origin.STACK}
_FORWARDING = (Kind.LOOP, Kind.YIELD)


class Trace:
    """Edges are gathered in one walk, roots spread along them, and then uses are filed."""

    def __init__(
        self,
        function: Function,
        scalars: Scalars,
        structured_ops: StructuredOps,
        summary_of: Callable[[Op], Summary | None],
        handed: Sequence[Value] = (),
    ) -> None:
        """The `handed` values are taken to be roots: see `analysis.handovers`."""
        self.buffers: list[Buffer] = []
        self.roots: dict[Value, tuple[Buffer, ...]] = {}
        self.bases: dict[Value, Value] = {}
        """For a view, the root value or `memref.view` that its chain of views starts from."""
        self.structured_ops: list[StructuredOp] = []
        self.fences: list[Op] = []
        self.calls: list[Op] = []

        self._function = function
        self._scalars = scalars
        self._recognise = structured_ops
        self._summary_of = summary_of
        self._globals: dict[str, Buffer] = {}
        self._edges: dict[Value, list[Value]] = defaultdict(list)
        self._uses: list[tuple[Op, int, Value, int, StructuredOp | None]] = []
        self._views: list[Op] = []
        self._tiled_core: Op | None = None

        self._add_arguments(function.op, Origin.ARGUMENT)
        self._handed = {value: self._add_root(value, Origin.HEAP) for value in handed}
        for op in function.ops:
            self._visit(op)
        self._spread()
        self._file_uses()

    def _visit(self, op: Op) -> None:
        kind = op.kind
        if kind is Kind.STRUCTURED and (structured := self._recognise.of(op)):
            if self._recognise.may_hide_sizes and not structured.sizes_agree(self._scalars):
                structured = replace(structured, maps=None)
            if op is not self._tiled_core:
                self._add_structured(structured)
        elif kind is Kind.VIEW:
            source, view = op.operands[0], op.results[0]
            self._views.append(op)
            self._edges[source].append(view)
            if op.name != "memref.view":
                self.bases[view] = self.bases.get(source, source)
        elif kind is Kind.CALL:
            self._add_call(op)
        else:
            self._add_uses(op)
            if op.results:
                self._add_results(op)
            if kind in _FORWARDING:
                for source, target in forwarded(op):
                    if source.memref and target not in self._handed:
                        self._edges[source].append(target)
            elif op.successors:
                self._add_unknown_arguments(op.successors)
            if op.regions:
                self._add_regions(op)

    def _add_structured(self, structured: StructuredOp) -> None:
        self.structured_ops.append(structured)
        op, uses = structured.op, structured.body.uses
        for index, value in enumerate(structured.operands):
            if value.memref:
                self._uses.append((op, index, value, uses[index], structured))
        if op.regions and op is structured.core:
            self._add_arguments(op, Origin.UNKNOWN)

    def _add_uses(self, op: Op) -> None:
        semantics = op.semantics
        if semantics.fence:
            self.fences.append(op)
        for index, value in enumerate(op.operands):
            if value.memref:
                use = READ if op.kind is Kind.RETURN else semantics.uses.get(index, semantics.use)
                self._uses.append((op, index, value, use, None))

    def _add_results(self, op: Op) -> None:
        for result in op.results:
            if result.memref is None:
                continue
            if op.kind in _ORIGINS:
                self._add_root(result, _ORIGINS[op.kind]).is_fresh = op.is_alloc
            elif op.kind is Kind.GLOBAL:
                self._add_global(op)
            elif result.index in op.semantics.aliases:
                for index in op.semantics.aliases[result.index]:
                    for source in op.operands[index : index + 1]:
                        self._edges[source].append(result)
                        if op.name == "memref.reshape":
                            self.bases[result] = self.bases.get(source, source)
            elif op.kind not in (Kind.LOOP, Kind.CHOICE, Kind.SCOPE):
                self._add_unknown(result, op)

    def _add_regions(self, op: Op) -> None:
        if op.kind is not Kind.LOOP:
            self._add_arguments(op, Origin.UNKNOWN)
        if not op.semantics.knows_regions:
            self._add_unknown_arguments(block for region in op.regions for block in region[1:])
        inside_nest = self._tiled_core and op.contains(self._tiled_core)
        if not inside_nest and (nest := self._recognise.of_nest(op, self._scalars)):
            self._tiled_core = nest.core
            self._add_structured(nest)

    def _add_call(self, op: Op) -> None:
        self.calls.append(op)
        summary = self._summary_of(op)
        if summary is None or summary.fence:
            self.fences.append(op)
        for index, value in enumerate(op.operands):
            if value.memref:
                use = summary.uses[index] if summary else ANYTHING
                self._uses.append((op, index, value, use, None))
        for result in op.results:
            if result.memref and summary:
                for index in summary.aliases[result.index]:
                    self._edges[op.operands[index]].append(result)
                if origin := summary.results[result.index]:
                    self._add_root(result, origin).is_fresh = result.index in summary.fresh
            elif result.memref:
                self._add_unknown(result, op)

    def _add_arguments(self, op: Op, origin: Origin) -> None:
        """Roots for the entry arguments of `op`. Those of GPU code include its attributions."""
        shared = workgroup_attributions(op)
        for region in op.regions:
            for argument in region[0].arguments if region else ():
                if argument.memref and shared is not None and argument.index >= shared.start:
                    is_shared = argument.index in shared
                    self._add_root(argument, Origin.WORKGROUP if is_shared else Origin.STACK)
                elif argument.memref:
                    self._add_root(argument, origin)

    def _add_unknown_arguments(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            for argument in block.arguments:
                if argument.memref and argument not in self.roots:
                    self._add_root(argument, Origin.UNKNOWN)

    def _add_unknown(self, result: Value, op: Op) -> None:
        self._add_root(result, Origin.UNKNOWN)
        if op.kind is Kind.UNKNOWN or op.kind is Kind.CALL:
            for operand in op.operands:
                if operand.memref:
                    self._edges[operand].append(result)

    def _add_global(self, op: Op) -> None:
        name = op.attribute("name").value
        if name not in self._globals:
            buffer = self._globals[name] = self._add_root(op.result, Origin.GLOBAL)
            declaration = self._function.scope.get(name)
            buffer.is_constant = declaration is not None and declaration.has("constant")
        self.roots[op.result] = (self._globals[name],)

    def _add_root(self, value: Value, origin: Origin) -> Buffer:
        space = value.type.space
        if space and origin in (Origin.HEAP, Origin.STACK) and self._is_shared(value):
            origin = Origin.WORKGROUP
        buffer = Buffer(value, origin, self._bytes(value))
        self.buffers.append(buffer)
        self.roots[value] = (buffer,)
        return buffer

    def _is_shared(self, value: Value) -> bool:
        return is_shared(value.type.space, self._runs_on_gpu or is_in_kernel(value.home))

    @cached_property
    def _runs_on_gpu(self) -> bool:
        return runs_on_gpu(self._function)

    def _bytes(self, value: Value) -> Size | None:
        memref = value.type
        if memref.element.bytes is None or memref.shape is None:
            return None
        shape = self._scalars.shape(value)
        if memref.has_identity_layout or value.op is None or 0 in shape:
            return product(shape) * memref.element.bytes
        if memref.strides is None or memref.offset is None or None in memref.strides:
            return None
        reach = total((n - 1) * (s or 0) for n, s in zip(shape, memref.strides, strict=True))
        return (memref.offset + reach + 1) * memref.element.bytes

    def _spread(self) -> None:
        roots, edges = self.roots, self._edges
        crowded: set[Value] = set()
        pending = [value for value in reversed(roots) if value in edges]
        while pending:
            source = pending.pop()
            for target in edges[source]:
                old = roots.get(target)
                new = tuple(dict.fromkeys(old + roots[source])) if old else roots[source]
                if target in crowded or len(new) > MAX_ROOTS:
                    culprit = target.op or target.home.parent
                    for buffer in new:
                        buffer.escape = buffer.escape or culprit
                    if target in crowded:
                        continue
                    crowded.add(target)
                    new = (self._add_root(target, Origin.UNKNOWN),)
                if new != old:
                    roots[target] = new
                    if target in edges:
                        pending.append(target)

    def _file_uses(self) -> None:
        roots = self.roots
        for op, index, value, use, structured in self._uses:
            # Only a value in a cycle of unreachable blocks has no root.
            for buffer in roots.get(value) or (self._add_root(value, Origin.UNKNOWN),):
                if use & WRITE:
                    buffer.writes.append(op.start)
                if use & ESCAPE or op.block.opaque is not buffer.value.home.opaque:
                    buffer.escape = buffer.escape or (op if use & ESCAPE else op.block.opaque)
                if use & FREE:
                    buffer.frees.append(op)
                    if op.is_dealloc:
                        continue
                buffer.accesses.append(Access(buffer, op, index, value, use, structured))
        for op in self._views:
            for buffer in roots.get(op.results[0], ()):
                buffer.views.append(op)
