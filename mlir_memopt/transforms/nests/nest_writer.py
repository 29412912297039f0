"""Writes a generic, a fill or a copy as loops of loads and stores, in the order of its loops."""

from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from mlir_memopt.analysis.scalars import Scalars
from mlir_memopt.analysis.structured import StructuredOp
from mlir_memopt.bindings import Handle
from mlir_memopt.model.affine import Linear, LinearMap
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.semantics import READ
from mlir_memopt.model.sizes import Size
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.control_flow import add_block, region_op
from mlir_memopt.rewriting.editor import Editor
from mlir_memopt.transforms.nests.affine_values import AffineInputs, NotAffine
from mlir_memopt.transforms.nests.attributes import Attributes, map_text


class Style(NamedTuple):
    is_affine: bool
    parallel: Collection[int] = ()
    """These loops stay parallel, if they still store to separate elements."""


class NestWriter:
    def __init__(self, editor: Editor, scalars: Scalars, attributes: Attributes) -> None:
        self._editor, self._scalars, self._attributes = editor, scalars, attributes
        self._index = editor.ir.IndexType.get()

    def write(self, structured: StructuredOp, style: Style) -> None:
        """Replace the op."""
        op, maps = structured.op, structured.maps
        assert maps is not None
        extents = structured.extents(self._scalars)
        is_affine = style.is_affine and all(self._is_affine(extent, op) for extent in extents)
        outputs = [{form.sole_input for form in maps[number]} for number in structured.outputs]
        independent = set(style.parallel).intersection(*outputs)

        builder = Builder(self._editor, op)
        variables: dict[int, Value] = {}
        running = [loop for loop, extent in enumerate(extents) if extent != 1]
        for is_parallel, run in groupby(running, independent.__contains__):
            loops = list(run)
            if is_parallel and all(isinstance(extents[loop], int) for loop in loops):
                builder = self._parallel(builder, [extents[loop] for loop in loops], is_affine)
                variables.update(zip(loops, builder.before.block.arguments, strict=True))
                continue
            for loop in loops:
                builder = self._loop(builder, extents[loop], is_affine, is_parallel)
                variables[loop] = builder.before.block.arguments[0]
        _Body(builder, self._attributes, variables, is_affine).write(structured, maps)
        self._editor.erase(op)

    def affine_for(self, builder: Builder, lower: Size, upper: Size, step: int) -> Builder:
        """A builder in a new loop. Raises `NotAffine` before it builds anything."""
        if isinstance(lower, int) and isinstance(upper, int):
            maps = [self._attributes.parse(f"affine_map<() -> ({n})>") for n in (lower, upper)]
            lowers, uppers = [], []
        else:
            low, high = (AffineInputs(self._editor, self._scalars, builder.before) for _ in "lh")
            maps = [low.map([low.spell(lower)]), high.map(high.spell_minimum(upper))]
            lowers, uppers = low.operands(), high.operands()
        parse = self._attributes.parse
        attributes = {
            "lowerBoundMap": maps[0],
            "upperBoundMap": maps[1],
            "step": parse(f"{step} : index"),
            "operandSegmentSizes": parse(f"array<i32: {len(lowers)}, {len(uppers)}, 0>"),
        }
        return self._open(builder, "affine.for", [*lowers, *uppers], attributes, 1)

    def _is_affine(self, extent: Size, user: Op) -> bool:
        try:
            return isinstance(extent, int) or bool(
                AffineInputs(self._editor, self._scalars, user).spell_minimum(extent)
            )
        except NotAffine:
            return False

    def _loop(self, builder: Builder, extent: Size, is_affine: bool, is_parallel: bool) -> Builder:
        if is_parallel:
            return self._parallel(builder, [extent], is_affine)
        if is_affine:
            return self.affine_for(builder, 0, extent, 1)
        return self._open(builder, "scf.for", [builder.index(n) for n in (0, extent, 1)], {}, 1)

    def _parallel(self, builder: Builder, extents: Sequence[Size], is_affine: bool) -> Builder:
        parse, rank = self._attributes.parse, len(extents)
        if not is_affine:
            bounds = [builder.index(n) for n in (*[0] * rank, *extents, *[1] * rank)]
            segments = {"operandSegmentSizes": builder.segments(rank, rank, rank, 0)}
            return self._open(builder, "scf.parallel", bounds, segments, rank)
        inputs = AffineInputs(self._editor, self._scalars, builder.before)
        uppers = [inputs.spell_minimum(extent) for extent in extents]
        attributes = {
            "lowerBoundsMap": parse(f"affine_map<() -> ({', '.join('0' * rank)})>"),
            "lowerBoundsGroups": parse(f"dense<1> : tensor<{rank}xi32>"),
            "upperBoundsMap": inputs.map([bound for group in uppers for bound in group]),
            "upperBoundsGroups": parse(f"dense<{list(map(len, uppers))}> : tensor<{rank}xi32>"),
            "steps": parse(str([1] * rank)),
            "reductions": parse("[]"),
        }
        return self._open(builder, "affine.parallel", inputs.operands(), attributes, rank)

    def _open(
        self,
        builder: Builder,
        name: str,
        operands: Sequence[Value],
        attributes: dict[str, Handle],
        rank: int,
    ) -> Builder:
        loop = region_op(builder, name, operands, [], regions=1)
        self._editor.set_attributes(loop, attributes)
        end = "scf.reduce" if name == "scf.parallel" else f"{name.partition('.')[0]}.yield"
        return add_block(self._editor, loop, [self._index] * rank, end)


