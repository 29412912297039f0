"""Where the operands of region ops, terminators and branches go."""

from collections.abc import Iterator, Sequence

from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.semantics import Kind


def forwarded(op: Op) -> Iterator[tuple[Value, Value]]:
    """Pairs of an operand of `op` and a block argument or result that it may become."""
    for operands, targets in _edges(op):
        yield from zip(operands, targets, strict=False)


def _edges(op: Op) -> Iterator[tuple[Sequence[Value], Sequence[Value]]]:
    operands = op.operands
    if op.name == "scf.while":
        yield operands, op.body.arguments
    elif op.kind is Kind.LOOP:
        initial = operands[len(operands) - len(op.results) :]
        yield initial, op.body.arguments[1:]
        yield initial, op.results  # The loop may not run at all.
    elif op.successors:
        # After the condition or flag come each successor's operands, in order.
        start = len(operands) - sum(len(block.arguments) for block in op.successors)
        for block in op.successors:
            yield operands[start:], block.arguments
            start += len(block.arguments)
    elif op.kind is Kind.YIELD:
        parent = op.block.parent
        if op.name == "scf.condition":
            yield operands[1:], parent.regions[1][0].arguments
            yield operands[1:], parent.results
        elif parent.name == "scf.while":
            yield operands, parent.body.arguments
        else:
            yield operands, parent.results
            if parent.kind is Kind.LOOP:
                yield operands, parent.body.arguments[1:]
