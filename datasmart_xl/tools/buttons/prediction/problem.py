"""What the Predict, Bag and Boost dialogs ask, how they are prefilled, and what the answers amount to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from datasmart_xl.cells.addresses import MAX_COLUMNS, Area
from datasmart_xl.cells.kinds import is_blank, label_key
from datasmart_xl.cells.values import Cell
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.likely import has_classes, likely_outcome
from datasmart_xl.tables.models.design import tells_rows_apart
from datasmart_xl.tables.models.terms import spell
from datasmart_xl.tables.models.training import Training, read_training
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.core.declaration import Arg, Context, Offer
from datasmart_xl.tools.core.selection import (
    column_area,
    find_column,
    region_around,
    selected_block,
    skipped_rows,
    table_in,
)
from datasmart_xl.tools.sheets.formulas import Call
from datasmart_xl.workbook.snapshot import Snapshot

Data = Annotated[Area, Arg("Rows whose outcome is known, with their headers.", label="Table")]
TargetName = Annotated[str, Arg("The header of the outcome.", label="Column to predict")]
LeaveOut = Annotated[list[str] | None, "Columns not to predict from, such as IDs. One header a line."]
PositiveLabel = Annotated[
    str | None,
    Arg("The outcome to look for. If empty: 1, TRUE or Yes, or else the rarer one.", label="Positive label"),
]
TestRows = Annotated[
    Area | None, Arg("Other rows with the same columns and a known outcome, to judge by.", label="Test rows")
]

_FEWEST_IN_A_CLASS = 5
_MOST_CODES, _FEWEST_COUNTED = 20, 15
_TEST_SHEET = re.compile(r"(?i)(?<![a-z])(test|hold.?out|validation)")


@dataclass(frozen=True)
class Rowset:
    """A table on a sheet, and the column of it that holds the outcome. `x` is it with blanks filled."""

    area: Area
    table: Table
    target: Column
    x: Area | Call

    @property
    def y(self) -> Area:
        return column_area(self.area, self.target)


@dataclass(frozen=True)
class Problem:
    """`terms` leaves out the unwanted columns, as the functions' argument of that name."""

    known: Rowset
    test: Rowset | None
    terms: str | None
    training: Training

    @property
    def judged(self) -> Rowset:
        return self.test or self.known


def read_problem(
    book: Snapshot, data: Area, target: str, leave_out: Sequence[str] | None, test: Area | None
) -> Problem:
    area, table = table_in(book, data)
    outcome = find_column(table.columns, target, "Column to predict")
    unwanted = [find_column(table.columns, name, "Leave out") for name in leave_out or ()]
    unwanted = [column for column in unwanted if column is not outcome]
    if not outcome.header:
        # The functions know the target among the features only by its header.
        unwanted.append(outcome)
    used = [column for column in table.features if column not in (outcome, *unwanted)]
    parts = [f"-{spell(column.name)}" for column in unwanted if column in table.features]
    if codes := [f"+ labels({spell(column.name)})" for column in used if _is_coded_label(table, column)]:
        parts = (parts or ["."]) + codes
    terms, x = " ".join(parts) or None, filled(area, table, used)
    _refuse_unusable_outcomes(area, table, outcome)
    known = Rowset(area, table, outcome, x)
    grid = replace(table.grid, rows=x.evaluate(book)) if isinstance(x, Call) else table.grid
    training = read_training(book.grid(known.y), grid, terms)
    return Problem(known, _test_rows(book, test, known, training) if test else None, terms, training)


def _refuse_unusable_outcomes(area: Area, table: Table, outcome: Column) -> None:
    # The first row may only number the columns, which the functions allow for.
    if len(unknown := np.setdiff1d(outcome.gaps(), [0])) and not table.blanks_are_zero:
        raise InputError(
            f"{outcome.where(int(unknown[0]))} has no outcome, so nothing can be learnt from its row. Sort "
            f'the table by "{outcome.name}" and select the rows that have one. Predict can score the others.'
        )
    # The sheet reads the outcome alone too, where nothing marks a subtotal.
    for row in skipped_rows(table):
        if not is_blank(table.grid.rows[row][outcome.index]):
            raise InputError(
                f"{area.cell(row, outcome.index)} is a subtotal or a repeated header, not an outcome. "
                "Remove such rows first."
            )


def _is_coded_label(table: Table, column: Column) -> bool:
    """Number codes that are few, and common enough for each to get a coefficient."""
    is_coded = column.kind == "number" and table.role(column) is Role.CATEGORY
    codes = column.labels(blanks=True).codes if is_coded else None
    if codes is None or codes.min() < 0:
        return False
    counts = np.bincount(codes)
    return 2 < len(counts) <= _MOST_CODES and counts.min() >= _FEWEST_IN_A_CLASS


def _predicts_nothing(table: Table, column: Column) -> bool:
    """A counter of periods is a trend, and stays."""
    if table.role(column) is Role.COUNTER:
        return len(column) >= _FEWEST_COUNTED
    is_code = column.kind == "number" and table.role(column) in (Role.ID, Role.CATEGORY)
    return is_code and len(column.distinct_numbers) > _MOST_CODES


