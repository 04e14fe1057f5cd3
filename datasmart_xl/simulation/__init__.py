"""Repeating a sheet that RAND drives."""
