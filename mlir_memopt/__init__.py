"""See where an MLIR program's memory goes, and rewrite it to need far less."""

__version__ = "0.1.0"
