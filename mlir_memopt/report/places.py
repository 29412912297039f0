"""Decides which row of a table a location belongs to: a line, layer, file, function or stack."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from math import isfinite
from typing import Literal, NamedTuple

from mlir_memopt.diagnostics import Frame, Location
from mlir_memopt.model.locations import distance_from_user
from mlir_memopt.report.amounts import rank
from mlir_memopt.report.figures import FunctionFigures
from mlir_memopt.report.labels import layer_of, short_layers, short_paths
from mlir_memopt.report.sources import Sources

Grouping = Literal["auto", "line", "layer", "file", "function", "stack"]

_Split = Literal["library", "layer", "framework"]
_SHARES_TO_SPLIT: dict[_Split, float] = {"library": 1 / 4, "layer": 3 / 4, "framework": 3 / 4}
"""A row with more than this share of a function's bytes is split in that way. A model zoo's lines
say as much as the user's own; a framework's lines only say which kind of op it was."""
_DISTANCES = {"library": 1, "framework": 2}
_MOST_LEFT_BY_A_SPLIT = 0.9
"""A split that leaves more of a row's bytes together has told nothing apart."""


class Place(NamedTuple):
    label: str
    frame: Frame | None = None
    """The line that it stands for, if it is one."""
    is_layer: bool = False


class Places:
    """Labels the locations of `functions`.

    `libraries` are glob patterns for further files that are not the user's own.
    """

    def __init__(
        self,
        functions: Iterable[FunctionFigures],
        grouping: Grouping = "auto",
        libraries: Sequence[str] = (),
    ) -> None:
        self.sources = Sources()
        self._grouping = grouping
        self._libraries = libraries
        self._distances: dict[str, int] = {}
        self._is_short = grouping in ("auto", "layer")
        self._paths: dict[str, str] = {}
        self._layers: dict[str, str] = {}
        self._splits: set[tuple[str, _Split]] = set()
        """The rows that are split, by label, and what by."""
        self._places: dict[str, Place] = {}
        self.title: str = "line" if self._is_short else grouping
        """What a row stands for."""
        if self._is_short:
            self._fit_to(list(functions))

    def of(self, location: Location, function: str) -> Place:
        """The row that a location belongs to."""
        frame = self._own_frame(location)
        if frame is None or self._grouping in ("auto", "line", "layer"):
            return self.line_of(location)
        if self._grouping == "file":
            return Place(frame.file)
        if self._grouping == "stack":
            return Place(" < ".join(self._line(each).label for each in location.frames), frame)
        name = self.sources.definition_around(frame) or frame.name or f"@{function}"
        return Place(f"{frame.file}: {name}")

    def line_of(self, location: Location) -> Place:
        """The line or layer of a location, however coarse the rows are."""
        if location.text not in self._places:
            place = self._unsplit(location)
            for by in _SHARES_TO_SPLIT:
                if (place.label, by) in self._splits:
                    place = self._part(location, by) or place
            self._places[location.text] = place
        return self._places[location.text]

    def _fit_to(self, functions: list[FunctionFigures]) -> None:
        """Shorten the labels, and split each row that hides most of a function's bytes.

        A model that is exported through a wrapper has the wrapper's one line in every location:

            modeling_gpt2.py:213 < modeling_gpt2.py:608 < export.py:9
            activations.py:66 < modeling_gpt2.py:608 < export.py:9
        """
        locations = {each.text: each for f in functions for each in f.all_locations()}.values()
        self._paths = short_paths({frame.file for each in locations for frame in each.frames})
        self._layers = short_layers(sorted({*filter(None, map(layer_of, locations))}))
        created = [_created_bytes(function) for function in functions]
        for by, share in _SHARES_TO_SPLIT.items():
            for sizes in created:
                self._split(sizes, by, share)
            self._places.clear()
        places = [self.line_of(each) for sizes in created for each in sizes]
        if sum(place.is_layer for place in places) > len(places) / 2:
            self.title = "layer"

    def _split(self, sizes: Counter[Location], by: _Split, share: float) -> None:
        rows: dict[str, Counter[str]] = defaultdict(Counter)
        for location, size in sizes.items():
            place = self.line_of(location)
            rows[place.label][(self._part(location, by) or place).label] += size
        least = share * sizes.total()
        for label, parts in rows.items():
            whole = parts.total()
            if whole > least and max(parts.values()) <= _MOST_LEFT_BY_A_SPLIT * whole:
                self._splits.add((label, by))

    def _unsplit(self, location: Location) -> Place:
        frame = self._own_frame(location)
        # Converters that have no source lines give line 0.
        prefers_layer = self._grouping == "layer" or (self._is_short and frame and not frame.line)
        if (prefers_layer or not frame) and (layer := self._part(location, "layer")):
            return layer
        return self._line(frame) if frame else Place("(no location)")

    def _part(self, location: Location, by: _Split) -> Place | None:
        """The layer of a location, or its innermost frame in a library or a framework."""
        if by == "layer":
            name = layer_of(location)
            return Place(self._layers.get(name, name), is_layer=True) if name else None
        frames = (
            each for each in location.frames if distance_from_user(each.file) == _DISTANCES[by]
        )
        frame = next((each for each in frames if not self._is_named_library(each.file)), None)
        return self._line(frame) if frame else None

    def _line(self, frame: Frame) -> Place:
        return Place(f"{self._paths.get(frame.file, frame.file)}:{frame.line}", frame)

    def _own_frame(self, location: Location) -> Frame | None:
        """The innermost of the frames that are nearest to being the user's own."""
        return min(location.frames, key=lambda frame: self._distance(frame.file), default=None)

    def _distance(self, file: str) -> int:
        if file not in self._distances:
            self._distances[file] = max(distance_from_user(file), int(self._is_named_library(file)))
        return self._distances[file]

    def _is_named_library(self, file: str) -> bool:
        return any(fnmatchcase(file, pattern) for pattern in self._libraries)


def _created_bytes(function: FunctionFigures) -> Counter[Location]:
    sizes: Counter[Location] = Counter()
    for buffer in function.buffers:
        if buffer.is_created:
            size = rank(buffer.total)
            sizes[buffer.location] += int(size) if isfinite(size) else 1
    return sizes
