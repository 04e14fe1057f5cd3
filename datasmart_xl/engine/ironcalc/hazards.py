"""Values that IronCalc mistreats, and where they are in a workbook.

A formula that reads one has the affected part calculated by a stand-in, in Python. That is slower, so all
other formulas are left to IronCalc.
"""

import re
from enum import Enum, auto

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Cell
from datasmart_xl.workbook.coercion import text_value
from datasmart_xl.workbook.snapshot import Snapshot

_LARGEST_TINY = 1e-9
_SORTED_ALIKE = re.compile(r"[A-Za-z0-9 .,/()&#%]*")
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_DIGIT = re.compile(r"[0-9]")
_SIGN_OF_TINY = re.compile(r"0000|[0-9.][eE]-")


class Hazard(Enum):
    # IronCalc takes any numbers within 2E-16 of each other as equal.
    TINY_NUMBER = auto()
    # It orders text by character code, which puts É after z.
    ACCENT = auto()
    # It reads only a few of the ways to write a date, a time or an amount, and none in an array.
    NUMBER_AS_TEXT = auto()
    # Only a criterion such as "<M" puts text in order.
    ORDERING_CRITERION = auto()

    def is_in(self, value: Cell) -> bool:
        if type(value) is not str:
            return self is Hazard.TINY_NUMBER and type(value) is float and 0 < abs(value) < _LARGEST_TINY
        if self is Hazard.ACCENT:
            return not _SORTED_ALIKE.fullmatch(value.lstrip("<>="))
        if self is Hazard.ORDERING_CRITERION:
            return value.startswith(("<", ">")) and not value.startswith("<>")
        text = value.lstrip("<>=")
        sign = _SIGN_OF_TINY if self is Hazard.TINY_NUMBER else _DIGIT
        number = text_value(text) if sign.search(text) else None
        if self is Hazard.TINY_NUMBER:
            return self.is_in(number)
        return number is not None and not _PLAIN_NUMBER.fullmatch(text)


class HazardMap:
    """Each column is searched when it is first asked about, for the first and last row with a hazard."""

    def __init__(self, book: Snapshot) -> None:
        self._book = book
        self._rows: dict[tuple[str, int], dict[Hazard, range]] = {}
        self.additions = 0

    def finds(self, hazard: Hazard, sheet: str, bounds: tuple[int, int, int, int]) -> bool:
        top, left, bottom, right = bounds
        if right > left:
            right = min(right, self._book.sheet(sheet).used.right)
        for column in range(left, right + 1):
            known = self._rows.setdefault((sheet, column), {})
            if hazard not in known:
                known[hazard] = self._search(hazard, sheet, column)
            if (rows := known[hazard]) and rows.start <= bottom and top < rows.stop:
                return True
        return False

    def note(self, sheet: str, row: int, column: int, value: Cell) -> bool:
        """Follows a change of a cell. True if that could change an answer that `finds` has given."""
        is_new = False
        for hazard, rows in (known := self._rows.get((sheet, column), {})).items():
            if row not in rows and hazard.is_in(value):
                ends = (row, rows[0], rows[-1]) if rows else (row,)
                known[hazard], is_new = range(min(ends), max(ends) + 1), True
        self.additions += is_new
        return is_new

    def forget(self, area: Area) -> None:
        """Follows a change of many cells."""
        for column in range(area.left, area.right + 1):
            self._rows.pop((area.sheet, column), None)

    def _search(self, hazard: Hazard, sheet: str, column: int) -> range:
        values = self._book.sheet(sheet).values
        found = set(filter(hazard.is_in, {cells.get(column) for cells in values.values()}))
        rows = [row for row, cells in values.items() if cells.get(column) in found] if found else []
        return range(min(rows), max(rows) + 1) if rows else range(0)
