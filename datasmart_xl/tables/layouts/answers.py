"""A table of numbers, ordered scales, categories and blanks, such as a survey, as one array."""

from dataclasses import dataclass, replace

import numpy as np

from datasmart_xl.cells.values import Cell
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Floats, Labels
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.scales import scale_order
from datasmart_xl.tables.table import Table
from datasmart_xl.tables.vocabulary import suggests

_DESCRIBING = (Role.CATEGORY, Role.SCALE)
_MOST_LABELS = 60
_LEAST_FILLED = 0.3
_LEAST_SUM = 50


@dataclass(frozen=True)
class Answers:
    """`values` has a column for each of the table's features, with NaN for a blank.

    A column of labels holds positions among its `levels`, which for a scale run from low to high. `levels` is
    `None` for a column of numbers, and `categorical` marks the labels that have no order.
    """

    table: Table
    values: Floats
    levels: list[list[Cell] | None]
    categorical: np.ndarray

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.table.features]

    @property
    def has_labels(self) -> bool:
        return any(levels is not None for levels in self.levels)

    def of_new(self, new: Table) -> Floats:
        """The values of further rows, whose features match. A label that is new counts as a blank."""
        if not self.has_labels:
            return new.matrix(blanks=True)
        return np.column_stack(list(map(_positions, new.features, self.levels)))


def read_answers(table: Table) -> Answers:
    """Numbers are taken as they are, unless the user has made their column a category."""
    features = table.features
    as_labels = {index for index, role in table.chosen_roles.items() if role is Role.CATEGORY}
    labelled = [column for column in features if column.kind == "text" or column.index in as_labels]
    if not labelled:
        return Answers(
            table, table.matrix(blanks=True), [None] * len(features), np.zeros(len(features), bool)
        )
    for column in labelled if table.matched is None else ():
        if table.role(column) in (Role.ID, Role.NAME, Role.TEXT):
            raise InputError(
                f"Rows cannot be compared on {column.label}, as {table.why(column)}. Leave it out."
            )
    if numeric := [column for column in features if column not in labelled]:
        # This refuses dates as it does in a table of numbers alone.
        replace(table, matched=numeric).matrix(blanks=True)
    orders = {c: scale_order(c) for c in labelled if c.index not in as_labels}
    levels = [orders.get(c) or c.labels(blanks=True).levels if c in labelled else None for c in features]
    categorical = np.array([column in labelled and not orders.get(column) for column in features])
    return Answers(table, np.column_stack(list(map(_positions, features, levels))), levels, categorical)


def describing_columns(table: Table) -> list[Column]:
    """The measurements, scales and categories that a button compares rows on, unless they are sparse."""
    if table.blanks_are_zero:
        return table.features
    measured = [c for c in table.measurements if table.role(c) not in (Role.CONSTANT, Role.EMPTY)]
    labelled = [c for c in table.having(*_DESCRIBING) if len(c.labels(blanks=True).levels) <= _MOST_LABELS]
    if labelled:
        # A table with no measurement offers its codes and counters as such.
        measured = [c for c in measured if table.role(c) not in (Role.ID, Role.COUNTER, Role.PERIOD)]
    chosen = [column for column in table.columns if column in measured or column in labelled]
    return [column for column in chosen if len(column.gaps()) <= (1 - _LEAST_FILLED) * len(table)]


def likely_value(table: Table) -> Column | None:
    """The column that says what each row is worth, where one plainly does."""
    # Small whole numbers are counts or years, whatever their header says.
    amounts = [
        c for c in table.having(Role.AMOUNT) if not c.is_whole or np.median(c.filled_numbers) >= _LEAST_SUM
    ]
    totals = [c for c in amounts if suggests(c.header, "total") and not c.is_whole]
    # Where several are totals, of minutes and of charges, the word picks out none.
    money = [c for c in amounts if suggests(c.header, "money") or [c] == totals]
    return max(
        table.having(Role.TOTAL) or money, key=lambda column: column.filled_numbers.sum(), default=None
    )


def _positions(column: Column, levels: list[Cell] | None) -> Floats:
    if levels is None:
        return column.numbers(blanks=True)
    own = column.labels(blanks=True)
    places = np.append(Labels(own.codes, levels).positions_of(own.levels), -1)
    return np.where(places < 0, np.nan, places)[own.codes]
