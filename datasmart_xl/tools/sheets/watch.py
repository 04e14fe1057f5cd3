"""The formula by which a summary notices that it is out of date."""

import re
from collections.abc import Sequence
from itertools import accumulate, groupby
from math import ceil
from typing import Literal

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area
from datasmart_xl.cells.kinds import spread_sample
from datasmart_xl.cells.values import Cell, Grid
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.refreshing.record import summary_of
from datasmart_xl.tools.sheets.formulas import Call, Cells, spell
from datasmart_xl.workbook.snapshot import Snapshot

NOTICE = "Out of date: the data or a result has changed. Press Refresh in DataSmart."
NOTICE_ROW = 2
# More than this would make the formula too long for Excel.
_LONGEST_FORMULA, _MOST_HEADERS, _LONGEST_WATCHED_TEXT = 4000, 12, 200
_MOST_SUMS, _CELLS_SAMPLED = 20, 8
# Spreadsheets differ on line breaks, and on the length of an emoji.
_PLAIN_START = re.compile(r"[ -~\xa1-\ud7ff]{1,20}")


class Watch:
    """Collects the signs of a change, each a condition that is false now."""

    def __init__(self, book: Snapshot) -> None:
        self.book = book
        self._areas: list[Area] = []
        self._signs: dict[str, None] = {}
        self._sizes: dict[str, None] = {}
        self._sums: dict[str, None] = {}
        self._samples: dict[str, None] = {}

    def call(self, call: Call) -> None:
        for area in call.sources():
            self.data(area)

    def size(self, call: Call, area: Area, grows: Literal["down", "across"]) -> None:
        """Notices when a result no longer fits the cells that it was given."""
        sign = f"ROWS({call})<>{area.height}" if grows == "down" else f"COLUMNS({call})<>{area.width}"
        self._sizes[sign] = None

    def total(self, counts: Cells) -> None:
        """As `size`, with no second call, for groups that share out the rows: they no longer add up."""
        self._sizes[f"SUM({counts})<>{spell(sum(counts.values))}"] = None

    def as_values(self) -> None:
        """For a result that is not live. It keeps its size, and is out of date when the data changes."""
        self._sizes.clear()
        for area in self._areas:
            grid = self.book.grid(area)
            self._column_sums(area, grid)
            self._sample(area, grid)

    def _sample(self, area: Area, grid: Grid) -> None:
        """A few cells show what no sum does: that the rows were sorted, or other texts pasted over them."""
        for at in range(_CELLS_SAMPLED):
            row = (at + 1) * grid.height // (_CELLS_SAMPLED + 1)
            column = at * grid.width // _CELLS_SAMPLED
            cell, place = grid.rows[row][column], area.cell(row, column).reference()
            if type(cell) is float:
                self._samples[f"ABS({place}-({cell!r}))>{abs(cell) * 1e-12:.0E}"] = None
            elif type(cell) is str and (start := _PLAIN_START.match(cell)):
                self._samples[f"LEFT({place},{start.end()})<>{spell(start[0])}"] = None

    def _column_sums(self, area: Area, grid: Grid) -> None:
        """Neighbours share a sum in a wide table, as the formula has no room for one each."""
        step = ceil(grid.width / _MOST_SUMS)
        # Calc would add up TRUE and FALSE too.
        has_truths = [any(type(row[at]) is bool for row in grid.rows) for at in range(grid.width)]
        for (_, is_skipped), run in groupby(range(grid.width), lambda at: (at // step, has_truths[at])):
            columns = list(run)
            cells = [row[at] for at in columns for row in grid.rows]
            if not is_skipped and float in map(type, cells):
                self._sum(area.part(0, columns[0], None, len(columns)), cells)

    def data(self, area: Area) -> None:
        """Notices rows and columns that are inserted in a table, deleted from it or added next to it."""
        if area.size == 1 or not self.book.has_sheet(area.sheet):
            return
        if any(watched.overlap(area) == area for watched in self._areas):
            return
        self._areas.append(area)
        self._signs[f"ROWS({area.reference()})<>{area.height}"] = None
        self._signs[f"COLUMNS({area.reference()})<>{area.width}"] = None
        # A whole column and a whole row see new cells even where they were inserted just past the table.
        column = self._fullest_column(area)
        strips = [
            Area(area.sheet, 1, column, MAX_ROWS, column),
            Area(area.sheet, area.top, 1, area.top, MAX_COLUMNS),
        ]
        if area.width > 1 and area.bottom < MAX_ROWS:
            strips.append(area.part(area.height, 0, 1))
        for strip in strips:
            count = sum(1 for _ in self.book.sheet(area.sheet).filled(strip))
            self._signs[f"COUNTA({strip.reference()})<>{count}"] = None
        if summary := summary_of(self.book, area.sheet):
            # What is made from a prepared table is out of date whenever that is.
            self._signs[f'{Area.at(summary, NOTICE_ROW, 1).reference()}<>""'] = None

    def headers(self, table: Table, used: Sequence[Column]) -> None:
        """Notices an export that was pasted over the old one with its columns in another order."""
        area, row = table.grid.area, table.header_row
        if area is None or row is None or not self.book.has_sheet(area.sheet):
            return
        references, joined = [], ""
        for column in used[:_MOST_HEADERS]:
            header = table.grid.rows[row][column.index]
            if type(header) is str and header.isprintable() and len(joined + header) <= _LONGEST_WATCHED_TEXT:
                references.append(area.cell(row, column.index).reference())
                joined += header
        if references:
            self._signs[f"{'&'.join(references)}<>{spell(joined)}"] = None

    def numbers(self, area: Area) -> None:
        """Notices a changed number too, for a result that is not live."""
        sheet = self.book.sheet(area.sheet)
        self._sum(area, [sheet.value(*position) for position in sheet.filled(area)])

    def _sum(self, area: Area, cells: Sequence[Cell]) -> None:
        numbers = [cell for cell in cells if isinstance(cell, float)]
        tolerance = 1e-11 * sum(map(abs, numbers))
        # Unlike SUM, this passes over errors.
        total = f'SUMIF({area.reference()},"<1E+307")'
        self._sums[f"ABS({total}-({sum(numbers)!r}))>{tolerance!r}"] = None

    def setting(self, cells: Cells) -> None:
        """Notices a change to a setting that the result does not follow by itself."""
        if isinstance(cells.value, float):
            self._signs[
                f"IF(ISNUMBER({cells}),ABS({cells}-({cells.value!r}))>{abs(cells.value) * 1e-12!r},TRUE)"
            ] = None
        elif len(str(cells.value)) <= _LONGEST_WATCHED_TEXT:
            self._signs[f"{cells}<>{spell('' if cells.value is None else cells.value)}"] = None

    def formula(self) -> str | None:
        """The notice, which is empty text until something changes."""
        every = self._signs | self._sizes | self._sums | self._samples
        ends = accumulate(len(sign) + 1 for sign in every)
        signs = ",".join(sign for sign, end in zip(every, ends, strict=True) if end <= _LONGEST_FORMULA)
        return f'=IF(IFERROR(OR({signs}),TRUE),{spell(NOTICE)},"")' if signs else None

    def _fullest_column(self, area: Area) -> int:
        sheet, area = self.book.sheet(area.sheet), self.book.trimmed(area)
        rows = spread_sample(range(area.top, area.bottom + 1))
        return max(
            range(area.left, area.right + 1),
            key=lambda column: sum(sheet.value(row, column) is not None for row in rows),
        )
