"""Live MLIR locations as plain data."""

from collections.abc import Iterator
from functools import cache

from mlir_memopt.bindings import Handle, bindings_of, location_kind
from mlir_memopt.diagnostics import Frame, Location
from mlir_memopt.model.names import unescape

_FRAMEWORKS = ("torch", "torch_mlir", "jax", "jaxlib", "flax", "tensorflow", "keras", "triton")
_INSTALLED = ("site-packages", "dist-packages")


def read_location(location: Handle) -> Location:
    text = str(location)
    return Location(text, tuple(_frames(location, has_escapes="\\" in text)))


def relocate(module: Handle, parsed_as: str, name: str) -> None:
    """Point the locations that the parser gave to a temporary copy back at the user's file."""
    ir = bindings_of(module).ir

    @cache
    def moved(location: Handle) -> Handle:
        match read_location(location).frames:
            case [frame] if frame.file == parsed_as:
                return ir.Location.file(name, frame.line, frame.column, context=module.context)
        return location

    def visit(operation: Handle) -> Handle:
        operation.location = moved(operation.location)
        for region in operation.regions:
            for block in region:
                for argument in block.arguments:
                    argument.set_location(moved(argument.location))
        return ir.WalkResult.ADVANCE

    module.operation.walk(visit)


def distance_from_user(file: str) -> int:
    """0 for the user's own files, 1 for a library such as a model zoo, 2 for a framework."""
    *folders, name = file.replace("\\", "/").split("/")
    installed = [index for index, folder in enumerate(folders) if folder in _INSTALLED]
    package = folders[installed[-1] + 1 :] if installed else folders
    is_generated = name.startswith("<") and name != "<stdin>"
    return 2 if is_generated or (package and package[0] in _FRAMEWORKS) else int(bool(installed))


def _frames(location: Handle, has_escapes: bool) -> Iterator[Frame]:
    pending: list[tuple[Handle, str | None]] = [(location, None)]
    while pending:
        location, name = pending.pop()
        match location_kind(location):
            case "FileLineColLoc":
                file = _printed_name(location) if has_escapes else location.filename
                yield Frame(file, location.start_line, location.start_col, name)
            case "NameLoc":
                name = _printed_name(location) if has_escapes else location.name_str
                pending.append((location.child_loc, name))
            case "CallSiteLoc":
                pending += [(location.caller, None), (location.callee, name)]
            case "FusedLoc":
                pending += [(part, name) for part in reversed(location.locations)]


def _printed_name(location: Handle) -> str:
    """The first string of a location. The accessors abort the process if it is not UTF-8."""
    return unescape(str(location).split('"')[1])
