"""Finds every declared cell function."""

import importlib
import pkgutil
from functools import cache
from typing import get_args

from datasmart_xl.functions.core.declaration import DECLARED, Category, CellFunction


def import_all(package: str) -> None:
    """Import each module of one of our own packages, so that its declarations run."""
    for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
        importlib.import_module(module.name)


@cache
def all_functions() -> dict[str, CellFunction]:
    """By name, in the order of the reference."""
    import_all("datasmart_xl.functions")
    order = get_args(Category)
    functions = sorted(DECLARED.values(), key=lambda f: (order.index(f.category), f.body.__module__))
    return {function.name: function for function in functions}
