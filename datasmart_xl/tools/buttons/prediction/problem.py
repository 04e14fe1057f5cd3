"""What the Predict, Bag and Boost dialogs ask, how they are prefilled, and what the answers amount to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from datasmart_xl.cells.addresses import MAX_COLUMNS, Area
from datasmart_xl.cells.kinds import cell_text, is_blank, label_key
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.keys import level_count
from datasmart_xl.tables.likely import likely_outcome, names_new_data, names_test_data
from datasmart_xl.tables.models.terms import spell
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.core.columns import ColumnOffer, chosen_columns, with_chosen_roles
from datasmart_xl.tools.core.declaration import Arg, Context, Offer
from datasmart_xl.tools.core.questions import Asked
from datasmart_xl.tools.core.selection import (
    column_area,
    find_column,
    region_around,
    selected_block,
    table_in,
)
from datasmart_xl.workbook.snapshot import Snapshot

Data = Annotated[Area, Arg("The rows to learn from, with their headers.", label="Table")]
TargetName = Annotated[str, Arg("The header of the outcome.", label="Column to predict")]
# A dialog has the list of columns for this.
LeaveOut = Annotated[list[str] | None, Asked("Further columns not to predict from. One header a line.")]
PositiveLabel = Annotated[
    str | None,
    Arg("The outcome to look for. If empty: 1, TRUE or Yes, or else the rarer one.", label="Positive label"),
]
TestRows = Annotated[
    Area | None, Arg("Other rows with the same columns and a known outcome, to judge by.", label="Test rows")
]

# The columns of a table that suit a kind of model, whichever of them is the outcome.
Suitable = Callable[[Table], list[Column]]

_INFORMATIVE = (
    Role.AMOUNT,
    Role.LEVEL,
    Role.FLAG,
    Role.CATEGORY,
    Role.SCALE,
    Role.DATE,
    Role.PERIOD,
    Role.TOTAL,
)
_LABELS = (Role.CATEGORY, Role.NAME, Role.ID)
# A name or a code that comes back this often, such as a store's, has an outcome of its own to learn.
_ROWS_FOR_A_NAME = 15


@dataclass(frozen=True)
class Rowset:
    """A table on a sheet, and the column of it that holds the outcome."""

    area: Area
    table: Table
    target: Column

    @property
    def y(self) -> Area:
        return column_area(self.area, self.target)

    @property
    def identifying(self) -> list[Column]:
        """The columns by which a reader would know a row: a name or an ID, a date, and the outcome."""
        table = self.table
        names = [table.names] if table.names else table.having(Role.ID, Role.NAME)[:1]
        return list(dict.fromkeys([*names, *table.having(Role.DATE)[:1], self.target]))


@dataclass(frozen=True)
class Problem:
    """The `used` columns of the known rows predict their target."""

    known: Rowset
    used: Sequence[Column]
    test: Rowset | None

    @property
    def judged(self) -> Rowset:
        return self.test or self.known

    @property
    def coded_labels(self) -> list[Column]:
        """The used columns whose numbers stand for groups."""
        role = self.known.table.role
        return [c for c in self.used if c.kind != "text" and role(c) in _LABELS and level_count(c) > 2]

    def terms(self, as_labels: Sequence[Column]) -> str | None:
        """The used columns as the functions' argument of that name."""
        table, target = self.known.table, self.known.target
        # The functions know the target among the other columns only by its header.
        unwanted = [c for c in table.features if c not in self.used and not (c is target and c.header)]
        wanted = [
            c
            for c in self.used
            if c in as_labels or c not in table.features or table.role(c) not in _INFORMATIVE
        ]
        parts = [f"-{spell(column.name)}" for column in unwanted]
        parts += [f"+ labels({spell(c.name)})" if c in as_labels else f"+ {spell(c.name)}" for c in wanted]
        return " ".join(["."] * (not unwanted) + parts) if parts else None


def informative_columns(table: Table) -> list[Column]:
    """All but IDs, names, free text, counters and constants, unless that leaves nothing to predict from."""
    found = table.having(*_INFORMATIVE)
    return found if len(found) > 1 else table.having(*_INFORMATIVE, Role.COUNTER)


