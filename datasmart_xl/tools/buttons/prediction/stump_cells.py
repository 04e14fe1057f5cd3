"""Stumps written into cells of the user's own model, as the book's workbook holds them."""

from typing import TYPE_CHECKING

import numpy as np

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area
from datasmart_xl.cells.values import Cell, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.predict.stumps import stump_questions
from datasmart_xl.tables.models.training import Training
from datasmart_xl.tools.core.declaration import Outcome
from datasmart_xl.workbook.edits import SetValues

if TYPE_CHECKING:
    from datasmart_xl.analytics.predict.stumps import Stumps

_NEVER = "never"


def stump_tests(training: Training, stumps: "Stumps") -> Rows:
    """For each stump: how far its column is from the table's left edge, and what must be there."""
    design = training.design
    rows: Rows = []
    for column, test in zip(stumps.columns.tolist(), stump_questions(training, stumps)[1], strict=True):
        if column < 0:
            rows.append([0, _NEVER])
            continue
        source = design.table.grid_columns[design.coded[column].term[0]]
        value: Cell = test.replace(" ", "", 1)
        if source.kind != "text" and test.startswith("="):
            # Excel does not count TRUE as equal to 1.
            value = bool(int(test[-1])) if isinstance(source.values[0], bool) else int(test[-1])
        rows.append([source.index, value])
    return rows


def boosted_rows(training: Training, stumps: "Stumps", count: int) -> Rows:
    """Each stump's error, column, value and alpha, newest first."""
    assert stumps.alphas is not None
    # Voting for every row is voting for none with the opposite alpha.
    alphas = np.where((stumps.columns < 0) & stumps.above, -stumps.alphas, stumps.alphas)
    parts = zip(stumps.losses.tolist(), stump_tests(training, stumps), alphas.tolist(), strict=True)
    rows: Rows = [[error, *test, alpha] for error, test, alpha in parts]
    # After a flawless stump, idle ones keep the user's formulas from reading an earlier run.
    rows += [[0.5, 0, _NEVER, 0]] * (count - len(rows))
    return rows[::-1]


def write_stumps(stumps: Rows, table: Area, output: Area, direction: str) -> Outcome:
    count, each = len(stumps), len(stumps[0])
    shapes = {"across": (each, count), "down": (count, each)}
    if output.size > 1:
        fitting = [way for way in (direction, *shapes) if shapes[way] == (output.height, output.width)]
        if not fitting:
            raise InputError(
                f"{count:,} stumps need {each} rows by {count:,} columns, or the reverse, but {output} is "
                f"{output.height:,} by {output.width:,}. Pick cells of that size, or only the first cell."
            )
        direction = fitting[0]
    area = output.part(0, 0, *shapes[direction])
    if area.bottom > MAX_ROWS or area.right > MAX_COLUMNS:
        raise InputError(f"{count:,} stumps from {output} would run off the sheet.")
    if area.overlap(table):
        raise InputError(f"The stumps, in {area}, would overwrite the table. Pick other cells.")
    rows = stumps if direction == "down" else list(zip(*stumps, strict=True))
    message = f"Wrote {count:,} stumps into {area}. Restore brings back what was there."
    return Outcome([SetValues(area, rows)], message, details={"range": str(area)})
