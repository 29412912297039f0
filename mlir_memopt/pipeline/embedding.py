"""Running passes from a Python program: on a module, or inside its own `PassManager`."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Literal

from mlir_memopt.bindings import Handle, bindings_defining, bindings_of
from mlir_memopt.diagnostics import Diagnostic, MemoptError
from mlir_memopt.model.max_shapes import set_max_shapes
from mlir_memopt.passes.base import Pass
from mlir_memopt.pipeline.runner import Runner
from mlir_memopt.pipeline.steps import PythonStep, Step, is_native, resolve
from mlir_memopt.pipeline.text import Invocation, parse_pipeline

# One op of each dialect that the passes may need although the module does not use it.
_NEEDED_OPS = ("affine.apply", "bufferization.dealloc", "cf.br", "linalg.fill", "scf.for")


def run_pipeline(module: Handle, pipeline: str, *, remarks: bool = False) -> list[Diagnostic]:
    """Run `pipeline` on a module or function in place, and return its warnings and remarks.

    The text is MLIR's, with or without `builtin.module(...)` around it, and may mix this package's
    passes with native ones. With `remarks`, passes say what they did and what they left alone.
    Raises `MemoptError` if the text is wrong or a pass fails.
    """
    operation = module.operation
    steps = resolve(parse_pipeline(pipeline), operation.name, bindings_of(operation))
    if not _has_dialects(operation.context):
        operation.context.load_all_available_dialects()
    diagnostics: list[Diagnostic] = []
    try:
        Runner(diagnostics.append, remarks).run(steps, operation)
    except MemoptError as failure:
        earlier = [each for each in diagnostics if each.severity == "error"]
        if not earlier:
            raise
        first, *rest = *earlier, failure.diagnostic
        raise MemoptError(first.message, first.location, (*first.notes, *rest)) from None
    return diagnostics


def optimize(
    module: Handle,
    *,
    budget: int | str | Mapping[int | str, int | str] | None = None,
    restructure: bool = True,
    arena: Literal["heap", "global", "argument", "dynamic-argument"] = "heap",
    results: Literal["returned", "arguments"] = "returned",
    max_shapes: Mapping[int, int | Sequence[int]] | None = None,
    remarks: bool = False,
) -> list[Diagnostic]:
    """Run `memopt-pipeline` on a module in place, and return its warnings and remarks.

    `budget` is in bytes, or text such as "4MiB" or "lowest", or a size for each memory space, as in
    `{"default": "4MiB", 1: 65536}`. Raises `MemoptError` if it cannot be met. `max_shapes`
    is as for `set_max_shapes`.
    """
    if max_shapes:
        set_max_shapes(module, max_shapes)
    options = f"restructure={str(restructure).lower()} arena={arena} results={results}"
    if budget is not None:
        from mlir_memopt.transforms.optimize.budget import spell_budget  # Keeps start-up lean.

        options += f" budget={spell_budget(budget)}"
    return run_pipeline(module, f"memopt-pipeline{{{options}}}", remarks=remarks)


def add_pass(
    pass_manager: Handle,
    pass_: Pass | str,
    *,
    remarks: bool = False,
    on_diagnostic: Callable[[Diagnostic], None] | None = None,
) -> None:
    """Append a pass, or pipeline text, to a `PassManager` of any copy of the bindings.

    Warnings and remarks go to `on_diagnostic`. If the pass fails, `pass_manager.run` raises the
    bindings' `MLIRError`, as it does for a native pass. Wrong text raises `MemoptError` here.
    """
    steps: Sequence[Step]
    if isinstance(pass_, str):
        anchor = str(pass_manager).partition("(")[0]
        steps = resolve(parse_pipeline(pass_), anchor, bindings_defining(type(pass_manager)))
    else:
        steps = [PythonStep(Invocation(getattr(pass_, "name", type(pass_).__name__)), pass_)]

    # The pass manager does the verifying.
    runner = Runner(on_diagnostic or (lambda _: None), remarks, verify="never")
    for native, group in groupby(steps, is_native):
        run = list(group)
        text = ",".join(map(str, run))
        if native:
            pass_manager.add(text)
        else:
            pass_manager.add(_as_callback(runner, run), name=text, argument=text)


def _as_callback(runner: Runner, steps: list[Step]) -> Callable[[Handle, Handle], None]:
    def callback(operation: Handle, external_pass: Handle) -> None:
        # An exception that crossed the pass manager would leave the context unusable.
        try:
            if not _has_dialects(operation.context):  # Loading one here would abort.
                raise MemoptError("call context.load_all_available_dialects() before this pass")
            runner.run(steps, operation)
        except MemoptError as failure:
            _emit_error(operation, failure.diagnostic)
            external_pass.signal_pass_failure()
        except BaseException:
            from traceback import format_exc

            _emit_error(operation, Diagnostic("error", format_exc()))
            external_pass.signal_pass_failure()

    return callback


def _has_dialects(context: Handle) -> bool:
    return all(map(context.is_registered_operation, _NEEDED_OPS))


def _emit_error(operation: Handle, error: Diagnostic) -> None:
    location = operation.location
    if error.location and error.location.frames:
        frame = error.location.frames[0]
        file_location = bindings_of(operation).ir.Location.file
        location = file_location(frame.file, frame.line, frame.column, context=operation.context)
    location.emit_error("\n".join([error.message, *map(str, error.notes)]))