def learnable_columns(table: Table) -> list[Column]:
    """The informative columns, and the names and codes that have many rows each."""
    named = table.having(Role.NAME, Role.ID)
    found = informative_columns(table) + [c for c in named if len(c) >= _ROWS_FOR_A_NAME * level_count(c)]
    return sorted(found, key=lambda column: column.index)


def read_problem(
    book: Snapshot,
    data: Area,
    target: str,
    test: Area | None,
    *,
    suitable: Suitable,
    columns: str | None,
    roles: str | None,
    leave_out: Sequence[str] | None,
) -> Problem:
    area, table = table_in(book, data)
    table = with_chosen_roles(table, roles)
    known = Rowset(area, table, find_column(table.columns, target, "Column to predict"))
    unwanted = [known.target, *(find_column(table.columns, name, "Leave out") for name in leave_out or ())]
    chosen = chosen_columns(table, columns) or suitable(table)
    if columns and columns.lstrip().startswith("-"):
        chosen = [column for column in chosen if column in suitable(table)]
    used = [column for column in chosen if column not in unwanted]
    if not used:
        raise InputError(f'No column is left to predict "{known.target.name}" from. Tick at least one other.')
    return Problem(known, used, _test_rows(book, test, known) if test else None)


def _test_rows(book: Snapshot, test: Area, known: Rowset) -> Rowset:
    if test.overlap(known.area):
        raise InputError(f"The test rows, {test}, overlap the table. A model must be judged on other rows.")
    area, table = table_in(book, test)
    if table.has_header and known.target.header:
        found = [c for c in table.grid_columns if label_key(c.header) == label_key(known.target.header)]
    else:
        found = [table.grid_columns[known.target.index]] if area.width == known.area.width else []
    if not found or found[0].kind == "empty":
        raise InputError(f'The test rows, {area}, need the outcome too, in a column "{known.target.name}".')
    return Rowset(area, table, found[0])


def suggest_problem(context: Context, suitable: Suitable, quantities: bool) -> dict[str, Any]:
    """The likely outcome stays ticked, so that it is used if the user picks another."""
    book, block = context.book, selected_block(context)
    area, table = table_in(book, _with_outlying_column(book, block) if context.selection.size == 1 else block)
    ticked, informative = suitable(table), informative_columns(table)
    if len(ticked) < 2:
        raise InputError(f"{area} needs a column to predict and at least one other, apart from IDs.")
    filled = [column for column in informative if column.kind != "date" and not is_sparse(column)]
    target = likely_outcome(table, filled, quantities) or ticked[-1]
    test = _like_table(book, area, table, names_test_data, [])

    def holds_new_rows(sheet: str) -> bool:
        """A sheet named Test may have no outcomes, and is then one to predict."""
        return names_new_data(sheet) and not (test and sheet == test.sheet)

    return {
        "data": area,
        "target": Offer(target.name, [column.name for column in table.columns]),
        "columns": ColumnOffer(table, ticked),
        "test": test,
        "new": _like_table(book, area, table, holds_new_rows, [target]),
    }


def is_sparse(column: Column) -> bool:
    """Whether it is mostly empty, as remarks are. An outcome yet to be known is empty only below some row."""
    gaps = column.gaps()
    filled = len(column) - len(gaps)
    return filled < len(gaps) and (filled < 10 or gaps[0] < filled)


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


def _like_table(
    book: Snapshot, area: Area, table: Table, is_named_so: Callable[[str], bool], optional: list[Column]
) -> Area | None:
    """The same columns in the same place, on another sheet that is named for its purpose."""
    if not table.has_header or is_named_so(area.sheet):
        return None
    needed = {label_key(column.header) for column in table.columns if column not in optional}
    for name in filter(is_named_so, book.sheet_names):
        top = Area.at(name, area.top, area.left, 1, area.width)
        if needed <= {label_key(cell_text(cell)) for cell in book.rows(top)[0]}:
            bottom = region_around(book, top.cell(0, table.columns[0].index)).bottom
            return replace(top, bottom=bottom) if bottom > top.top else None
    return None
