"""Names for a model's cells, from the labels beside them."""

from collections.abc import Sequence

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.solver.labels import Labels
from datasmart_xl.tools.buttons.risk.distributions import DISTRIBUTIONS
from datasmart_xl.workbook.snapshot import Snapshot

# Uncertain inputs heads its columns so, which says nothing about what is in them.
DRAW_HEADER = "Draw"

_FURTHEST_STEP_LABEL, _FURTHEST_HEADING = 30, 100
_LONGEST_PERIOD = 12


def names_of(book: Snapshot, cells: Sequence[Area]) -> list[str]:
    """Each cell's label, without a column heading that many share, and with its address if that is needed."""
    labels = Labels(book)
    full = [_label(labels, cell) or _far_heading(book, cell) for cell in cells]
    rows, headings = ([name.rpartition(", ")[part] for name in full] for part in (0, 2))
    names = [
        row if row and rows.count(row) == 1 and headings.count(heading) > 1 else name
        for row, heading, name in zip(rows, headings, full, strict=True)
    ]
    # Copies down a column or along a row go by the periods beside them.
    for name in {name for name in names if name and names.count(name) > 1}:
        copies = sorted(cell for cell, own in zip(cells, names, strict=True) if own == name)
        is_line = any(
            len({(cell.sheet, getattr(cell, edge)) for cell in copies}) == 1 for edge in ("top", "left")
        )
        steps = dict(zip(copies, step_labels(book, copies) if is_line else [], strict=False))
        names = [
            f"{own} at {steps[cell]}" if cell in steps else own
            for cell, own in zip(cells, names, strict=True)
        ]
    one_sheet = len({cell.sheet for cell in cells}) == 1
    addresses = [cell.local() if one_sheet else str(cell) for cell in cells]
    return [
        name if name and names.count(name) == 1 else f"{name} {address}".strip()
        for name, address in zip(names, addresses, strict=True)
    ]


def _label(labels: Labels, cell: Area) -> str:
    """On the sheet of uncertain inputs, a draw has its distribution beside it and its name in column A."""
    label = labels.of(cell)
    if label in {f"{each.name}, {DRAW_HEADER}" for each in DISTRIBUTIONS.values()}:
        return cell_text(labels.book.value(cell.sheet, cell.top, 1))
    return label.removesuffix(f", {DRAW_HEADER}")


def _far_heading(book: Snapshot, cell: Area) -> str:
    """The text at the top of a long column, past any empty rows in it."""
    sheet = book.sheet(cell.sheet)
    above = (
        sheet.value(row, cell.left) for row in range(cell.top - 1, max(cell.top - _FURTHEST_HEADING, 0), -1)
    )
    return next((" ".join(value.split())[:40] for value in above if type(value) is str), "")


def step_labels(book: Snapshot, cells: list[Area]) -> list[str]:
    """The nearest words, dates or whole numbers beside a series that tell its cells apart, if any do."""
    down = cells[1].left == cells[0].left
    sheet = book.sheet(cells[0].sheet)
    found = []
    for step in range(1, min(cells[0].left if down else cells[0].top, _FURTHEST_STEP_LABEL)):
        places = [(cell.top - step * (not down), cell.left - step * down) for cell in cells]
        beside = [sheet.value(*place) for place in places]
        if None in beside or len(set(beside)) < len(cells):
            continue
        if all(type(name) is str for name in beside):
            return list(map(cell_text, beside))
        whole = (name for name in beside if isinstance(name, float) and not name % 1)
        numbers = np.array([name for name in whole if abs(name) < 1e15], int)
        if len(numbers) == len(cells) and book.style(sheet.name, *places[0]).is_date:
            return list(map(str, np.datetime64("1904-01-01" if book.date1904 else "1899-12-30") + numbers))
        # A period is counted in equal steps. So may an amount be, but the periods are further out.
        if len(numbers) == len(cells) and len(set(np.diff(numbers))) == 1:
            # "Week 2" needs its heading, where a year speaks for itself.
            heading = sheet.value(places[0][0] - down, places[0][1] - (not down))
            is_headed = type(heading) is str and len(heading) <= _LONGEST_PERIOD and numbers[0] < 1000
            found = [
                f"{cell_text(heading).strip()} {number}" if is_headed else str(number) for number in numbers
            ]
    return found


def series_name(book: Snapshot, cells: Sequence[Area]) -> str:
    """The part of their labels that the first and last cells of a series share."""
    labels = Labels(book)
    first, last = (labels.of(cell).split(", ") for cell in (cells[0], cells[-1]))
    return ", ".join(part for part in first if part in last) or "The result"
