"""Explain, the examples, the reference and Self-test."""
