"""What a build leaves."""

from dataclasses import dataclass
from pathlib import Path

from mlir_memopt.diagnostics import Diagnostic


@dataclass(frozen=True)
class Library:
    """The files that were written, and the bytes that a program needs for them."""

    header: Path
    archive: Path
    arena_bytes: int
    stack_bytes: int
    """Without what the C library's functions take."""
    data_bytes: int
    """The model's own mutable globals."""
    flash_bytes: int
    """Code and constants."""
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def ram_bytes(self) -> int:
        return self.arena_bytes + self.stack_bytes + self.data_bytes
