"""Builds a `linalg.generic` whose body repeats those of other structured ops."""

from collections.abc import Callable, Sequence

from mlir_memopt.bindings import Handle
from mlir_memopt.model.affine import LinearMap
from mlir_memopt.model.records import Op, Value
from mlir_memopt.rewriting.builder import Builder


def open_generic(
    builder: Builder, operands: Sequence[Value], maps: Sequence[LinearMap], inputs: int, like: Op
) -> Op:
    """A generic that yields what its outputs hold. Its loops are those of `like`.

    If that is a named op, they must all be parallel.
    """
    ir = builder.ir
    loops = len({loop for forms in maps for form in forms for loop, _ in form.terms})
    parallel = ir.Attribute.parse("#linalg.iterator_type<parallel>")
    iterators = like.attribute("iterator_types")
    attributes = {
        "indexing_maps": ir.ArrayAttr.get([_map_attribute(ir, loops, forms) for forms in maps]),
        "iterator_types": ir.ArrayAttr.get([parallel] * loops) if iterators is None else iterators,
        "operandSegmentSizes": builder.segments(inputs, len(operands) - inputs),
    }
    return builder.editor.create_with_body(
        "linalg.generic",
        operands,
        attributes,
        [value.type.element.handle if value.memref else value.handle.type for value in operands],
        ("linalg.yield", lambda arguments: arguments[inputs:]),
        before=builder.before,
        origin=builder.origin,
    )


def repeat_body(
    builder: Builder,
    core: Op,
    argument: Callable[[int], Value],
    index: Callable[[int], Value],
) -> list[Value]:
    """Compute what a structured op yields, given each operand's element and each loop's index.

    The body must hold no regions. It is read from the live IR, as the snapshot leaves out the
    bodies of named ops.
    """
    if core.name == "memref.copy":
        return [argument(0)]
    block = core.handle.regions[0].blocks[0]
    numbers = {each: number for number, each in enumerate(block.arguments)}
    values = {value.handle: value for op in core.walk() for value in op.operands}

    def operands_of(op: Handle) -> list[Value]:
        return [argument(numbers[v]) if v in numbers else values[v] for v in op.operands]

    *ops, end = (op.operation for op in block.operations)
    for op in ops:
        attributes = {named.name: named.attr for named in _attributes(op)}
        if op.name == "linalg.index":
            values[op.result] = index(attributes["dim"].value)
        else:
            types = [result.type for result in op.results]
            twin = builder.op(op.name, operands_of(op), *types, **attributes)
            values.update(zip(op.results, twin.results, strict=True))
    return operands_of(end)


def _attributes(op: Handle) -> list[Handle]:
    return [op.attributes[number] for number in range(len(op.attributes))]


def _map_attribute(ir: Handle, loops: int, forms: LinearMap) -> Handle:
    results = []
    for form in forms:
        result = ir.AffineConstantExpr.get(form.constant)
        for loop, factor in form.terms:
            result = ir.AffineDimExpr.get(loop) * factor + result
        results.append(result)
    return ir.AffineMapAttr.get(ir.AffineMap.get(loops, 0, results))
