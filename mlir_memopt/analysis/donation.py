"""When the storage of a donated argument may hold another buffer."""

import re
from collections import defaultdict

from mlir_memopt.analysis.buffers import DONATE, Buffer
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.program import Program
from mlir_memopt.bindings import Handle
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.records import Function, Value
from mlir_memopt.model.semantics import Kind


def state_pairs(function: Function) -> dict[int, Value]:
    """For each result that replaces a donated argument, by number, that argument.

    `memopt.donate = 2` names the result. The others of a type pair up in order, counted from the
    last, since state follows inputs and outputs: `(%x, %h, %c) -> (%y, %h2, %c2)`.
    """
    marks = enumerate(function.op.attribute("arg_attrs") or ())
    donated = {function.arguments[index]: each[DONATE] for index, each in marks if DONATE in each}
    types = list(function.op.attribute("function_type").value.results) if donated else []
    pairs: dict[int, Value] = {}
    unnamed: dict[Handle, list[Value]] = defaultdict(list)
    for argument, mark in donated.items():
        if not (stated := re.match(r"-?\d+ : ", str(mark))):
            if argument.memref:
                unnamed[argument.handle.type].append(argument)
            continue
        number = int(stated[0].removesuffix(" : "))
        if number not in range(len(types)) or types[number] != argument.handle.type:
            raise _misnamed(function, argument, f"result {number} does not have its type")
        if pairs.setdefault(number, argument) is not argument:
            raise _misnamed(function, argument, f"result {number} replaces another argument")
    for number in reversed(range(len(types))):
        if number not in pairs and unnamed[types[number]]:
            pairs[number] = unnamed[types[number]].pop()
    return {number: pairs[number] for number in sorted(pairs) if pairs[number].memref}


def _misnamed(function: Function, argument: Value, problem: str) -> MemoptError:
    message = f"argument {argument.index} of @{function.name} has '{DONATE}', but {problem}"
    return MemoptError(message, read_location(argument.handle.location))


def why_not_overwritten(memory: Memory, argument: Buffer) -> str | None:
    if not memory.function.argument_has(argument.value.index, DONATE):
        return f"its input is an argument that is not marked '{DONATE}'"
    if argument.may_alias or argument.frees or not argument.type.has_identity_layout:
        return "its donated input escapes, is freed or has a layout"
    return None


def why_not_in_argument(program: Program, memory: Memory, guest: Buffer) -> str | None:
    sees_callers = program.snapshot.root.name == "builtin.module"
    if guest.returned and (memory.function in program.callers or not sees_callers):
        return "it is returned to a caller that would free the donated argument twice"
    if guest.unrelocatable or not all(
        access.takes_any_layout or access.op.kind is Kind.RETURN for access in guest.accesses
    ):
        return "the donated argument may be less aligned than its users expect"
    return None
