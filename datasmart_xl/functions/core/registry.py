"""Finds every declared cell function."""

import importlib
import pkgutil
from dataclasses import replace
from functools import cache
from typing import get_args

from datasmart_xl.functions.core.declaration import DECLARED, Category, CellFunction

# Excel in these languages has a function of its own under our name, and takes that one first.
SECOND_SPELLINGS = {"SES": ("SES_FORECAST", "Brazilian Portuguese"), "LOGREG": ("LOGREG_FIT", "French")}


def import_all(package: str) -> None:
    """Import each module of one of our own packages, so that its declarations run."""
    for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
        importlib.import_module(module.name)


@cache
def all_functions() -> dict[str, CellFunction]:
    """Every cell function by name, in the order of the reference."""
    import_all("datasmart_xl.functions")
    order = get_args(Category)
    functions = sorted(DECLARED.values(), key=lambda f: (order.index(f.category), f.body.__module__))
    found = {}
    for function in functions:
        found[function.name] = function
        if function.name in SECOND_SPELLINGS:
            name, language = SECOND_SPELLINGS[function.name]
            summary = f"The same as {function.name}, for Excel in {language}, where that name is taken."
            found[name] = replace(function, name=name, summary=summary, notes="")
    return found
