"""The pass registry, pipeline text, and running passes among native ones."""

from mlir_memopt.pipeline.embedding import add_pass, run_pipeline

__all__ = ["add_pass", "run_pipeline"]
