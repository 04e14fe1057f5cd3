"""Which series each row belongs to, by one or more columns of ids."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.cells.kinds import cell_text, label_key, quoted
from datasmart_xl.cells.values import Cell
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.totals import total_ids

_BLANK = "(blank)"


@dataclass(frozen=True)
class SeriesIds:
    """`codes` gives each row's place among the `keys`, which hold a label for each of the `headers`.

    The rows of an id among the `totals`, which is the sum of the others, have the code -1. `nameless` says
    for each series with a blank id where the first blank is.
    """

    headers: list[str]
    codes: NDArray[np.intp]
    keys: list[tuple[Cell, ...]]
    totals: list[str]
    nameless: dict[int, str]


def read_ids(columns: Sequence[Column], when: Column | None, amount: Column) -> SeriesIds:
    if not columns or when is None:
        return SeriesIds(["Id"], np.zeros(len(amount), np.intp), [("Total",)], [], {})
    labels = [column.labels(blanks=True) for column in columns]
    is_kept, totals = np.ones(len(amount), bool), []
    if not len(when.unlike("number", "date", "text")):
        for each in labels:
            for code in total_ids(each.codes, when.labels(blanks=True).codes, amount.readable_numbers):
                is_kept &= each.codes != code
                totals.append(each.names[code])
    joint = np.zeros(is_kept.sum(), np.intp)
    for each in labels:
        # A blank sorts last.
        size = len(each.levels) + 1
        _, first, joint = np.unique(
            joint * size + each.codes[is_kept] % size, return_index=True, return_inverse=True
        )
    codes, rows = np.full(len(amount), -1), np.flatnonzero(is_kept)[first]
    codes[is_kept] = joint
    parts = [map([*each.levels, _BLANK].__getitem__, each.codes[rows].tolist()) for each in labels]
    nameless = {
        position: f"{column.where(int(rows[position]))} is empty, so its row has no id."
        for column, each in zip(columns, labels, strict=True)
        for position in np.flatnonzero(each.codes[rows] < 0).tolist()
    }
    headers = [column.header or ("Id" if len(columns) == 1 else column.name) for column in columns]
    return SeriesIds(headers, codes, list(zip(*parts, strict=True)), totals, nameless)


def id_name(labels: Sequence[Cell]) -> str:
    """A series' labels as one text, such as "West / Furniture"."""
    return " / ".join(map(cell_text, labels))


def position_of(pick: Cell, names: Sequence[str]) -> int:
    """Where the id that the user picked stands among these names."""
    keys = list(map(label_key, names))
    if (wanted := label_key(cell_text(pick))) not in keys:
        raise InputError(f"pick is {quoted(pick)}, but there is no such id.")
    return keys.index(wanted)
