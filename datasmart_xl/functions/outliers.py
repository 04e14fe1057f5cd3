"""Outliers: values past Tukey's fences, and rows that are far from their neighbours."""

from typing import Annotated

import numpy as np

from datasmart_xl.analytics.distances import Metric
from datasmart_xl.analytics.outliers.fences import Fences
from datasmart_xl.analytics.outliers.local_factor import (
    Neighbourhoods,
    default_neighbours,
    neighbourhoods,
    odd_columns,
)
from datasmart_xl.analytics.scaling import Scaling
from datasmart_xl.cells import results
from datasmart_xl.cells.values import Cell, Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg, Example, cell_function
from datasmart_xl.functions.core.features import (
    Columns,
    Data,
    DistanceMetric,
    FirstRow,
    Standardize,
    narrowed,
    row_names,
    row_numbers,
    scaled_for,
    versus,
    without_empty_rows,
)
from datasmart_xl.tables.reading import as_column, read_table
from datasmart_xl.tables.table import Table

Values = Annotated[Grid, "A column or a row of numbers. Several columns are each judged on their own."]
Top = Annotated[int, Arg("How many rows to list.", minimum=1)]
NeighbourCount = Annotated[
    int | None, Arg("How many neighbours count. Left out, it is 20, or fewer under 30 rows.", 1, default="20")
]

_DAYS = [["Days"], [10], [11], [12], [13], [14], [15], [16], [25], [60]]
_SHOPS = [["Shop", "Staff", "Sales"], ["A", 4, 40], ["B", 5, 52], ["C", 6, 59], ["D", 7, 71], ["E", 4, 95]]


def _measured(values: Grid, columns: str | None) -> Table:
    """One column that `columns` names is read as if it were selected alone, so its blanks are skipped."""
    table = narrowed(read_table(as_column(values)), columns)
    return table if columns is None or len(table.features) > 1 else without_empty_rows(table)


@cell_function(
    "Outliers",
    example=Example(
        (_DAYS,), [["Statistic", "Value"], ["First quartile", 12], ["Median", 14], ["Third quartile", 16]]
    ),
)
def tukey_fences(values: Values, columns: Columns = None) -> Rows:
    """The quartiles of some numbers, and the four fences past which a value is an outlier.

    The quartiles are those of PERCENTILE. The inner fences lie 1.5 interquartile ranges outside them, and
    the outer fences 3. The whiskers of a box plot end at the furthest values within the inner fences.
    """
    table = _measured(values, columns)
    matrix = table.matrix()
    fences = Fences.of(matrix)
    whiskers = fences.whiskers(matrix)
    lines = {
        "First quartile": fences.lower_quartile,
        "Median": fences.median,
        "Third quartile": fences.upper_quartile,
        "Lower inner fence": fences.inner[0],
        "Upper inner fence": fences.inner[1],
        "Lower outer fence": fences.outer[0],
        "Upper outer fence": fences.outer[1],
        "Interquartile range": fences.spread,
        "Lower whisker": whiskers[0],
        "Upper whisker": whiskers[1],
    }
    headers = [column.name for column in table.features] if len(table.features) > 1 else ["Value"]
    return [["Statistic", *headers], *([name, *line.tolist()] for name, line in lines.items())]


@cell_function("Outliers", per_row="values", example=Example((_DAYS,), [["Flag"], *[[0]] * 7, [1], [2]]))
def tukey_flag(values: Values, columns: Columns = None) -> Rows:
    """For each value: 0 if it is ordinary, 1 if it is past an inner Tukey fence, 2 if past an outer one.

    A value exactly on a fence is not past it.
    """
    table = _measured(values, columns)
    matrix = table.matrix()
    headers = [f"{column.name} flag" for column in table.features] if matrix.shape[1] > 1 else ["Flag"]
    flags = table.per_row(Fences.of(matrix).flags(matrix), headers)
    return results.rows_of(*flags) if table.grid.is_turned else flags


@cell_function("Outliers", example=Example((_DAYS, 2), [["Row", "Value", "Flag"], [10, 60, 2], [9, 25, 1]]))
def tukey_extremes(
    values: Annotated[Grid, "A column of numbers, with or without names beside it."],
    top: Top = 10,
    columns: Columns = None,
    first_row: FirstRow = None,
) -> Rows:
    """The values that lie furthest outside the quartiles, each with its row and its TUKEY_FLAG.

    A row goes by its name or ID, or else by its row number in the range, counted from `first_row`.
    """
    table = _measured(values, columns)
    numbers = table.numbers(table.only_column())
    fences = Fences.of(numbers)
    beyond = np.maximum(fences.lower_quartile - numbers, numbers - fences.upper_quartile)
    worst = np.argsort(-beyond, kind="stable")[:top]
    heading, names = _identified(table, worst, first_row)
    return results.table([heading, "Value", "Flag"], names, numbers[worst], fences.flags(numbers[worst]))


