"""What `memopt-opt` shows between passes: the IR, and the time taken."""

import sys
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from mlir_memopt.bindings import Handle

_NATIVE_PRINT_FLAGS = (
    "large_elements_limit",
    "large_resource_limit",
    "enable_debug_info",
    "print_generic_op_form",
)


@dataclass(frozen=True)
class PassFilter:
    everything: bool
    names: Collection[str]

    def __contains__(self, name: str) -> bool:
        return self.everything or name in self.names

    def __bool__(self) -> bool:
        return self.everything or bool(self.names)


@dataclass(frozen=True)
class IRPrinter:
    """Dumps the IR around Python passes in the form that MLIR uses around its own."""

    before: PassFilter
    after: PassFilter
    only_changed: bool
    only_failed: bool
    module_scope: bool
    print_flags: Mapping[str, Any]

    @contextmanager
    def around(self, name: str, operation: Handle, manager: Handle) -> Iterator[None]:
        before, after = name in self.before, name in self.after
        if manager is not None:
            manager.enable_ir_printing(
                print_before_all=before,
                print_after_all=after,
                print_module_scope=self.module_scope,
                print_after_change=self.only_changed,
                print_after_failure=self.only_failed,
                **{flag: self.print_flags[flag] for flag in _NATIVE_PRINT_FLAGS},
            )
            yield
            return

        if before:
            self._dump(f"Before {name} ({name})", operation)
        original = _fingerprint(operation) if after and self.only_changed else None
        try:
            yield
        except Exception:
            if after:
                self._dump(f"After {name} Failed ({name})", operation)
            raise
        if after and not self.only_failed and (not original or original != _fingerprint(operation)):
            self._dump(f"After {name} ({name})", operation)

    def _dump(self, title: str, operation: Handle) -> None:
        while self.module_scope and operation.parent is not None:
            operation = operation.parent
        is_local = self.print_flags["use_local_scope"] or operation.parent is not None
        sys.stderr.write(f"// -----// IR Dump {title} //----- //\n")
        operation.print(file=sys.stderr, **{**self.print_flags, "use_local_scope": is_local})
        print("\n", file=sys.stderr, flush=True)


def _fingerprint(operation: Handle) -> Any:
    return operation.get_asm(print_generic_op_form=True, use_local_scope=True, binary=True)


class Timer:
    """Wall time by pass, summed over the ops and input chunks that it ran on."""

    def __init__(self) -> None:
        self._start = perf_counter()
        self._seconds: dict[str, float] = defaultdict(float)

    def around(self, name: str, operation: Handle, manager: Handle) -> AbstractContextManager[None]:
        return self.measure(name)

    @contextmanager
    def measure(self, name: str) -> Iterator[None]:
        start = perf_counter()
        try:
            yield
        finally:
            self._seconds[name] += perf_counter() - start

    def report(self) -> str:
        total = perf_counter() - self._start
        rest = total - sum(self._seconds.values())
        rows = [*self._seconds.items(), ("Rest", rest), ("Total", total)]
        rule = f"==={'-' * 73}==="
        lines = [rule, "... Execution time report ...".center(len(rule)).rstrip(), rule]
        lines += [
            f"  Total Execution Time: {total:.4f} seconds",
            "",
            "  ----Wall Time----  ----Name----",
        ]
        lines += [f"{seconds:10.4f} ({seconds / total:6.1%})  {name}" for name, seconds in rows]
        return "\n".join(lines)
