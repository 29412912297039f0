"""JIT execution under a metered, poisoning heap."""
