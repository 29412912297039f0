"""Python passes by name. A pass's module is imported only when the pass is used."""

from pkgutil import resolve_name

from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.passes.base import Pass

ENTRY_POINT_GROUP = "mlir_memopt.passes"

BUILT_IN = {
    "memopt-alias": "mlir_memopt.passes.alias:Alias",
    "memopt-atomic-mutex": "mlir_memopt.passes.atomic_mutex:AtomicMutex",
    "memopt-elide-copies": "mlir_memopt.passes.elide_copies:ElideCopies",
    "memopt-fold-views": "mlir_memopt.passes.fold_views:FoldViews",
    "memopt-inplace": "mlir_memopt.passes.inplace:InPlace",
    "memopt-pipeline": "mlir_memopt.passes.optimize:Optimize",
    "memopt-plan": "mlir_memopt.passes.plan:Plan",
    "memopt-rematerialize": "mlir_memopt.passes.rematerialize:Rematerialize",
    "memopt-schedule": "mlir_memopt.passes.schedule:Schedule",
    "memopt-slice": "mlir_memopt.passes.slice:Slice",
    "memopt-split-lifetimes": "mlir_memopt.passes.split_lifetimes:SplitLifetimes",
    "memopt-thread-shape": "mlir_memopt.passes.thread_shape:ThreadShape",
    "memopt-usage": "mlir_memopt.report.usage_pass:Usage",
}


def installed_passes() -> dict[str, str]:
    """The passes of other packages. The search is slow, so it is the last resort."""
    from importlib.metadata import entry_points

    return {entry.name: entry.value for entry in entry_points(group=ENTRY_POINT_GROUP)}


def load_pass(name: str, target: str) -> type[Pass]:
    """Import the class that `target`, written `module:Class`, names."""
    try:
        found = resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise MemoptError(f"cannot load the pass '{name}' from {target}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Pass)):
        raise MemoptError(f"cannot load the pass '{name}': {target} is not a subclass of Pass")
    return found
