"""From a model to a C header and a static library.

This layer imports the `mlir` package by name, since that is the copy that comes with `llc`.
"""
