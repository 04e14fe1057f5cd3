"""From what the user selected to the table that they mean."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area
from datasmart_xl.cells.kinds import is_blank, is_blank_row, label_key
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.reading import read_table
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.core.declaration import Context
from datasmart_xl.workbook.snapshot import Snapshot

_LEAST_ROOM = 5_000
_TITLE_LINES, _PREAMBLE_LINES, _NEARBY = 3, 10, 5
_MOST_SPACER_ROWS, _MOST_UNANSWERED = 5, 100
_WORDS_OF_A_COMMENT = 3


def selected_block(context: Context) -> Area:
    """The selection, or for a single cell the block of filled cells around it."""
    book, area = context.book, context.selection
    area = region_around(book, area) if area.size == 1 else book.trimmed(area)
    if not _has_values(book, area):
        raise InputError(f"{context.selection} is empty. Click a cell inside your data and try again.")
    return area


def selected_table(context: Context) -> tuple[Area, Table]:
    """The selected block, trimmed to its table, and that table."""
    return table_in(context.book, selected_block(context))


def table_in(book: Snapshot, area: Area) -> tuple[Area, Table]:
    """The area from its header, or first row, to its last observation, and that area read as a table.

    A per-row result on it starts with the header if there is one.
    Empty rows that were selected below the data stay, as room for more.
    """
    table = read_table(book.grid(area))
    first = int(table.rows[0]) if table.header_row is None else table.header_row
    # Subtotals are proven by the last of them, so that must stay in.
    last = table.height - 1 if skipped_rows(table) else int(table.rows[-1])
    if area.height > table.height and first == 0 and last == table.height - 1:
        return with_room(book, area), table
    left, right = table.columns[0].index, table.columns[-1].index
    headed = [column.index for column in table.grid_columns if column.header]
    left, right = min([left, *headed]), max([right, *headed])
    tight = area.part(first, left, last - first + 1, right - left + 1)
    if tight == table.grid.area:
        return tight, table
    return tight, replace(read_table(book.grid(tight)), left_out=table.left_out)


def skipped_rows(table: Table) -> list[int]:
    """The filled rows among the observations that are none themselves, such as subtotals."""
    first, last = int(table.rows[0]), int(table.rows[-1])
    gaps = [] if last - first < len(table) else np.setdiff1d(np.arange(first, last), table.rows).tolist()
    return [row for row in gaps if not is_blank_row(table.grid.rows[row])]


def with_room(book: Snapshot, area: Area) -> Area:
    """Whole columns as a bounded range with room to grow. Calc copies every row of a range on each call."""
    if area.height < MAX_ROWS:
        return area
    return area.part(height=min(MAX_ROWS, max(_LEAST_ROOM, 2 * book.trimmed(area).height)))


def column_area(area: Area, column: Column) -> Area:
    """One column of a table, header included."""
    return area.part(0, column.index, None, 1)


def find_column(columns: Sequence[Column], wanted: str, option: str) -> Column:
    """The column that the user named in `option`."""
    for column in columns:
        if label_key(column.name) == label_key(wanted):
            return column
    names = ", ".join(column.name for column in columns[:12]) + (", …" if len(columns) > 12 else "")
    raise InputError(f'{option} is "{wanted}", but the table has no such column. It has: {names}.')


def region_around(book: Snapshot, cell: Area) -> Area:
    """The Excel table that holds the cell, or else the block that empty rows and columns bound.

    A lone title leads on to the block below it, and a few empty rows do not end data that goes on.
    """
    if table := _excel_table_at(book, cell):
        return table
    area = _grown(book, cell)
    sheet = book.sheet(cell.sheet)
    # Nobody has picked a cell that is still A1, so an empty one does not mean an empty selection.
    is_unpicked = (cell.top, cell.left) == (1, 1)
    for _ in range(_TITLE_LINES):
        below = Area(area.sheet, area.bottom + 1, area.left, area.bottom + _NEARBY, area.left + _NEARBY)
        start = min(sheet.filled(below), default=None) if area.height <= _PREAMBLE_LINES else None
        if start is None or not (is_unpicked or _has_values(book, area)):
            break
        corner = Area.at(area.sheet, *start)
        table = _excel_table_at(book, corner)
        if _could_be_title(book, area):
            following = table or _grown(book, corner)
        elif not is_unpicked or not _is_preamble(area, following := table or _grown(book, corner)):
            break
        if table:
            return table
        area = following
    area = _with_further_comments(book, area)
    while (row := _past_spacers(book, area, 1)) and _continues(book, area, row):
        area = _grown(book, replace(area, bottom=row.top))
    while row := _past_spacers(book, area, -1):
        above = replace(area, top=_grown(book, row).top, bottom=row.top)
        if not _continues(book, above, area.part(0, 0, 1)):
            break
        area = _grown(book, replace(area, top=above.top))
    return area


def _with_further_comments(book: Snapshot, area: Area) -> Area:
    """A table of sentences alone has an empty row wherever someone wrote nothing, and goes on past those."""
    near = replace(
        area, top=max(1, area.top - _MOST_UNANSWERED), bottom=min(MAX_ROWS, area.top + _MOST_UNANSWERED)
    )
    if any(
        isinstance(cell, float) for row in book.rows(area.part(height=min(area.height, 3))) for cell in row
    ):
        return area
    if not any(map(_are_comments, zip(*book.rows(near), strict=True))):
        return area
    values = book.sheet(area.sheet).values

    def filled(row: int) -> dict[int, object]:
        cells = values.get(row, {})
        return {at: cells[at] for at in range(area.left - 1, area.right + 2) if not is_blank(cells.get(at))}

    def could_be_header(row: int) -> bool:
        cells = list(filled(row).values())
        return len(cells) >= max(2, area.width) and not any(_are_comments([cell]) for cell in cells)

    def last_row(edge: int, way: int) -> int:
        row = edge
        while abs((row := row + way) - edge) <= _MOST_UNANSWERED:
            if not (cells := filled(row)):
                continue
            # Rows above may be wider, since they hold the examples that have labels.
            is_wider = way > 0 and (min(cells) < area.left or max(cells) > area.right)
            is_other = is_wider or any(isinstance(cell, float) for cell in cells.values())
            if abs(row - edge) > 1 and (is_other or could_be_header(max(row, edge))):
                break
            edge = row
        return edge

    return _grown(book, replace(area, top=last_row(area.top, -1), bottom=last_row(area.bottom, 1)))


def _are_comments(cells: Sequence[object]) -> bool:
    """Whether most of the filled cells are sentences. Chinese and Japanese have no spaces to count."""
    texts = [str(cell) for cell in cells if not is_blank(cell)]
    sentences = sum(max(len(text.split()), len(text.encode()) / 10) >= _WORDS_OF_A_COMMENT for text in texts)
    return 2 * sentences > len(texts)


def _past_spacers(book: Snapshot, area: Area, way: int) -> Area | None:
    """The nearest filled row under the area's columns, or with `way` -1 above them, if it is close."""
    edge = area.bottom if way > 0 else area.top
    for number in range(edge + 2 * way, edge + (_MOST_SPACER_ROWS + 2) * way, way):
        if 1 <= number <= MAX_ROWS and _has_values(book, row := replace(area, top=number, bottom=number)):
            return row
    return None


