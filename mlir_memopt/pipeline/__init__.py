"""The pass registry, pipeline text, and running passes among native ones."""