class _Body:
    """What one iteration does: all loads, then the scalar ops, then all stores."""

    def __init__(
        self, builder: Builder, attributes: Attributes, variables: dict[int, Value], is_affine: bool
    ) -> None:
        self._builder, self._attributes = builder, attributes
        self._variables, self._is_affine = variables, is_affine
        self._indices: dict[Linear, Value] = {}

    def write(self, structured: StructuredOp, maps: Sequence[LinearMap]) -> None:
        op, editor = structured.op, self._builder.editor
        elements = [
            self._access("load", [], operand, forms).result
            if operand.memref and use & READ
            else operand
            for operand, forms, use in zip(op.operands, maps, structured.body.uses, strict=True)
        ]
        results = elements[:1]
        if op.regions:
            for argument, element in zip(op.body.arguments, elements, strict=True):
                if argument.is_used:
                    editor.replace_uses(argument, element)
            for index in [inner for inner in op.walk() if inner.name == "linalg.index"]:
                variable = self._variables.get(index.attribute("dim").value)
                editor.replace_uses(index.result, variable or self._builder.index(0))
                editor.erase(index)
            for inner in op.body.ops[:-1]:
                editor.move(inner, before=self._builder.before)
            results = op.body.terminator.operands
        for number, result in zip(structured.outputs, results, strict=True):
            self._access("store", [result], op.operands[number], maps[number])

    def _access(self, verb: str, stored: list[Value], buffer: Value, forms: LinearMap) -> Op:
        builder, types = self._builder, [] if stored else [buffer.type.element.handle]
        if not self._is_affine:
            indices = [self._index(form) for form in forms]
            return builder.op(f"memref.{verb}", [*stored, buffer, *indices], *types)
        used = {loop: None for form in forms for loop, _ in form.terms if loop in self._variables}
        numbers = {loop: number for number, loop in enumerate(used)}
        renumbered = tuple(
            Linear(form.constant, tuple((numbers[n], f) for n, f in form.terms if n in numbers))
            for form in forms
        )
        attribute = self._attributes.parse(map_text(len(used), renumbered))
        operands = [*stored, buffer, *(self._variables[loop] for loop in used)]
        return builder.op(f"affine.{verb}", operands, *types, map=attribute)

    def _index(self, form: Linear) -> Value:
        if form not in self._indices:
            builder = self._builder
            value = builder.index(form.constant) if form.constant else None
            for loop, factor in form.terms:
                if term := self._variables.get(loop):
                    if factor != 1:
                        term = builder.arithmetic("muli", term, builder.index(factor))
                    value = builder.arithmetic("addi", value, term) if value else term
            self._indices[form] = value or builder.index(0)
        return self._indices[form]
