"""The table of op semantics against the op definitions and MLIR's own declared effects."""

import json
import re
import subprocess
from importlib import import_module
from itertools import product
from pathlib import Path

import pytest
from mlir import ir

from mlir_memopt.analysis.program import Program
from mlir_memopt.model import semantics
from mlir_memopt.model.declarations import is_declared
from mlir_memopt.model.semantics import Kind, semantics_of

HERE = Path(__file__).parents[1]
SAMPLES = (HERE / "data" / "memory_ops.mlir").read_text()
# A copy, since other tests declare ops of their own.
TABLE = {name: entry for name, entry in semantics.TABLE.items() if not is_declared(name)}
OPAQUE = {name for names in semantics.DELIBERATELY_OPAQUE for name in names.split()}

ELEMENTWISE = ["arith", "complex", "index", "math"]
WHOLLY_KNOWN = ["affine", "bufferization", "cf", "func", "memref", "scf", "tensor", "ub", "vector"]
PARTLY_KNOWN = ["async", "gpu", "nvgpu"]
"""Their other ops are unknown, so only those declared with a memref operand need a decision."""

# The bindings give no type for some operand of these, and their documentation rules out memrefs.
TAKES_NO_MEMREF = """
    arith.cmpf arith.cmpi complex.bitcast bufferization.alloc_tensor bufferization.dealloc_tensor
    tensor.bitcast tensor.cast tensor.collapse_shape tensor.concat tensor.dim tensor.empty
    tensor.expand_shape tensor.extract tensor.extract_slice tensor.from_elements tensor.generate
    tensor.insert tensor.insert_slice tensor.pad tensor.parallel_insert_slice tensor.rank
    tensor.reshape tensor.splat tensor.yield vector.broadcast vector.contract vector.create_mask
    vector.extract vector.from_elements vector.insert vector.multi_reduction vector.outerproduct
    vector.reduction vector.yield
"""

# Where the table differs from the declared effects, by op and operand: (ours, MLIR's).
DIFFERENCES = {
    # We assume more.
    ("bufferization.clone", 0): (["Read", "Write"], ["Read"]),
    ("memref.extract_aligned_pointer_as_index", 0): (["Read", "Write"], []),
    ("memref.realloc", 0): (["Read", "Free"], ["Free"]),
    ("nvgpu.device_async_copy", 3): (["Read", "Write"], ["Read"]),
    # A prefetch is a hint that changes nothing. Its effects only keep it from being erased.
    ("affine.prefetch", 0): ([], None),
    ("memref.prefetch", 0): ([], ["Write"]),
    # The body ignores these inputs, which are there for their shape.
    ("linalg.generic", 0): ([], ["Read"]),
    ("linalg.pooling_nwc_max", 1): ([], ["Read"]),
    # The result of a softmax depends on its input alone.
    ("linalg.softmax", 1): (["Write"], ["Read", "Write"]),
}


def ops_of(dialect):
    classes = vars(import_module(f"mlir.dialects._{dialect}_ops_gen")).values()
    return {op.OPERATION_NAME: op for op in classes if hasattr(op, "OPERATION_NAME")}


def accessor_types(op):
    accessors = (member.fget for member in vars(op).values() if isinstance(member, property))
    return " ".join(str(accessor.__annotations__.get("return")) for accessor in accessors)


def has_memref_operand(op):
    return re.search(r"ir\.Value\[[^\]]*MemRefType", accessor_types(op)) is not None


def has_untyped_operand(op):
    return re.search(r"ir\.Value(?!\[)|OpOperandList", accessor_types(op)) is not None


def verifier_refuses_memrefs(name):
    with ir.Context() as context, ir.Location.unknown():
        context.get_dialect_descriptor(name.partition(".")[0])
        module = ir.Module.parse("%0 = memref.alloc() : memref<4xi32>")
        value = module.body.operations[0].result
        for operands, results in product((1, 2, 3), (1, 2)):
            ip = ir.InsertionPoint(module.body)
            op = ir.Operation.create(name, [value.type] * results, [value] * operands, ip=ip)
            try:
                op.verify()
            except ir.MLIRError as error:
                if "operand #0 must be" in str(error):
                    return True
    return False


@pytest.mark.parametrize("dialect", ELEMENTWISE + WHOLLY_KNOWN + PARTLY_KNOWN)
def test_every_op_that_takes_a_memref_is_decided_on(dialect):
    def may_take_memref(name, op):
        if has_memref_operand(op):
            return True
        if (
            dialect in PARTLY_KNOWN
            or name in TAKES_NO_MEMREF.split()
            or not has_untyped_operand(op)
        ):
            return False
        return not (dialect in ELEMENTWISE and verifier_refuses_memrefs(name))

    others = {name: op for name, op in ops_of(dialect).items() if name not in {*TABLE, *OPAQUE}}
    assert [name for name, op in others.items() if may_take_memref(name, op)] == []


def test_every_linalg_op_outside_the_table_is_structured():
    others = {name: op for name, op in ops_of("linalg").items() if name not in TABLE}
    assert len(others) > 50
    for name, op in others.items():
        assert op._ODS_REGIONS == (1, True) and {"outputs", "init", "inits"} & {*vars(op)}, name


def test_the_table_names_real_ops():
    with ir.Context() as context:
        context.load_all_available_dialects()
        assert [
            name for name in [*TABLE, *OPAQUE] if not context.is_registered_operation(name)
        ] == []


def test_opaque_ops_let_their_memrefs_escape():
    for name in OPAQUE:
        assert name not in TABLE and semantics_of(name).use == semantics.ANYTHING, name


def test_the_samples_hold_every_op_that_accesses_or_views_a_memref():
    # These take only tensors in MLIR 22.
    left_out = ("linalg.pack", "linalg.unpack", "linalg.winograd")
    for name, entry in TABLE.items():
        is_barrier = entry.fence and entry.use == semantics.ANYTHING and not entry.uses
        if (
            entry.kind in (Kind.ACCESS, Kind.VIEW)
            and not is_barrier
            and not name.startswith(left_out)
        ):
            assert f" {name} " in SAMPLES, name


def our_effects(program):
    flags = {"Read": semantics.READ, "Write": semantics.WRITE, "Free": semantics.FREE}
    for function in program.snapshot.functions:
        memory = program.memory(function)
        uses = {(free, 0): semantics.FREE for buffer in memory.buffers for free in buffer.frees}
        uses |= {(a.op, a.operand): a.use for buffer in memory.buffers for a in buffer.accesses}
        for op in function.entry.ops:
            for index in (index for index, value in enumerate(op.operands) if value.memref):
                use = uses.get((op, index), semantics.SHAPE)
                yield op.name, index, [name for name, flag in flags.items() if use & flag]


def test_uses_agree_with_the_effects_that_mlir_declares(frontend_python):
    with ir.Context(), ir.Location.unknown():
        module = ir.Module.parse(SAMPLES)
        ours = list(our_effects(Program(module.operation)))
        generic = module.operation.get_asm(print_generic_op_form=True)
    command = [frontend_python, HERE / "declared_effects.py"]
    theirs = json.loads(subprocess.check_output(command, input=generic, text=True))
    assert [entry[:2] for entry in ours] == [tuple(entry[:2]) for entry in theirs]
    differences = {
        (name, index): (effects, declared)
        for (name, index, effects), (_, _, declared) in zip(ours, theirs, strict=True)
        if effects != declared
    }
    assert differences == DIFFERENCES
