"""Python passes by name. A pass's module is imported only when the pass is used."""

from pkgutil import resolve_name

from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.passes.base import Pass

ENTRY_POINT_GROUP = "mlir_memopt.passes"

_TRANSFORMS = "mlir_memopt.transforms"
BUILT_IN = {
    "memopt-alias": f"{_TRANSFORMS}.alias:Alias",
    "memopt-atomic-mutex": f"{_TRANSFORMS}.atomics.atomic_mutex:AtomicMutex",
    "memopt-elide-copies": f"{_TRANSFORMS}.moves.elide_copies:ElideCopies",
    "memopt-fold-views": f"{_TRANSFORMS}.moves.fold_views:FoldViews",
    "memopt-inline": f"{_TRANSFORMS}.calls.inline:Inline",
    "memopt-inplace": f"{_TRANSFORMS}.inplace:InPlace",
    "memopt-keep-state": f"{_TRANSFORMS}.state.keep_state:KeepState",
    "memopt-pipeline": f"{_TRANSFORMS}.optimize.optimize:Optimize",
    "memopt-plan": f"{_TRANSFORMS}.arena.plan:Plan",
    "memopt-rematerialize": f"{_TRANSFORMS}.rematerialize.rematerialize:Rematerialize",
    "memopt-schedule": f"{_TRANSFORMS}.schedule:Schedule",
    "memopt-shrink": f"{_TRANSFORMS}.shrink.shrink:Shrink",
    "memopt-slice": f"{_TRANSFORMS}.slice.slice:Slice",
    "memopt-split-lifetimes": f"{_TRANSFORMS}.split_lifetimes.split_lifetimes:SplitLifetimes",
    "memopt-thread-shape": f"{_TRANSFORMS}.thread_shape.thread_shape:ThreadShape",
    "memopt-unpin": f"{_TRANSFORMS}.unpin.unpin:Unpin",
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
