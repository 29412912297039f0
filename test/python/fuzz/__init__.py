"""A search for miscompiles: random programs, random pass lists, and what must hold of both."""
