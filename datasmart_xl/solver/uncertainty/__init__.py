"""Solving a model that RAND feeds: on a sample of trials, and judged on fresh ones."""
