"""The column that a button should offer first, and whether the rows run in time."""

from collections.abc import Sequence

import numpy as np

from datasmart_xl.cells.kinds import spread_sample
from datasmart_xl.tables.codes import runs_on
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.keys import level_count
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table
from datasmart_xl.tables.vocabulary import ends_with, is_only, plain_words, suggests

_MOST_CLASSES, _FEWEST_IN_A_CLASS = 10, 5
_FEWEST_PERIODS = 5
_OUTCOME_ROLES = (Role.AMOUNT, Role.LEVEL, Role.TOTAL, Role.FLAG, Role.CATEGORY, Role.SCALE)


def likely_outcome(
    table: Table, among: Sequence[Column] | None = None, quantities: bool = True
) -> Column | None:
    """The column to predict. Without `quantities`, a column of labels is preferred to any number."""
    columns = table.having(*_OUTCOME_ROLES) if among is None else among
    # Beside x and z, y is a measurement and no name for an outcome.
    has_axes = {"x", "z"} <= {plain_words(column.header) for column in table.columns}

    def likelihood(column: Column) -> tuple[bool, int, bool]:
        header, has_two_labels = column.header, level_count(column) == 2
        if has_axes and plain_words(header) == "y":
            header = ""
        # An outcome's name is usually the whole header; "Bought wine" is just another feature.
        score = 5 * is_only(plain_words(header).removeprefix("is "), "outcome")
        score += 3 * (column is columns[-1]) + (column is columns[0]) + has_two_labels
        score += 2 * suggests(header, "outcome") + 4 * suggests(header, "money", "price")
        score += is_only(header, "money", "price")
        score -= 10 * (table.role(column) is Role.PERIOD)
        is_class = score > 2 and has_classes(table, column)
        suits = has_two_labels or is_class or (quantities and column.kind == "number")
        # Other things being equal, a price explains the sales beside it.
        return suits, score, suggests(header, "money")

    return max(reversed(columns), key=likelihood, default=None)


def has_classes(table: Table, column: Column) -> bool:
    """Whether it holds a few labels, none so rare that it may be a slip."""
    codes = column.labels(blanks=True).codes
    counts = np.bincount(codes[codes >= 0])
    is_label = column.kind == "text" or table.role(column) is Role.CATEGORY
    return is_label and 2 <= len(counts) <= _MOST_CLASSES and counts.min() >= _FEWEST_IN_A_CLASS


def likely_amount(table: Table) -> Column | None:
    """The number that the table is about: money, else a quantity, else the last amount or level."""
    numbers = table.having(Role.AMOUNT, Role.LEVEL, Role.TOTAL) or table.measurements
    amounts = [column for column in numbers if table.adds_up(column)]
    money = [column for column in amounts if suggests(column.header, "money")]
    named = money or [c for c in amounts if ends_with(c.header, "quantity", "total")]
    return next(iter(named or numbers[-1:]), None)


def likely_text(table: Table) -> Column | None:
    """The column of messages or comments: the first with many words, as later ones are often copies."""

    def word_count(column: Column) -> int:
        words = {word for cell in spread_sample(column.values) if cell for word in str(cell).split()}
        return sum(map(len, words)) * (2 if suggests(column.header, "text") else 1)

    counts = {column: word_count(column) for column in table.columns if column.kind == "text"}
    return next((column for column, count in counts.items() if count >= 0.7 * max(counts.values())), None)


def likely_label(table: Table, texts: Column) -> Column | None:
    """The column that sorts `texts` into classes."""

    def repeats(column: Column) -> bool:
        if column.kind == "number" and not column.is_whole:
            return False
        filled = len(column) - len(column.gaps())
        # With one example a label, only the header or the rows left to label tell labels from other text.
        is_marked = suggests(column.header, "label") or is_begun(column)
        return 2 <= level_count(column) <= (filled if is_marked else filled // 2)

    def is_begun(column: Column) -> bool:
        """Whether short texts stand in some rows and many are left empty, as while labelling."""
        is_short = column.kind == "text" and table.role(column) is not Role.TEXT
        return is_short and 10 * len(column.gaps()) > len(column)

    others = [c for c in table.columns if c is not texts and c.kind != "date" and repeats(c)]
    return max(
        others,
        key=lambda column: (
            suggests(column.header, "label"),
            table.role(column) in (Role.CATEGORY, Role.SCALE, Role.FLAG),
            is_begun(column),
            column.kind == "text",
        ),
        default=None,
    )


def is_time_series(table: Table) -> bool:
    """Whether each row is the next period, so that a value is most like those above and below it."""
    if len(table) < _FEWEST_PERIODS or any(
        column.kind == "text" and 2 * len(column.gaps()) < len(table) for column in table.columns
    ):
        return False
    return any(map(_steps_evenly, table.having(Role.DATE))) or any(map(runs_on, table.having(Role.PERIOD)))


def _steps_evenly(dates: Column) -> bool:
    if len(dates.unlike("number")):
        return False
    steps = np.diff(dates.numbers())
    steps = -steps if steps[0] < 0 else steps
    # Months differ in length, and working days have weekends between them.
    return bool(steps.min() > 0 and np.quantile(steps, 0.7) <= 1.15 * steps.min())


def names_test_data(sheet_name: str) -> bool:
    """Whether a sheet's name says that its rows are held out for testing."""
    return suggests(sheet_name, "test_data")


def names_new_data(sheet_name: str) -> bool:
    """Whether a sheet's name says that its rows are yet to be labelled."""
    return suggests(sheet_name, "new_data")