def filled(area: Area, table: Table, used: Sequence[Column]) -> Area | Call:
    """The table, through IMPUTE if it has blanks in the `used` columns, which may be another table's."""
    key = (lambda column: label_key(column.name)) if table.has_header else (lambda column: column.index)
    wanted = set(map(key, used))
    gappy = [spell(column.name) for column in table.columns if key(column) in wanted and _has_blanks(column)]
    return (
        Call("IMPUTE", area, None, None, None, ", ".join(gappy))
        if gappy and not table.blanks_are_zero
        else area
    )


def positive_of(problem: Problem, positive: str | None) -> Cell:
    """The positive label asked for; or, of several common labels, the rarest, against the rest."""
    column = problem.training.y
    if positive is not None or len(column.labels().levels) < 3:
        return positive
    counts = np.bincount(column.labels().codes)
    is_classes = has_classes(problem.known.table, problem.known.target)
    return column.labels().levels[int(counts.argmin())] if is_classes else None


def _has_blanks(column: Column) -> bool:
    if column.kind == "number":
        return bool(np.isnan(column.numbers(blanks=True)).any())
    return bool(column.labels(blanks=True).codes.min() < 0)


def _test_rows(book: Snapshot, test: Area, known: Rowset, training: Training) -> Rowset:
    if test.overlap(known.area):
        raise InputError(f"The test rows, {test}, overlap the table. A model must be judged on other rows.")
    area, table = table_in(book, test)
    if table.has_header and known.target.header:
        keys = [label_key(column.header) for column in table.grid_columns]
        found = [
            table.grid_columns[at] for at, key in enumerate(keys) if key == label_key(known.target.header)
        ]
    else:
        found = [table.grid_columns[known.target.index]] if area.width == known.area.width else []
    if not found or found[0].kind == "empty":
        raise InputError(f'The test rows, {area}, need the outcome too, in a column "{known.target.name}".')
    return Rowset(area, table, found[0], filled(area, table, training.design.sources))


def suggest_problem(context: Context, quantities: bool = False) -> dict[str, Any]:
    """With `quantities`, as for Predict, the target may be numbers, and last rows without it are new."""
    book, block = context.book, selected_block(context)
    area, table = table_in(book, _with_outlying_column(book, block) if context.selection.size == 1 else block)
    ids = [column for column in table.columns if column is table.names or tells_rows_apart(column)]
    # A mostly empty column holds remarks.
    ids += [c for c in table.columns if c not in ids and not table.blanks_are_zero and _is_sparse(c)]
    candidates = [column for column in table.columns if column not in ids]
    if len(useful := [column for column in candidates if not _predicts_nothing(table, column)]) >= 2:
        ids, candidates = [column for column in table.columns if column not in useful], useful
    if len(candidates) < 2:
        raise InputError(f"{area} needs a column to predict and at least one other, apart from IDs.")
    target = likely_outcome(table, candidates, quantities) or candidates[-1]
    known = int(target.rows[np.flatnonzero(target.labels(blanks=True).codes >= 0)[-1]]) + 1
    waiting = area.part(known, 0, table.height - known) if known <= table.rows[-1] else None
    return {
        "data": area.part(height=known) if waiting else area,
        **({"new": waiting} if quantities else {}),
        "target": Offer(target.name, [column.name for column in candidates]),
        "leave_out": [column.name for column in ids],
        "test": _test_sheet(book, area, table),
    }


def _is_sparse(column: Column) -> bool:
    """Whether it is mostly empty, and not just below some row, as an outcome yet to be known is."""
    filled = np.flatnonzero(column.labels(blanks=True).codes >= 0)
    return len(filled) < len(column) / 2 and (len(filled) < 10 or filled[-1] >= len(filled))


def _with_outlying_column(book: Snapshot, area: Area) -> Area:
    """People often set the outcome off from the other columns by an empty one."""
    for column in (area.right + 2, area.left - 2):
        if 1 <= column <= MAX_COLUMNS and not is_blank(book.value(area.sheet, area.bottom, column)):
            other = region_around(book, Area.at(area.sheet, area.bottom, column))
            aligned = other.bottom == area.bottom and not is_blank(book.value(area.sheet, area.top, column))
            if aligned and 1 in (area.width, other.width):
                left, right = min(area.left, other.left), max(area.right, other.right)
                return replace(area, left=left, right=right)
    return area


def _test_sheet(book: Snapshot, area: Area, table: Table) -> Area | None:
    """The same columns, on a sheet whose name says that they are for testing."""
    if not table.has_header or _TEST_SHEET.search(area.sheet):
        return None
    headers = list(table.grid.rows[0])
    for name in filter(_TEST_SHEET.search, book.sheet_names):
        top = Area.at(name, area.top, area.left, 1, len(headers))
        if book.rows(top) == [headers]:
            return replace(top, bottom=region_around(book, top.cell(0, table.columns[0].index)).bottom)
    return None
