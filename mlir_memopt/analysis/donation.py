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
    """For each memref result that replaces a donated argument, by number, that argument."""
    pairs, arguments = replaced_arguments(function.op.handle), function.arguments
    return {number: arguments[at] for number, at in pairs.items() if arguments[at].memref}


def replaced_arguments(function: Handle) -> dict[int, int]:
    """For each result that replaces a donated argument, by number, that argument's position.

    `memopt.donate = 2` names the result. The others of a type pair up in order, counted from the
    last, since state follows inputs and outputs: `(%x, %h, %c) -> (%y, %h2, %c2)`.
    """
    if "arg_attrs" not in function.attributes:
        return {}
    marks = function.attributes["arg_attrs"]
    donated = {position: each[DONATE] for position, each in enumerate(marks) if DONATE in each}
    signature = function.attributes["function_type"].value
    inputs, results = (list(signature.inputs), list(signature.results)) if donated else ([], [])
    pairs: dict[int, int] = {}
    unnamed: dict[Handle, list[int]] = defaultdict(list)
    for position, mark in donated.items():
        if not (stated := re.match(r"-?\d+ : ", str(mark))):
            unnamed[inputs[position]].append(position)
            continue
        number = int(stated[0].removesuffix(" : "))
        if number not in range(len(results)) or results[number] != inputs[position]:
            raise _misnamed(function, position, f"result {number} does not have its type")
        if pairs.setdefault(number, position) != position:
            raise _misnamed(function, position, f"result {number} replaces another argument")
    for number in reversed(range(len(results))):
        if number not in pairs and unnamed[results[number]]:
            pairs[number] = unnamed[results[number]].pop()
    return dict(sorted(pairs.items()))


def _misnamed(function: Handle, position: int, problem: str) -> MemoptError:
    name = function.attributes["sym_name"].value
    message = f"argument {position} of @{name} has '{DONATE}', but {problem}"
    argument = function.regions[0].blocks[0].arguments[position]
    return MemoptError(message, read_location(argument.location))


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
