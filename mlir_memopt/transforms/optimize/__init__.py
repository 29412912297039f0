"""The pipeline of all transforms, and its budgets."""
