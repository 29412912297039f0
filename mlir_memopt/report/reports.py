"""The public classes of a report: its figures, with the means to print and to save them."""

from dataclasses import dataclass

from mlir_memopt.report.figures import FunctionFigures
from mlir_memopt.report.json_format import read_json, write_json
from mlir_memopt.report.notebook import as_tables


@dataclass(frozen=True, slots=True)
class FunctionReport(FunctionFigures):
    """The memory of one call of a function, its callees included."""

    @property
    def peak_bytes(self) -> int | None:
        return self.peak.value

    @property
    def peak_requested_bytes(self) -> int | None:
        return self.peak_requested.value

    @property
    def peak_is_exact(self) -> bool:
        """Whether every run that completes peaks at `peak_bytes`."""
        return self.peak.value is not None and not self.peak_caveats

    def _repr_html_(self) -> str:
        return as_tables([self])


@dataclass(frozen=True, slots=True)
class Report:
    """The functions of a module, in their order. `report["main"]` finds one by name."""

    functions: tuple[FunctionReport, ...]

    def __getitem__(self, name: str) -> FunctionReport:
        for function in self.functions:
            if function.name == name:
                return function
        raise KeyError(name)

    def to_json(self) -> str:
        """The text that `memopt-report --json` prints."""
        return write_json(self.functions)

    @staticmethod
    def from_json(text: str) -> "Report":
        """Read what `to_json` of this or any earlier release wrote. Raises `MemoptError`."""
        return Report(read_json(text, FunctionReport))

    def __str__(self) -> str:
        from mlir_memopt.report.terminal import as_text  # rich takes a while to import.

        return as_text(self.functions)

    def _repr_html_(self) -> str:
        return as_tables(self.functions)
