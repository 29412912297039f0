"""Live MLIR locations as plain data."""

from collections.abc import Iterator

from mlir_memopt.bindings import Handle
from mlir_memopt.diagnostics import Frame, Location

_KINDS = {
    "FileLineColLoc": "is_a_file",
    "NameLoc": "is_a_name",
    "CallSiteLoc": "is_a_callsite",
    "FusedLoc": "is_a_fused",
}


def read_location(location: Handle) -> Location:
    return Location(str(location), tuple(_frames(location)))


def _frames(location: Handle) -> Iterator[Frame]:
    pending: list[tuple[Handle, str | None]] = [(location, None)]
    while pending:
        location, name = pending.pop()
        match _kind(location):
            case "FileLineColLoc":
                yield Frame(location.filename, location.start_line, location.start_col, name)
            case "NameLoc":
                pending.append((location.child_loc, location.name_str))
            case "CallSiteLoc":
                pending += [(location.caller, None), (location.callee, name)]
            case "FusedLoc":
                pending += [(part, name) for part in reversed(location.locations)]


def _kind(location: Handle) -> str | None:
    """MLIR 22 has one class with predicates; later versions have a class for each kind."""
    if not hasattr(location, "is_a_file"):
        return type(location).__name__
    return next((kind for kind, test in _KINDS.items() if getattr(location, test)()), None)
