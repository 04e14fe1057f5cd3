"""The Solve group."""
