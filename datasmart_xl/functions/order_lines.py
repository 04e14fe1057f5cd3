"""How the functions that take columns of order lines read them."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.cells.values import Cell, Grid
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.declaration import Arg
from datasmart_xl.functions.core.features import shown_label
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.reading import as_column, read_together

Ids = Annotated[Grid, "Who each transaction belongs to: a name or an ID."]
Names = Annotated[Grid | None, Arg("The name that goes with each ID, to show instead.", default="the IDs")]
Quantities = Annotated[
    Grid | None, Arg("How many, if amounts are unit prices. Below 0 is a return.", default="1")
]

# Each line's position among the distinct values, and those values.
Keys = tuple[np.ndarray, Sequence[Cell]]


def owned_lines(ids: Grid, *others: Grid | None) -> list[Any]:
    """A `Column` for each range and `None` for each that is left out, without the lines that have no ID."""
    given = [as_column(grid) for grid in (ids, *others) if grid is not None]
    columns = [table.only_column() for table in read_together(*given)]
    owners = columns[0].labels(blanks=True)
    owned = np.flatnonzero(owners.codes >= 0)
    if len(owned) < len(owners.codes):
        if len(owners.levels) == len(owned) and (owners.codes[0] >= 0 or not len(owned)):
            # Each ID comes once, so a blank may well mean the one above, as in a pivot table.
            raise InputError(
                f"{columns[0].where(int(owners.codes.argmin()))} is empty. Fill it in, or delete that row."
            )
        columns = [column.take(owned) for column in columns]
    found = iter(columns)
    return [None if grid is None else next(found) for grid in (ids, *others)]


def line_totals(amounts: Column | None, quantities: Column | None, lines: int) -> np.ndarray:
    """Each line's amount times its quantity, where given. A blank in either makes it 0."""
    totals = np.ones(lines)
    for column in filter(None, [amounts, quantities]):
        totals *= np.nan_to_num(column.numbers(blanks=True))
    return totals


def keys_of(column: Column, names: Column | None = None) -> Keys:
    """A blank has the position -1. A name that several IDs share is followed by the ID."""
    labels = column.labels(blanks=True)
    shown = [shown_label(column, level) for level in labels.levels]
    if names is None:
        return labels.codes, shown
    named = names.labels(blanks=True)
    lines = np.flatnonzero((labels.codes >= 0) & (named.codes >= 0))
    name_of = np.full(len(shown), -1)
    name_of[labels.codes[lines]] = named.codes[lines]
    texts, uses = named.names, np.bincount(name_of + 1)
    return labels.codes, [
        key if at < 0 else texts[at] if uses[at + 1] == 1 else f"{texts[at]} ({cell_text(key)})"
        for key, at in zip(shown, name_of.tolist(), strict=True)
    ]
