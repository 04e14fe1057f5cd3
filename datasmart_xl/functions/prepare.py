"""Getting a table ready: scaling, dummy-coding and filling blanks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np

from datasmart_xl.analytics import imputing
from datasmart_xl.analytics.scaling import Centre, Scale, Scaling
from datasmart_xl.cells import results
from datasmart_xl.cells.kinds import is_blank, label_key
from datasmart_xl.cells.values import DateSerial, Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.declaration import Arg, Example, cell_function
from datasmart_xl.functions.core.features import Columns, Data, named_columns, narrowed, without_empty_rows
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.models import design
from datasmart_xl.tables.reading import as_column, read_new, read_table
from datasmart_xl.tables.table import Table

MAX_ESTIMATED_COLUMNS = 200
NO_LABEL = "(none)"
_TOP_ROWS = 10

Named = tuple[str, Sequence[Any] | np.ndarray]


def _unchanged(column: Column) -> Named:
    if column.kind != "date":
        return column.header, column.values
    return column.header, [
        DateSerial(cell) if isinstance(cell, int | float) else cell for cell in column.values
    ]


def _side_by_side(table: Table, columns: Sequence[Named]) -> Rows:
    """The columns as a result that lines up with the range, and runs across if that was one row."""
    rows = table.per_row(results.rows_of(*(values for _, values in columns)), [name for name, _ in columns])
    return results.rows_of(*rows) if table.grid.is_turned else rows


def _same_shape(table: Table, changed: dict[Column, Any]) -> list[Named]:
    """Every column of the range. A total would no longer be true, so it is left empty."""
    kept = {*table.features, table.names, *(c for c in table.grid_columns if c.kind == "empty")}
    empty: Named = ("", [None] * len(table))
    return [
        (column.header, changed[column])
        if column in changed
        else _unchanged(column)
        if column in kept
        else empty
        for column in table.grid_columns
    ]


@cell_function(
    "Prepare",
    example=Example(
        ([["Name", "Age"], ["Ana", 20], ["Bo", 30], ["Cy", 40]],),
        [["Name", "Age"], ["Ana", -1], ["Bo", 0], ["Cy", 1]],
    ),
)
def zscore(
    data: Data,
    center: Annotated[Centre, "mean, median, midhinge, trimean, trimmed or winsorized."] = "mean",
    scale: Annotated[Scale, "sd, iqr, interdecile or mad."] = "sd",
    trim: Annotated[float, Arg("The share that trimmed and winsorized cut from each end.", 0, 0.5)] = 0.1,
    columns: Columns = None,
) -> Rows:
    """The table with each column of numbers less its centre and divided by its spread.

    `sd` is the sample standard deviation, as STDEV gives. `mad` is the plain median absolute deviation,
    with no correction factor. A column whose spread is 0 is only centred. Names, text and dates are
    passed through as they are.
    """
    table = read_table(as_column(data))
    if columns is None:
        numeric = [column for column in table.features if column.kind in ("number", "empty")]
    else:
        numeric = narrowed(table, columns).features
    if not numeric:
        raise InputError(f"{data.label} has no column of numbers to standardise.")
    matrix = replace(table, matched=numeric).matrix()
    scores = Scaling.of(matrix, center, scale, trim).apply(matrix)
    return _side_by_side(table, _same_shape(table, dict(zip(numeric, scores.T, strict=True))))


@cell_function(
    "Prepare",
    example=Example(
        ([["Age", "Home"], [31, "Rent"], [45, "Own"], [28, "Rent"]],),
        [["Age", "Home = Rent"], [31, 1], [45, 0], [28, 1]],
    ),
)
def dummies(
    data: Data,
    columns: Annotated[
        str | None,
        Arg('The columns to code, by header, such as "Region, Channel".', default="those with text"),
    ] = None,
) -> Rows:
    """The table with each text column replaced by 0/1 columns, one for every label but the first.

    The label that comes first in the alphabet is the base: its rows are 0 in all the new columns. Names
    and numbers are passed through. List a column of number codes in `columns` to code that too; the
    columns that it leaves out are then passed through as they are, blanks included.
    """
    table = read_table(data)
    coded = (
        [c for c in table.features if c.kind == "text"] if columns is None else named_columns(table, columns)
    )
    labels = {column: column.labels() for column in coded}
    if labels:
        widest = max(labels, key=lambda column: len(labels[column].levels))
        width = len(table.columns) + sum(len(found.levels) - 2 for found in labels.values())
        results.check_size(table.height, width, f"Leave out {widest.label}, which has the most labels.")
    made: list[Named] = []
    for column in table.grid_columns:
        if column in labels:
            made += zip(design.dummy_names(column), design.dummies(labels[column]).T.astype(int), strict=True)
        elif columns is None and column in table.features and column.kind in ("number", "empty"):
            made.append((column.header, table.numbers(column)))
        elif column in table.features or column is table.names:
            made.append(_unchanged(column))
    if not made:
        raise InputError(f"{data.label} holds only one label, so there is nothing to tell apart.")
    return _side_by_side(table, made)


@cell_function(
    "Prepare",
    example=Example(
        ([["Age", "Home"], [30, "Rent"], [None, "Own"], [40, None], [44, "Rent"]],),
        [["Age", "Home"], [30, "Rent"], [40, "Own"], [40, "Rent"]],
    ),
)
def impute(
    data: Data,
    method: Annotated[
        Literal["median", "regression", "knn", "zero", "interpolate"],
        "median, regression, knn, zero or interpolate.",
    ] = "median",
    indicators: Annotated[
        bool, "TRUE adds a 0/1 column for each column that had blanks, marking them."
    ] = False,
    k: Annotated[int, Arg("How many similar rows knn draws on.", minimum=1, maximum=100)] = 5,
    columns: Columns = None,
    skip_empty: Annotated[
        bool, "TRUE empties a row that has none of the columns, instead of filling it."
    ] = False,
    known: Annotated[
        Grid | None,
        Arg("Other rows to learn the fills from, such as those a model was fitted to.", default="data"),
    ] = None,
) -> Rows:
    """The table with its blanks filled in.

    | Method | A number or date becomes | A label becomes |
    |---|---|---|
    | `median` | the column's median | the column's commonest label |
    | `regression` | a linear estimate from the other columns | the likeliest label by such estimates |
    | `knn` | the mean of the k most similar rows | their commonest label |
    | `zero` | 0; a date stays blank | `(none)` |
    | `interpolate` | the point on a line between the filled rows above and below | the label above |

    Among numbers, a mark such as n/a counts as a blank. `regression` gives no negative estimate in a column
    without negatives. `knn` compares standardised columns, and draws on at most 5,000 evenly spaced rows.
    In a matrix whose filled cells are all 1, every method fills in 0. Columns that `columns` leaves out
    are passed through as they are.

    Give `known` when you fill rows that a model will score. Each row's fills then come from the known rows
    alone, and do not depend on the other rows of `data`.
    """
    learnt = None
    if known is None:
        table = _with_gaps(read_table(as_column(data)))
        chosen = narrowed(table, columns)
    else:
        learnt, table, chosen = _read_with_known(data, known, columns)
    if skip_empty:
        table = chosen = without_empty_rows(chosen)
    features = chosen.features
    models = features if learnt is None else learnt.features
    numbers = np.column_stack(list(map(_as_numbers, features, models)))
    missing = np.isnan(numbers)
    is_text = np.array([column.kind == "text" for column in models])
    if method == "zero" or (learnt or table).blanks_are_zero:
        filled = np.where(missing & [column.kind in ("number", "empty") for column in models], 0, numbers)
    elif method == "interpolate":
        if learnt is not None:
            raise InputError('Method "interpolate" uses the rows above and below, so it cannot take known.')
        filled = np.column_stack(list(map(_between_rows, features, numbers.T)))
    elif method != "median" and len(features) > MAX_ESTIMATED_COLUMNS:
        raise InputError(
            f'{data.label} has {len(features):,} columns, but method "{method}" takes at most '
            f'{MAX_ESTIMATED_COLUMNS}. Select fewer, or use "median".'
        )
    elif learnt is None:
        filled = imputing.impute(numbers, is_text, method, k)
    else:
        both = np.vstack([np.column_stack(list(map(_as_numbers, models, models))), numbers])
        filled = imputing.impute(both, is_text, method, k, known=len(learnt))[len(learnt) :]
    made = _same_shape(table, dict(zip(features, map(_as_cells, features, models, filled.T), strict=True)))
    if indicators:
        gappy = np.flatnonzero(missing.any(axis=0))
        made += [(f"{features[at].name} missing", missing[:, at].astype(int)) for at in gappy]
    return _side_by_side(table, made)


def _read_with_known(data: Grid, known: Grid, columns: str | None) -> tuple[Table, Table, Table]:
    """The known rows and all of `data`, then `data` narrowed. The first and last match column for column."""
    learnt = narrowed(read_table(known), columns)
    wanted = learnt.features
    if columns is None and learnt.has_header:
        # New rows often lack the outcome.
        headers = {label_key(cell) for row in data.rows[:_TOP_ROWS] for cell in row if not is_blank(cell)}
        wanted = [column for column in wanted if label_key(column.header) in headers] or wanted
    if empty := next((column for column in wanted if not len(column.gaps()) < len(column)), None):
        raise InputError(f"{empty.label} has no value in the known rows, so no fill can be learnt.")
    chosen = read_new(data, learnt, wanted)
    return replace(learnt, matched=wanted), replace(chosen, matched=chosen.grid_columns), chosen


def _between_rows(column: Column, numbers: np.ndarray) -> np.ndarray:
    """For rows in order of time. Before the first filled row and after the last, that row's value holds."""
    is_known = ~np.isnan(numbers)
    if not is_known.any():
        return numbers
    if column.kind == "text":
        return numbers[is_known][np.maximum(np.cumsum(is_known) - 1, 0)]
    return np.interp(np.arange(len(numbers)), np.flatnonzero(is_known), numbers[is_known])


