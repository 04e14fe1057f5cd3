"""Odd rows in a ledger or any other table, each with a reason in words."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np

from datasmart_xl.analytics.outliers.evidence import ODD, OF_NUMBERS, Records
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.cells.values import Cell, DateSerial, Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg, Example, cell_function
from datasmart_xl.functions.core.features import FirstRow, narrowed, row_numbers, versus
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.layouts.records import (
    RecordColumns,
    identifying_columns,
    likely_record_columns,
    number_codes,
    record_columns,
)
from datasmart_xl.tables.reading import read_table
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table

if TYPE_CHECKING:
    from datasmart_xl.analytics.outliers.ranking import Ranking, Reason

Ledger = Annotated[Grid, "The table, with its amounts and any categories and dates."]
JudgedColumns = Annotated[
    str | None, Arg('The columns to use, by header: "Date, Shop, Amount".', default="those that suit")
]

# Each kind of reason, in the singular and the plural.
KINDS = {
    "value": ("Unusual value", "unusual values"),
    "relation": ("Mismatch of figures", "mismatches of figures"),
    "season": ("Break from the trend or season", "breaks from the trend or season"),
    "duplicate": ("Likely duplicate", "likely duplicates"),
    "combination": ("Rare combination", "rare combinations"),
}

_MOST_LISTED = 1_000
_FEWEST_ROWS = 5
_PAYMENTS = [
    ["Kind", "Paid"],
    *(["Fuel", paid] for paid in (48, 52, 50, 47, 700, 55, 49)),
    *(["Hotel", paid] for paid in (650, 720, 810, 690, 590)),
]


@dataclass(frozen=True)
class Judged:
    table: Table
    columns: RecordColumns
    records: Records
    ranking: "Ranking"

    @property
    def series(self) -> list[Column] | None:
        """The columns that tell the series apart, or `None` if the rows are not points in time."""
        keys = self.ranking.series_keys
        return None if keys is None else [self.columns.groups[at] for at in keys]


@cached
def _rank(records: Records) -> "Ranking":
    from datasmart_xl.analytics.outliers.ranking import rank_rows

    return rank_rows(records)


def judge_rows(data: Grid, columns: str | None) -> Judged:
    table = narrowed(read_table(data), columns)
    if columns:
        as_labels = [table.grid_columns[index] for index in table.chosen_roles]
        roles = record_columns(table, table.features, as_labels)
    else:
        roles = record_columns(table, likely_record_columns(table), number_codes(table))
    if not roles.measures and len(roles.groups) < 2:
        raise InputError(f"{data.label} has no column of numbers, and too few categories to compare.")
    if len(table) < _FEWEST_ROWS:
        raise InputError(f"{data.label} has only {len(table)} rows, which are too few to say what is usual.")
    records = Records(
        np.array([c.numbers(blanks=True) for c in roles.measures]).reshape(-1, len(table)).T,
        np.array([table.adds_up(column) for column in roles.measures], bool),
        None if roles.amount is None else roles.measures.index(roles.amount),
        np.array([c.labels(blanks=True).codes for c in roles.groups], int).reshape(-1, len(table)).T,
        None if roles.date is None else roles.date.dates(blanks=True),
    )
    return Judged(table, roles, records, _rank(records))


@cell_function(
    "Outliers",
    example=Example(
        (_PAYMENTS, 1),
        [["Row", "Kind", "Why"], [6, "Unusual value", "14 times the usual for Fuel (700 vs 50)"]],
    ),
)
def odd_rows(
    data: Ledger,
    top: Annotated[int, Arg("How many rows to list.", 1, _MOST_LISTED)] = 20,
    columns: JudgedColumns = None,
    first_row: FirstRow = None,
) -> Rows:
    """The rows that an auditor should open first, ranked by how odd and how large they are, with reasons.

    | Kind | The row has |
    |---|---|
    | Unusual value | a number far from the usual for its categories. Money is compared by ratio. |
    | Mismatch of figures | a number far from what its other numbers predict. |
    | Break from the trend or season | in a series, a number far from its neighbours and its season. |
    | Likely duplicate | the numbers and labels of another row from at most five days before. |
    | Rare combination | two common labels that hardly ever meet. |

    A row is worth a look from a Score of 1, and the list goes on below that, so it always has `top` rows.
    Blanks are skipped. Row is the number in the range, counted from `first_row`. After Score come the few
    columns of the table that say who, what, when and how much.
    """
    judged = judge_rows(data, columns)
    scores, numbers = judged.ranking.scores, row_numbers(judged.table, first_row)
    shown = identifying_columns(judged.table, judged.columns, judged.series)
    rows: Rows = [["Row", "Kind", "Why", "Score", *(column.name for column in shown)]]
    for row in np.argsort(-scores.round(12), kind="stable")[:top].tolist():
        first, *others = judged.ranking.reasons(row) or [None]  # type: ignore[list-item]
        kind, why = None, "Nothing unusual"
        if first:
            also = [each for each in others if each.deviations >= ODD and _adds_to(judged, row, first, each)][
                :1
            ]
            kind = KINDS[first.kind][0]
            why = ". ".join(_in_words(judged, row, reason, numbers) for reason in (first, *also))
        rows.append(
            [
                int(numbers[row]),
                kind,
                why,
                float(scores[row]),
                *(_as_shown(column, row) for column in shown),
            ]
        )
    return rows


@cell_function("Outliers", per_row="data", example=Example((_PAYMENTS,), [["Score"], [0]]))
def odd_scores(data: Ledger, columns: JudgedColumns = None) -> Rows:
    """The score that ODD_ROWS gives each row: 0 is ordinary, and from 1 a row is worth a look."""
    judged = judge_rows(data, columns)
    return judged.table.per_row(judged.ranking.scores, "Score")


def _as_shown(column: Column, row: int) -> Cell:
    cell = column.grid.rows[column.rows[row]][column.index]
    if column.kind == "text" and (code := column.labels(blanks=True).codes[row]) >= 0:
        return column.labels(blanks=True).levels[code]
    return DateSerial(cell) if column.kind == "date" and isinstance(cell, float) else cell


def _adds_to(judged: Judged, row: int, first: "Reason", other: "Reason") -> bool:
    """Whether a second reason says something that the first does not."""
    if not {first.kind, other.kind} <= set(OF_NUMBERS):
        return first.kind != other.kind
    # A tax or a total is as many times the usual as the amount that it comes from.
    one, another = (judged.records.measures[row, each.measure] for each in (first, other))
    in_step = np.isclose(one * other.usual, another * first.usual, rtol=0.05, atol=0)
    return first.measure != other.measure and not in_step


def _in_words(judged: Judged, row: int, reason: "Reason", numbers: np.ndarray) -> str:
    if reason.kind == "duplicate":
        days = judged.records.days
        gap = 0 if days is None else round(np.nan_to_num(days[row] - days[reason.other]))
        return (
            f"Likely duplicate of row {numbers[reason.other]}"
            + f", {gap} day{'s' * (gap > 1)} earlier" * bool(gap)
        )
    if reason.kind == "combination":
        first, second = (judged.records.groups[:, at] for at in (reason.group, reason.other))
        alike = second[first == first[row]]
        count = np.count_nonzero(alike == second[row])
        own, other = (_label(judged, row, at, headed=True) for at in (reason.group, reason.other))
        few = "this one has" if count == 1 else f"{count} have"
        return f"Of {len(alike):,} rows with {own}, only {few} {other}"
    assert reason.measure is not None
    values = judged.records.measures[:, reason.measure]
    # A ratio means nothing among numbers that lie on both sides of 0.
    value, has_ratios = values[row], not 0.3 < np.mean(values[:5_000] < 0) < 0.7
    usual = "the usual" + (f" for {_label(judged, row, reason.group)}" if reason.group >= 0 else "")
    if reason.kind != "value":
        usual = "what its other figures suggest" if reason.kind == "relation" else f"{usual} at that time"
    subject = f"{judged.columns.measures[reason.measure].name} is " * (len(judged.columns.measures) > 1)
    text = f"{subject}{_compared(value, reason.usual, has_ratios)} {usual} ({versus(value, reason.usual)})"
    return text[0].upper() + text[1:] if not subject else text


def _compared(value: float, usual: float, has_ratios: bool) -> str:
    """The words that go before "the usual"."""
    ratio = value / usual if usual and has_ratios else 0.0
    if ratio >= 1.5:
        return f"{ratio:,.{int(ratio < 9.5)}f} times"
    if 0.01 <= ratio <= 0.67:
        return f"{ratio:.0%} of"
    if ratio > 0.67 and abs(ratio - 1) >= 0.01 and usual > 0:
        return f"{abs(ratio - 1):.0%} {'above' if ratio > 1 else 'below'}"
    if ratio > 0.67:
        return "above" if value > usual else "below"
    if ratio <= -1.5:
        sign = "negative" if value < 0 else "positive"
        return f"{sign}, and {-ratio:,.{int(ratio > -9.5)}f} times the size of"
    return "far above" if value > usual else "far below"


def _label(judged: Judged, row: int, group: int, headed: bool = False) -> str:
    """A row's label in a column. One that says little alone, such as 3 or Yes, follows its header."""
    column = judged.columns.groups[group]
    text = cell_text(column.labels(blanks=True).levels[judged.records.groups[row, group]])
    if column.kind != "text" or text[1:].isdigit():
        return f"{column.name} {text}"
    is_plain = len(text) > 3 and judged.table.role(column) is not Role.SCALE
    return text if is_plain and not headed else f'{column.name} "{text}"'
