"""Turns the names in a pipeline into passes, so that every mistake shows before anything runs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from mlir_memopt.bindings import Bindings, Handle
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.passes.base import Pass
from mlir_memopt.pipeline.options import configure, unknown_option
from mlir_memopt.pipeline.registry import BUILT_IN, installed_passes, load_pass
from mlir_memopt.pipeline.spelling import did_you_mean
from mlir_memopt.pipeline.text import Element, Invocation, Nest, split_options

ANY_OP = "any"

# The bindings answer these two questions only in the words of an error.
_NOT_REGISTERED = "does not refer to a registered pass"
_RESTRICTED = re.compile(r"restricted to '([^']+)'")


@dataclass(frozen=True)
class PythonStep:
    invocation: Invocation
    pass_: Pass

    def __str__(self) -> str:
        return str(self.invocation)


@dataclass(frozen=True)
class NativeStep:
    invocation: Invocation

    def __str__(self) -> str:
        return str(self.invocation)


@dataclass(frozen=True)
class NestedSteps:
    anchor: str
    steps: tuple["Step", ...]

    def __str__(self) -> str:
        return f"{self.anchor}({','.join(map(str, self.steps))})"


Step: TypeAlias = PythonStep | NativeStep | NestedSteps


class UnknownPassError(MemoptError):
    def __init__(self, name: str) -> None:
        self.name = name
        known = [*BUILT_IN, *installed_passes()]
        super().__init__(f"unknown pass '{name}'{did_you_mean(name, known)}")


def is_native(step: Step) -> bool:
    """Whether a native pass manager can run all of `step`."""
    if isinstance(step, NestedSteps):
        return all(map(is_native, step.steps))
    return isinstance(step, NativeStep)


def is_bundled(step: Step) -> bool:
    """Whether all of `step` is upstream's or this package's."""
    if isinstance(step, NestedSteps):
        return all(map(is_bundled, step.steps))
    return isinstance(step, NativeStep) or step.invocation.name in BUILT_IN


def resolve(elements: Iterable[Element], anchor: str, bindings: Bindings) -> tuple[Step, ...]:
    """The steps to run on an op called `anchor`.

    `elements` is either one group for that op, or a bare list. In a bare list, as among mlir-opt's
    flags, a native pass that is restricted to another op is nested under it.
    """
    resolver = _Resolver(bindings)
    match tuple(elements):
        case [Nest(name, inner)] if name in (anchor, ANY_OP):
            return tuple(resolver.steps(inner, anchor, nest_implicitly=False))
        case bare:
            return tuple(resolver.steps(bare, anchor, nest_implicitly=True))


class _Resolver:
    def __init__(self, bindings: Bindings) -> None:
        self._bindings = bindings
        self._context: Handle = None

    def steps(
        self, elements: Iterable[Element], anchor: str, nest_implicitly: bool
    ) -> Iterator[Step]:
        for element in elements:
            if isinstance(element, Nest):
                inner = self.steps(element.elements, element.anchor, nest_implicitly=False)
                yield NestedSteps(element.anchor, tuple(inner))
            elif element.name in BUILT_IN:
                yield _python_step(element, BUILT_IN[element.name])
            elif native := self._native_step(element, anchor, nest_implicitly):
                yield native
            elif target := installed_passes().get(element.name):
                yield _python_step(element, target)
            else:
                raise UnknownPassError(element.name)

    def _native_step(self, invocation: Invocation, anchor: str, nest: bool) -> Step | None:
        if not re.fullmatch(r"[\w.-]+", invocation.name):
            return None
        try:
            self._expand(invocation, anchor)
        except ValueError as error:
            if _NOT_REGISTERED in str(error):
                return None
            restricted = _RESTRICTED.search(str(error))
            if not restricted:
                raise self._bad_options(invocation, anchor) from None
            inner = self.steps([invocation], restricted[1], nest_implicitly=False)
            nested = NestedSteps(restricted[1], tuple(inner))
            if not nest:
                raise MemoptError(
                    f"'{invocation.name}' cannot run on '{anchor}'; nest it, as in {nested}"
                ) from None
            return nested
        return NativeStep(invocation)

    def _bad_options(self, invocation: Invocation, anchor: str) -> MemoptError:
        name = invocation.name
        try:
            defaults = self._expand(Invocation(name), anchor)
        except ValueError as error:
            # Options are read before the anchor is checked, so both may be wrong.
            restricted = _RESTRICTED.search(str(error))
            defaults = self._expand(Invocation(name), restricted[1]) if restricted else ""
        # A single pass prints its options; a pipeline prints its passes instead.
        if single := re.fullmatch(rf"[\w.]+\({re.escape(name)}(?:\{{(.*)\}})?\)", defaults):
            known = [key for key, _ in split_options(single[1] or "")]
            for key, _ in split_options(invocation.options):
                if key not in known:
                    return unknown_option(name, key, known)
        return MemoptError(f"invalid options for '{name}': {invocation.options}")

    def _expand(self, invocation: Invocation, anchor: str) -> str:
        if self._context is None:
            self._context = self._bindings.ir.Context(load_on_create_dialects=[])
        manager = self._bindings.passmanager.PassManager(anchor, self._context)
        manager.add(str(invocation))
        return str(manager)


def _python_step(invocation: Invocation, target: str) -> PythonStep:
    return PythonStep(invocation, configure(load_pass(invocation.name, target), invocation))
