"""State that a caller keeps between calls: donated arguments, and the results that replace them."""
