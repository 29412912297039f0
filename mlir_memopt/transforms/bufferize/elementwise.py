"""Turns `arith` and `math` ops on tensors into linalg ops.

    %y = math.exp %x : tensor<8xf32>

becomes

    %e = tensor.empty() : tensor<8xf32>
    %y = linalg.generic ins(%x) outs(%e) { ^bb0(%in, %out): math.exp %in : f32 ... }

Upstream's `convert-elementwise-to-linalg` writes `outs(%x)`, which overwrites the caller's buffer
where `%x` is an argument.
"""

from mlir_memopt.bindings import DYNAMIC, Handle, bindings_of
from mlir_memopt.transforms.bufferize.native import OpsByName


def lower_elementwise(ops: OpsByName) -> None:
    for name, group in ops.items():
        if name.startswith(("arith.", "math.")) and name != "arith.constant":
            ranked = bindings_of(group[0]).ir.RankedTensorType
            for op in group:
                # A select on one scalar condition picks a whole tensor, and bufferizes as it is.
                if isinstance(op.operands[0].type, ranked):
                    _wrap_in_generic(op)


def _wrap_in_generic(op: Handle) -> None:
    ir = bindings_of(op).ir
    inputs, types = list(op.operands), [result.type for result in op.results]
    rank, count = types[0].rank, len(inputs) + len(types)
    with op.location, ir.InsertionPoint(op):
        outputs = [_empty_like(inputs[0], type) for type in types]
        identity = ir.AffineMapAttr.get(ir.AffineMap.get_identity(rank))
        parallel = ir.Attribute.parse("#linalg.iterator_type<parallel>")
        attributes = {
            "indexing_maps": ir.ArrayAttr.get([identity] * count),
            "iterator_types": ir.ArrayAttr.get([parallel] * rank),
            "operandSegmentSizes": ir.DenseI32ArrayAttr.get([len(inputs), len(outputs)]),
        }
        operands = inputs + outputs
        generic = ir.Operation.create("linalg.generic", types, operands, attributes, regions=1)
    elements = [value.type.element_type for value in operands]
    body = ir.Block.create_at_start(generic.regions[0], elements, [op.location] * count)
    for scalar, tensor in zip(op.results, generic.results, strict=True):
        scalar.replace_all_uses_with(tensor)
        scalar.set_type(tensor.type.element_type)
    for index in range(len(inputs)):
        op.operands[index] = body.arguments[index]
    with op.location, ir.InsertionPoint(body):
        op.move_before(ir.Operation.create("linalg.yield", [], list(op.results)))


def _empty_like(source: Handle, type: Handle) -> Handle:
    """A `tensor.empty` of `type`, with the dynamic sizes of `source`."""
    ir = bindings_of(source).ir
    index, sizes = ir.IndexType.get(), []
    for dimension in (d for d, size in enumerate(type.shape) if size == DYNAMIC):
        value = {"value": ir.IntegerAttr.get(index, dimension)}
        position = ir.Operation.create("arith.constant", [index], [], value).result
        sizes.append(ir.Operation.create("tensor.dim", [index], [source, position]).result)
    return ir.Operation.create("tensor.empty", [type], sizes).result