def _excel_table_at(book: Snapshot, cell: Area) -> Area | None:
    return next((book.resolve(table.name) for table in book.tables if table.area.overlap(cell)), None)


def _could_be_title(book: Snapshot, area: Area) -> bool:
    """Whether the area is only a few lines down one column, or one line of text."""
    if area.height > _TITLE_LINES + 1:
        return False
    rows = book.rows(area)
    filled = [(at, cell) for row in rows for at, cell in enumerate(row) if not is_blank(cell)]
    if len({at for at, _ in filled}) <= 1:
        return len(filled) <= 2 or all(isinstance(cell, str) for _, cell in filled)
    return area.height == 1 and all(isinstance(cell, str) for _, cell in filled)


def _is_preamble(area: Area, following: Area) -> bool:
    """Whether the area is a few lines such as Account and its number, above a far larger table."""
    return area.width == 2 < following.width and following.height > 2 * area.height


def _continues(book: Snapshot, above: Area, row: Area) -> bool:
    """Whether `row` carries on the table `above`: by repeating its header, or by being like its rows."""
    header, following = book.rows(above.part(0, 0, 1))[0], book.rows(row)[0]
    filled = [cell for cell in following if not is_blank(cell)]
    if row.width > 1 == len(filled) and isinstance(filled[0], str) and row.top < MAX_ROWS:
        # A heading such as South may open the next group.
        row = replace(row, top=row.top + 1, bottom=row.top + 1)
        following = book.rows(row)[0]
    if row.width > 1 and following == header:
        return True
    has_numbers = any(isinstance(cell, float) for cell in following)
    if above.height == 1 and row.width > 1 and all(isinstance(cell, str) for cell in header):
        return has_numbers
    last = above.part(max(0, above.height - _NEARBY))
    rows = book.rows(last)
    if not has_numbers:
        # Among texts alone, only a label that comes again shows that this is no other table's header.
        labels = {(at, cell) for cells in book.rows(above)[1:] for at, cell in enumerate(cells) if cell}
        if labels.isdisjoint(enumerate(following)):
            return False
    return any(
        _are_alike(cells, following) and _has_formulas(book, last.part(at, 0, 1)) == _has_formulas(book, row)
        for at, cells in enumerate(rows)
    )


def _are_alike(one: Sequence[object], other: Sequence[object]) -> bool:
    """Whether two rows have numbers and text in the same columns, apart from a few blanks."""
    pairs = [(a, b) for a, b in zip(one, other, strict=True) if not (is_blank(a) and is_blank(b))]
    filled = [(a, b) for a, b in pairs if not (is_blank(a) or is_blank(b))]
    return 3 * len(filled) >= 2 * len(pairs) > 0 and all(type(a) is type(b) for a, b in filled)


def _has_formulas(book: Snapshot, row: Area) -> bool:
    return any(book.formula(row.sheet, row.top, column) for column in range(row.left, row.right + 1))


def _has_values(book: Snapshot, area: Area) -> bool:
    sheet = book.sheet(area.sheet)
    return any(not is_blank(sheet.value(*position)) for position in sheet.filled(area))


def _grown(book: Snapshot, area: Area) -> Area:
    name, top, left, bottom, right = area.sheet, area.top, area.left, area.bottom, area.right
    values = book.sheet(name).values

    def row_touches(row: int) -> bool:
        cells = values.get(row, {})
        return any(cells.get(column, "") != "" for column in range(left - 1, right + 2))

    while True:
        before = (top, left, bottom, right)
        while left > 1 and _has_values(book, Area(name, top - 1, left - 1, bottom + 1, left - 1)):
            left -= 1
        while right < MAX_COLUMNS and _has_values(
            book, Area(name, top - 1, right + 1, bottom + 1, right + 1)
        ):
            right += 1
        while row_touches(top - 1):
            top -= 1
        while row_touches(bottom + 1):
            bottom += 1
        if (top, left, bottom, right) == before:
            return Area(name, top, left, bottom, right)
