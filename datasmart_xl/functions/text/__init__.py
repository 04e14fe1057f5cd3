"""Classifying texts, and finding their themes."""
