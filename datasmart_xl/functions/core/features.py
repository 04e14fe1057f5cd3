"""What the functions that measure distance between rows have in common."""

from dataclasses import replace
from functools import reduce
from typing import Annotated

import numpy as np

from datasmart_xl.analytics.distances import Metric
from datasmart_xl.analytics.scaling import standardized
from datasmart_xl.cells.dates import date_text
from datasmart_xl.cells.values import Cell, Grid
from datasmart_xl.functions.core.declaration import Arg
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.models.terms import read_terms, split_labels
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table

Data = Annotated[Grid, "The table: one row an observation, one column a measurement."]
DistanceMetric = Annotated[Metric, "euclidean, manhattan, hamming, cosine or jaccard."]
Standardize = Annotated[bool, "TRUE puts the columns on one scale first, so that each counts equally."]
Columns = Annotated[
    str | None,
    Arg('The columns to use, by header: "Age, Income", or "-Region" for all but that one.', default="all"),
]
NodeRow = Annotated[
    int | None,
    Arg(
        "Names unnamed rows by number, with this for the range's first row, such as ROW(A1).",
        1,
        default="none",
    ),
]
FirstRow = Annotated[
    int | None,
    Arg(
        "The number of the range's first row. ROW of its first cell gives the sheet's own numbers.",
        1,
        default="1",
    ),
]


def named_columns(table: Table, names: str) -> list[Column]:
    """The columns that a `columns` argument lists."""
    return list(narrowed(table, names).features)


def narrowed(table: Table, columns: str | None) -> Table:
    """The table with only the listed columns as its features. One in labels(…) becomes a category."""
    if columns is None:
        return table
    every = table.grid_columns
    names = [column.name for column in every]
    text, labelled = split_labels(columns, names, "columns")
    terms = read_terms(text, names, (column.index for column in table.features), "columns")
    table = replace(table, chosen_roles={**table.chosen_roles, **dict.fromkeys(labelled, Role.CATEGORY)})
    return replace(table, matched=[every[index] for (index,) in terms])


def without_empty_rows(table: Table) -> Table:
    """The table without the rows that have none of the features, such as a heading between groups."""
    empty = reduce(np.intersect1d, (column.gaps() for column in table.features))
    if not 0 < len(empty) < len(table):
        return table
    kept = np.delete(np.arange(len(table)), empty)
    taken = [column.take(kept) for column in table.grid_columns]
    matched = [taken[column.index] for column in table.features]
    return replace(table, grid_columns=taken, rows=table.rows[kept], matched=matched)


def scaled_for(metric: Metric, matrix: np.ndarray, standardize: bool) -> np.ndarray:
    """The matrix, standardised if asked, except for hamming and jaccard, which need the raw values."""
    return standardized(matrix) if standardize and metric not in ("hamming", "jaccard") else matrix


def row_names(column: Column, rows: np.ndarray) -> list[Cell]:
    """What a column of names holds for these observations."""
    cells = [column.grid.rows[row][column.index] for row in column.rows[rows].tolist()]
    return [shown_label(column, cell) for cell in cells]


def shown_label(column: Column, label: Cell) -> Cell:
    """A label for a result. A date becomes text, since its day number would pass for a measurement."""
    if column.kind == "date" and isinstance(label, int | float):
        return date_text(label, column.grid.date1904)
    return label.strip() if isinstance(label, str) else label


def row_numbers(table: Table, first_row: int | None) -> np.ndarray:
    """Each observation's row, counting the header and any empty rows."""
    return table.rows + (first_row or 1)


def versus(one: float, other: float) -> str:
    """Two numbers for a sentence, with three digits or as many more as it takes to tell them apart."""
    could_be_years = 1900 <= min(one, other) <= max(one, other) <= 2100
    separator = "" if could_be_years else ","

    def rounded(number: float, digits: int) -> str:
        if 10 ** (digits - 1) <= abs(number) < 1e15:
            return f"{number:{separator}.0f}"
        return f"{number + 0.0:{separator}.{digits}g}"

    digits = next((digits for digits in range(3, 8) if rounded(one, digits) != rounded(other, digits)), 3)
    return f"{rounded(one, digits)} vs {rounded(other, digits)}"
