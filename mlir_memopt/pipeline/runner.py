"""Runs Python passes and native ones in one sequence."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, Protocol

from mlir_memopt.bindings import Handle, bindings_of
from mlir_memopt.diagnostics import Diagnostic, MemoptError
from mlir_memopt.model.capture import Emit, capture_diagnostics
from mlir_memopt.passes.session import Session
from mlir_memopt.pipeline.steps import ANY_OP, NativeStep, NestedSteps, PythonStep, Step, is_native


class Instrument(Protocol):
    def around(self, name: str, operation: Handle, manager: Handle) -> AbstractContextManager[None]:
        """Wraps one pass. `manager` is about to run it, or is `None` for a Python pass."""


@dataclass(frozen=True)
class Runner:
    """`verify="runs"` verifies after each native pass, and once after consecutive Python passes."""

    emit: Emit
    remarks: bool = False
    verify: Literal["each", "runs", "never"] = "runs"
    instruments: Sequence[Instrument] = ()

    def run(self, steps: Sequence[Step], operation: Handle) -> None:
        session = Session(operation, self.emit, self.remarks)
        for is_python, run in groupby(steps, lambda step: isinstance(step, PythonStep)):
            if is_python:
                self._run_python([step for step in run if isinstance(step, PythonStep)], session)
            else:
                session.invalidate()  # Its handles would not survive what follows.
                self._run_others(list(run), session.operation)

    def _run_python(self, steps: list[PythonStep], session: Session) -> None:
        batches = [[step] for step in steps] if self.verify == "each" else [steps]
        for batch in batches:
            for step in batch:
                with self._instrumented(step.invocation.name, session.operation, None):
                    step.pass_.apply(session)
            if self.verify != "never":
                self._verify(session.operation, batch)

    def _run_others(self, steps: list[Step], operation: Handle) -> None:
        if not self.instruments and all(map(is_native, steps)):
            self._run_native(",".join(map(str, steps)), operation)
            return
        for step in steps:
            if isinstance(step, NativeStep):
                self._run_native(str(step), operation, step.invocation.name)
            elif isinstance(step, NestedSteps) and not self._is_left_to_mlir(step):
                for child in _children(operation, step.anchor):
                    self.run(step.steps, child)
            else:
                self._run_native(str(step), operation)

    def _is_left_to_mlir(self, nest: NestedSteps) -> bool:
        # Instruments see one pass at a time, but only MLIR knows which ops `any` stands for.
        return is_native(nest) and (not self.instruments or nest.anchor == ANY_OP)

    def _run_native(self, text: str, operation: Handle, name: str | None = None) -> None:
        manager = bindings_of(operation).passmanager.PassManager(operation.name, operation.context)
        manager.add(text)
        manager.enable_verifier(self.verify != "never")
        with (
            self._instrumented(name or text, operation, manager),
            capture_diagnostics(operation.context, self.emit),
        ):
            manager.run(operation)

    def _verify(self, operation: Handle, steps: list[PythonStep]) -> None:
        try:
            with capture_diagnostics(operation.context, self.emit):
                operation.verify()
        except MemoptError as failure:
            error = failure.diagnostic
            names = ", ".join(step.invocation.name for step in steps)
            blame = Diagnostic("note", f"the IR is invalid after {names}")
            raise MemoptError(error.message, error.location, (*error.notes, blame)) from None

    @contextmanager
    def _instrumented(self, name: str, operation: Handle, manager: Handle) -> Iterator[None]:
        with ExitStack() as stack:
            for instrument in self.instruments:
                stack.enter_context(instrument.around(name, operation, manager))
            yield


def _children(operation: Handle, anchor: str) -> list[Handle]:
    """The ops directly inside `operation` that a nest runs on. `any` means symbols with a body."""
    children = (op.operation for region in operation.regions for block in region for op in block)
    if anchor == ANY_OP:
        return [op for op in children if len(op.regions) and "sym_name" in op.attributes]
    return [op for op in children if op.name == anchor]
