"""One transform in each folder or file, with its legality, its choice and its rewrite."""