def _with_gaps(table: Table) -> Table:
    """In a lone column an empty cell is a blank to fill, not an empty row to skip."""
    if table.grid.width > 1:
        return table
    rows = np.arange(0 if table.header_row is None else table.header_row + 1, table.rows[-1] + 1)
    column = Column(table.grid, 0, table.columns[0].header, rows, None, None)
    return replace(table, grid_columns=[column], rows=rows, block=None)


def _as_numbers(column: Column, model: Column) -> np.ndarray:
    """`model` is the column that is learnt from. A label that it never has gets the code -1."""
    if model.kind == "text":
        labels = column.labels(blanks=True)
        return np.append(model.labels(blanks=True).positions_of(labels.levels), np.nan)[labels.codes]
    if model.kind != "date":
        return column.numbers(blanks=True)
    dated = np.flatnonzero(column.labels(blanks=True).codes >= 0)
    serials = np.full(len(column), np.nan)
    if len(dated):
        serials[dated] = column.take(dated).dates()
    return serials


def _as_cells(column: Column, model: Column, numbers: np.ndarray) -> Any:
    if model.kind == "text":
        levels = [*model.labels(blanks=True).levels, NO_LABEL]
        codes = np.nan_to_num(numbers, nan=-1).astype(int).tolist()
        pairs = zip(codes, column.values, strict=True)
        return [levels[code] if code >= 0 or is_blank(cell) else cell for code, cell in pairs]
    if model.kind == "date":
        return [None if np.isnan(serial) else DateSerial(serial) for serial in numbers.tolist()]
    return numbers
