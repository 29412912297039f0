"""The pass registry, pipeline text, and running passes among native ones."""

from mlir_memopt.pipeline.embedding import add_pass, optimize, run_pipeline

__all__ = ["add_pass", "optimize", "run_pipeline"]
