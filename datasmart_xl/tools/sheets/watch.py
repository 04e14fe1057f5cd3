"""The formula by which a summary notices that it is out of date."""

from typing import Literal

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area
from datasmart_xl.cells.kinds import spread_sample
from datasmart_xl.tools.sheets.formulas import Call, Cells, spell
from datasmart_xl.workbook.snapshot import Snapshot

NOTICE = "Out of date: the data or a result has changed. Press Refresh in DataSmart."
# More than this would make the formula too long for Excel.
_MOST_SIGNS, _LONGEST_WATCHED_TEXT = 40, 200


class Watch:
    """Collects the signs of a change, each a condition that is false now."""

    def __init__(self, book: Snapshot) -> None:
        self.book = book
        self._areas: list[Area] = []
        self._signs: dict[str, None] = {}

    def call(self, call: Call) -> None:
        for area in call.sources():
            self.data(area)

    def size(self, call: Call, area: Area, grows: Literal["down", "across"]) -> None:
        """Notices when a result no longer fits the cells that it was given."""
        self._signs[
            f"ROWS({call})<>{area.height}" if grows == "down" else f"COLUMNS({call})<>{area.width}"
        ] = None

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
        for strip in (
            Area(area.sheet, 1, column, MAX_ROWS, column),
            Area(area.sheet, area.top, 1, area.top, MAX_COLUMNS),
        ):
            count = sum(1 for _ in self.book.sheet(area.sheet).filled(strip))
            self._signs[f"COUNTA({strip.reference()})<>{count}"] = None

    def numbers(self, area: Area) -> None:
        """Notices a changed number too, for a result that is not live."""
        sheet = self.book.sheet(area.sheet)
        cells = [sheet.value(*position) for position in sheet.filled(area)]
        numbers = [cell for cell in cells if isinstance(cell, float)]
        tolerance = 1e-11 * sum(map(abs, numbers))
        # Unlike SUM, this passes over errors.
        total = f'SUMIF({area.reference()},"<1E+307")'
        self._signs[f"ABS({total}-({sum(numbers)!r}))>{tolerance!r}"] = None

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
        signs = ",".join(list(self._signs)[:_MOST_SIGNS])
        return f'=IF(IFERROR(OR({signs}),TRUE),{spell(NOTICE)},"")' if signs else None

    def _fullest_column(self, area: Area) -> int:
        sheet, area = self.book.sheet(area.sheet), self.book.trimmed(area)
        rows = spread_sample(range(area.top, area.bottom + 1))
        return max(
            range(area.left, area.right + 1),
            key=lambda column: sum(sheet.value(row, column) is not None for row in rows),
        )
