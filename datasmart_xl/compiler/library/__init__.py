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
]
