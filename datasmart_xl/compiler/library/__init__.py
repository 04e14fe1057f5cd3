"""Worksheet functions, each written in terms of the graph's primitives. Importing this declares them."""

from datasmart_xl.compiler.library import (
    aggregates,
    arithmetic,
    criteria,
    distributions,
    draws,
    finance,
    logic,
    lookups,
    references,
    simulated,
    what_if,
)

__all__ = [
    "aggregates",
    "arithmetic",
    "criteria",
    "distributions",
    "draws",
    "finance",
    "logic",
    "lookups",
    "references",
    "simulated",
    "what_if",
]
