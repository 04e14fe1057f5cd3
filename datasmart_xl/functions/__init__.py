"""The cell functions, by topic."""
