"""Prints, for each memref operand of the ops on standard input, the effects that MLIR declares.

Needs IREE's bindings: those of MLIR 22 have no access to the interface.
"""

import json
import sys

from iree.compiler import ir


def effects_on(op, operand):
    try:
        effects = ir.MemoryEffectsOpInterface(op).get_effects()
    except ValueError:
        return None
    # An effect that names no value is on all memory.
    effects = [e for e in effects if e.value is None or e.value == operand]
    return [
        name
        for name in ("Read", "Write", "Free")
        if any(e.effect == getattr(ir.MemoryEffect, name) for e in effects)
    ]


with ir.Context():
    module = ir.Module.parse(sys.stdin.read())
    found = [
        [op.operation.name, index, effects_on(op, operand)]
        for function in module.body
        for op in function.regions[0].blocks[0]
        for index, operand in enumerate(op.operands)
        if isinstance(operand.type, ir.MemRefType)
    ]
json.dump(found, sys.stdout)
