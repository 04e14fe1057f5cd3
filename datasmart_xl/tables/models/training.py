"""`known_y` and `known_x`, as every supervised function takes them."""

from dataclasses import dataclass, replace

from datasmart_xl.cells.kinds import is_blank_row, label_key
from datasmart_xl.cells.values import Grid
from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.memory import read_once
from datasmart_xl.tables.models.design import Design, design_of
from datasmart_xl.tables.reading import read_together
from datasmart_xl.tables.table import Table

_TOP_ROWS = 10


@dataclass(frozen=True)
class Training:
    y: Column
    design: Design
    x: Floats


def read_training(known_y: Grid, known_x: Grid, terms: str | None) -> Training:
    """Read the outcome and its predictors. `known_x` may be the whole table, outcome included."""
    return read_once(_training, known_y, known_x, terms)


def _training(known_y: Grid, known_x: Grid, terms: str | None) -> Training:
    outcomes, table = read_lined_up(known_y, known_x)
    y = outcomes.only_column()
    design = design_of(table, terms, without=next((c for c in table.columns if _is_same(c, y)), None))
    return Training(y, design, design.matrix())


def read_lined_up(outcomes: Grid, beside: Grid) -> list[Table]:
    """Outcomes and what stands beside them. As in LINEST, both may run across instead of down."""
    if outcomes.height == 1 and outcomes.width == beside.width > 1:
        outcomes, beside = outcomes.turned(), beside.turned()
    elif outcomes.height == 1 and outcomes.width == beside.height > 1:
        outcomes = outcomes.turned()
    return read_together(outcomes, without_column_numbers(beside, outcomes))


def without_column_numbers(grid: Grid, outcomes: Grid) -> Grid:
    """Empties a row under the header that has no outcome and only numbers the columns, from 0 or 1."""
    for at in range(1, min(_TOP_ROWS, grid.height, outcomes.height)):
        if not is_blank_row(outcomes.rows[at]) or not isinstance(outcomes.rows[at - 1][0], str):
            continue
        cells = [cell for cell in grid.rows[at] if cell not in (None, "")]
        if len(cells) > 2 and cells in (list(range(len(cells))), list(range(1, len(cells) + 1))):
            return replace(grid, rows=[*grid.rows[:at], [None] * grid.width, *grid.rows[at + 1 :]])
    return grid


def _is_same(column: Column, y: Column) -> bool:
    """Whether the column has the header and values of `y`. Only some hosts give addresses to compare."""
    return bool(y.header) and label_key(column.header) == label_key(y.header) and column.values == y.values
