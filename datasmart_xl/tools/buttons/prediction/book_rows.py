"""A problem as the book's models need it: every row with an outcome, and no blanks."""

from dataclasses import dataclass, replace

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import is_blank
from datasmart_xl.cells.values import Cell
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.dispatch import evaluate
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.likely import has_classes
from datasmart_xl.tables.models.training import Training, read_training
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.buttons.prediction.problem import Problem, Rowset, informative_columns, is_sparse
from datasmart_xl.tools.core.columns import columns_text
from datasmart_xl.tools.core.selection import skipped_rows
from datasmart_xl.tools.sheets.formulas import Call
from datasmart_xl.workbook.snapshot import Snapshot

_MOST_CODES, _FEWEST_WITH_A_CODE = 20, 5


@dataclass(frozen=True)
class BookRows:
    """`y`, `x` and `terms` are the models' arguments. `judged_y` and `judged_x` are the test rows', if any.

    `filled` lists the columns whose blanks `x` fills.
    """

    y: Area
    x: Area | Call
    terms: str | None
    judged_y: Area
    judged_x: Area | Call
    filled: list[Column]

    def training(self, book: Snapshot) -> Training:
        grid = book.grid(self.x if isinstance(self.x, Area) else self.x.arguments[0])
        if isinstance(self.x, Call):
            grid = replace(grid, rows=evaluate("IMPUTE", grid, *self.x.arguments[1:]))
        return read_training(book.grid(self.y), grid, self.terms)


def dense_columns(table: Table) -> list[Column]:
    """The informative columns, without those that are too empty to fill."""
    return [column for column in informative_columns(table) if table.blanks_are_zero or not is_sparse(column)]


def book_rows(problem: Problem) -> BookRows:
    known, test = problem.known, problem.test
    area = _rows_with_outcomes(known)
    filled = [] if known.table.blanks_are_zero else [column for column in problem.used if len(column.gaps())]
    x = Call("IMPUTE", area, None, None, None, columns_text(filled)) if filled else area
    y = known.y.part(height=area.height)
    terms = problem.terms([column for column in problem.coded_labels if _has_common_codes(column)])
    if test is None:
        return BookRows(y, x, terms, y, x, filled)
    gappy = {column.name for column in test.table.columns if len(column.gaps())}
    lacking = [column for column in problem.used if column.name in gappy and not known.table.blanks_are_zero]
    # The fills come from the known rows, so that no test row's score depends on the others.
    test_x = (
        Call("IMPUTE", test.area, None, None, None, columns_text(lacking), None, area)
        if lacking
        else test.area
    )
    return BookRows(y, x, terms, test.y, test_x, list(dict.fromkeys(filled + lacking)))


def positive_among_many(known: Rowset, positive: str | None) -> Cell:
    """The positive label asked for; or, of several common labels, the rarest, against the rest."""
    labels = known.target.labels(blanks=True)
    if positive is not None or len(labels.levels) < 3 or not has_classes(known.table, known.target):
        return positive
    return labels.levels[int(np.bincount(labels.codes[labels.codes >= 0]).argmin())]


def _rows_with_outcomes(known: Rowset) -> Area:
    """The table without any last rows whose outcome is still to come."""
    table, target = known.table, known.target
    # The sheet reads the outcome alone too, where nothing marks a subtotal.
    for row in skipped_rows(table):
        if not is_blank(table.grid.rows[row][target.index]):
            raise InputError(
                f"{known.area.cell(row, target.index)} is a subtotal or a repeated header, not an outcome. "
                "Remove such rows first."
            )
    # The first row may only number the columns, which the functions allow for.
    unknown = np.setdiff1d(target.gaps(), [0])
    if not len(unknown) or table.blanks_are_zero:
        return known.area
    if unknown[0] + len(unknown) < len(table):
        raise InputError(
            f"{target.where(int(unknown[0]))} has no outcome, so nothing can be learnt from its row. Sort "
            f'the table by "{target.name}" and select the rows that have one. Predict can score the others.'
        )
    return known.area.part(height=int(table.rows[unknown[0] - 1]) + 1)


def _has_common_codes(column: Column) -> bool:
    """Whether its codes are few, and common enough for each to get a coefficient."""
    codes = column.labels(blanks=True).codes
    return codes.min() >= 0 and codes.max() < _MOST_CODES and np.bincount(codes).min() >= _FEWEST_WITH_A_CODE
