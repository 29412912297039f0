"""Shows loop nests to the other transforms as linalg ops, and writes them as loops again."""
