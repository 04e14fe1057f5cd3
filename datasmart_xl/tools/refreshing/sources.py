"""The ranges that a result was made from, and where they reach once the data has grown."""

from dataclasses import dataclass, replace

from datasmart_xl.cells.addresses import MAX_ROWS, Area
from datasmart_xl.errors import InputError
from datasmart_xl.tools.core.selection import region_around, table_in
from datasmart_xl.workbook.snapshot import Snapshot

_MOST_TRAILING_ROWS = 20


@dataclass(frozen=True)
class SourceRange:
    """A range that was given to `option`, or was selected if that is empty. `area` is `None` once deleted.

    Only a range that ran to the end of its table grows `down`, and only one that had all its columns grows
    `across`. A part that the user chose stays that part.
    """

    option: str
    area: Area | None
    down: bool = False
    across: bool = False

    def followed(self, book: Snapshot) -> Area | None:
        """The range with the rows and columns that have been added next to it."""
        if self.area is None or not (self.down or self.across):
            return self.area
        area, block = self.area, _block_of(book, self.area)
        if self.down:
            area = replace(area, bottom=max(area.bottom, block.bottom))
        if self.across:
            area = replace(area, left=min(area.left, block.left), right=max(area.right, block.right))
        return area


def source_range(book: Snapshot, option: str, area: Area) -> SourceRange:
    if area.size == 1:
        return SourceRange(option, area)
    block = _block_of(book, area)
    trailing = block.bottom - area.bottom
    down = trailing <= 0 or (trailing <= _MOST_TRAILING_ROWS and _last_data_row(book, block) <= area.bottom)
    across = area.left <= block.left and block.right <= area.right
    return SourceRange(option, area, down and area.height > 1, across and area.width > 1)


def _block_of(book: Snapshot, area: Area) -> Area:
    corner = next(iter(book.sheet(area.sheet).filled(area.part(height=min(area.height, 2)))), None)
    block = region_around(book, Area.at(area.sheet, *corner) if corner else area.cell())
    # A table of Excel's own does not take in rows that another program has put under it.
    below = block.part(block.height, 0, 1)
    while below.top <= MAX_ROWS and any(book.sheet(area.sheet).filled(below)) and not _is_table(book, below):
        block, below = replace(block, bottom=below.top), below.part(1, 0, 1)
    return block


def _is_table(book: Snapshot, area: Area) -> bool:
    return any(table.area.overlap(area) for table in book.tables)


def _last_data_row(book: Snapshot, block: Area) -> int:
    """Totals and notes under a table are not its data."""
    try:
        area, table = table_in(book, block)
    except InputError:
        return block.bottom
    return area.top + int(table.rows[-1])
