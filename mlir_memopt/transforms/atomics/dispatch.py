"""Decides the form of every atomic region of a module, then rewrites them."""

from collections import defaultdict

from mlir_memopt.analysis.program import Program
from mlir_memopt.bindings import parent_of
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.semantics import ATOMIC_MARKER
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.rewriting.control_flow import inline
from mlir_memopt.rewriting.editor import Editor
from mlir_memopt.transforms.atomics.forms import Form, Locks, Swap, Updates, choose_forms
from mlir_memopt.transforms.atomics.lock_free import Atomics, swap
from mlir_memopt.transforms.atomics.lock_tables import LockTable, lock_table
from mlir_memopt.transforms.atomics.locks import Locker
from mlir_memopt.transforms.atomics.races import Region, Touch, find_races


def lower_regions(program: Program, remarks: Remarks, max_locks: int | None) -> None:
    """Any error comes before the first edit. The analyses of `program` are stale afterwards."""
    forms = choose_forms(find_races(program))
    tables = _tables(forms)
    editors = {function: Editor(program.snapshot, function) for function in program.functions}
    for region, form in forms.items():
        remarks.did(region.op, _describe(form, list(tables[region])))

    # Locks go first: their indices are formulas in values that the later steps may replace.
    atomics = Atomics()
    locker = Locker(atomics, max_locks)
    for region, form in forms.items():
        if isinstance(form, Locks):
            locker.guard(editors[region.memory.function], form.section, tables[region])
    for region, form in forms.items():
        editor = editors[region.memory.function]
        if isinstance(form, Swap):
            swap(editor, form)
        for update in form.updates if isinstance(form, Updates) else ():
            atomics.update(editor, update)
        if len(region.op.regions[0]) == 1:
            inline(editor, region.op)
        else:
            del region.op.handle.attributes[ATOMIC_MARKER]


def _tables(forms: dict[Region, Form]) -> dict[Region, dict[LockTable, list[Touch]]]:
    """For each region, the tables that it locks and its touches under each.

    All regions list their tables in the same order, which rules out deadlock.
    """
    sections = {region: form.section for region, form in forms.items() if isinstance(form, Locks)}
    tables: dict[Region, dict[LockTable, list[Touch]]] = defaultdict(dict)
    for storage in dict.fromkeys(touch.storage for region in sections for touch in region.touches):
        table = lock_table(storage, sections)
        for region, touches in storage.regions.items():
            if table.loop is None and parent_of(region.memory.function.op.handle) is None:
                message = "this region needs global locks; put its function in a module"
                raise MemoptError(message, read_location(region.op.handle.location))
            tables[region][table] = touches
    return tables


def _describe(form: Form, tables: list[LockTable]) -> str:
    if isinstance(form, Swap):
        return "became a compare-and-swap loop"
    if isinstance(form, Updates):
        kinds = ", ".join(update.kind for update in form.updates)
        return (
            f"became memref.atomic_rmw ({kinds})"
            if kinds
            else "was inlined: it needs no protection"
        )
    single = [
        f"; one lock guards a whole buffer, as {t.why_single}" for t in tables if t.why_single
    ]
    return f"takes locks, as {form.reason}{''.join(single[:1])}"