def _identified(table: Table, rows: np.ndarray, first_row: int | None) -> tuple[str, list[Cell]]:
    if table.names:
        return table.names.header or "Name", row_names(table.names, rows)
    return "Row", row_numbers(table, first_row)[rows].tolist()


@cached
def _fit(matrix: np.ndarray, k: int, standardize: bool, metric: Metric) -> Neighbourhoods:
    return neighbourhoods(scaled_for(metric, matrix, standardize), k, metric)


def _scored(
    data: Grid, k: int | None, standardize: bool, metric: Metric, columns: str | None
) -> tuple[Table, Neighbourhoods]:
    table = narrowed(read_table(data), columns)
    matrix = table.matrix()
    if len(table) < 2:
        raise InputError(f"{data.label} has only one row, so it has no neighbours. Select the whole table.")
    if k is not None and k >= len(table):
        raise InputError(f"k is {k}, but {data.label} has only {len(table)} rows. k must be less than that.")
    return table, _fit(matrix, k or default_neighbours(len(table)), standardize, metric)


@cell_function(
    "Outliers", per_row="data", example=Example((_SHOPS, 2), [["LOF"], [1], [1], [1], [1], [1.6413]])
)
def lof(
    data: Data,
    k: NeighbourCount = None,
    standardize: Standardize = True,
    metric: DistanceMetric = "euclidean",
    columns: Columns = None,
) -> Rows:
    """The local outlier factor of each row: near 1 is ordinary, and well above 1 is an outlier.

    It compares how crowded a row's surroundings are with how crowded those of its k nearest neighbours
    are, so it also finds a row that is odd only in its mix of values.

    Equally near neighbours are taken in row order. A pile of more than k equal rows is treated as spread
    over the space up to the nearest different row, which keeps every score finite. `standardize` has no
    effect on the hamming and jaccard metrics.
    """
    table, found = _scored(data, k, standardize, metric, columns)
    return table.per_row(found.lof, "LOF")


@cell_function(
    "Outliers", per_row="data", example=Example(([[1], [2], [4], [10]], 2, False), [[3], [2], [3], [8]])
)
def k_distance(
    data: Data,
    k: NeighbourCount = None,
    standardize: Standardize = True,
    metric: DistanceMetric = "euclidean",
    columns: Columns = None,
) -> Rows:
    """How far each row is from its kth nearest neighbour. Isolated rows score highest."""
    table, found = _scored(data, k, standardize, metric, columns)
    return table.per_row(found.k_distance, "K-distance")


@cell_function("Outliers", per_row="data", example=Example(([[1], [2], [4], [10]], 2), [[2], [3], [3], [0]]))
def knn_indegree(
    data: Data,
    k: NeighbourCount = None,
    standardize: Standardize = True,
    metric: DistanceMetric = "euclidean",
    columns: Columns = None,
) -> Rows:
    """How many other rows count each row among their k nearest. An outlier scores 0 or close to it."""
    table, found = _scored(data, k, standardize, metric, columns)
    return table.per_row(found.indegree, "Indegree")


@cell_function("Outliers", example=Example((_SHOPS, 1, 2), [["Shop", "LOF"], ["E"]]))
def top_outliers(
    data: Data,
    top: Top = 10,
    k: NeighbourCount = None,
    standardize: Standardize = True,
    metric: DistanceMetric = "euclidean",
    columns: Columns = None,
    first_row: FirstRow = None,
) -> Rows:
    """The rows with the highest local outlier factor, and the columns that make each one odd.

    A row goes by its name or ID, or else by its row number in the range, counted from `first_row`. The last
    column sets up to three of its values beside the medians of its neighbours.
    """
    table, found = _scored(data, k, standardize, metric, columns)
    matrix, worst = table.matrix(), np.argsort(-found.lof.round(12), kind="stable")[:top]
    scale = Scaling.of(matrix).scale if standardize else np.ones(matrix.shape[1])

    def reason(row: int) -> str:
        usual = np.median(matrix[found.neighbours[row]], axis=0)
        return "; ".join(
            f"{table.features[at].name} ({versus(matrix[row, at], usual[at])})"
            for at in odd_columns(matrix, row, usual, scale, most=3)
        )

    heading, names = _identified(table, worst, first_row)
    return results.table(
        [heading, "LOF", "K-distance", "Indegree", "What is odd (vs its neighbours)"],
        names,
        *(scores[worst] for scores in (found.lof, found.k_distance, found.indegree)),
        [reason(row) for row in worst.tolist()],
    )
