"""Copies a callee's result that upstream takes to be one argument and to alias another.

    %either = arith.select %flag, %a, %b : tensor<4xf32>
    return %a

Its bufferization fails an assertion at each call of such a function, which ends the process.
"""

from mlir_memopt.bindings import Handle, bindings_of
from mlir_memopt.transforms.bufferize.chains import Families
from mlir_memopt.transforms.bufferize.donation import copy_before
from mlir_memopt.transforms.bufferize.native import OpsByName, outer_ops

_CHOICES = ("arith.select", "scf.if", "scf.index_switch", "scf.for", "scf.while")
"""The ops whose one result may alias several tensors."""


def copy_mixed_results(ops: OpsByName) -> None:
    called = {call.attributes["callee"].value for call in ops.get("func.call", ())}
    for function in ops.get("func.func", ()) if called else ():
        blocks = function.regions[0].blocks
        if function.attributes["sym_name"].value not in called or len(blocks) != 1:
            continue
        inner = outer_ops(function)
        if any(
            _is_tensor(v) for name in _CHOICES for op in inner.get(name, ()) for v in op.results
        ):
            families = Families(function, is_called=True)
            for end in inner.get("func.return", ()):
                for position, result in enumerate(list(end.operands)):
                    if _is_tensor(result) and families.mixes_arguments(result):
                        end.operands[position] = copy_before(end, result)


def _is_tensor(value: Handle) -> bool:
    return isinstance(value.type, bindings_of(value).ir.RankedTensorType)
