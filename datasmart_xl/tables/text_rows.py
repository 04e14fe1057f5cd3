"""Rows that hold no data: notes below a table, and empty rows, headings and repeated headers within it."""

import re
from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

from datasmart_xl.cells.kinds import is_blank, is_blank_row, kind_of, spread_sample
from datasmart_xl.tables.vocabulary import PIVOT_BLANK, says_total, starts_with

Body = Sequence[Sequence[Any]]

EMPTY = "it is empty"
SECOND_LINE = "it is a second line of the header"

_MOST_NOTES = 12
_NOTE_MARK = re.compile(r"\s*[*†©]+\s*\w+\s|[^:]{2,30}:(\s|$)")


def notes(bodies: Sequence[Body]) -> dict[int, str]:
    """The lines of text at the end that are no observations. `bodies` line up row for row."""
    height = start = len(bodies[0])
    while start > max(1, height - _MOST_NOTES) and _is_lone_text(_cells(bodies, start - 1)):
        start -= 1
    for at in range(start, height):
        if _is_note(bodies, start, at):
            filled = (row for row in range(at, height) if not is_blank_row(_cells(bodies, row)))
            return dict.fromkeys(filled, "it is a note below the table")
    return {}


def empty_rows(bodies: Sequence[Body]) -> dict[int, str]:
    """The empty rows, among them that of a PivotTable which holds only the label (blank)."""
    first, *_ = bodies
    # Most rows are cleared by their first cell, without a call.
    suspects = [
        at for at, row in enumerate(first) if not (cell := row[0]) or (type(cell) is str and cell.isspace())
    ]
    empty = [at for at in suspects if all(is_blank_row(body[at]) for body in bodies)]
    for at in range(max(1, len(first) - 2), len(first)) if len(first[0]) > 1 else ():
        if [cell for cell in _cells(bodies, at) if not is_blank(cell)] == [PIVOT_BLANK]:
            empty.append(at)
    return dict.fromkeys(empty, EMPTY)


def headings(bodies: Sequence[Body], empty: Collection[int]) -> dict[int, str]:
    """Lone texts, such as South, that stand between an empty row and a group of rows with numbers."""
    found: list[int] = []
    for at in (row + 1 for row in (*empty, -1) if row + 2 < len(bodies[0])):
        # The first group's heading has no empty row above it, and counts only if others were found.
        is_lone = at not in empty and (at or found) and _is_lone_text(_cells(bodies, at))
        if is_lone and not _has_numbers(_cells(bodies, at)) and _is_record(_cells(bodies, at + 1)):
            found.append(at)
    return dict.fromkeys(found, "it is a heading between groups of rows")


def _is_record(cells: Sequence[Any]) -> bool:
    return _has_numbers(cells) and sum(not is_blank(cell) for cell in cells) > 1


def units_row(bodies: Sequence[Body]) -> dict[int, str]:
    """A second line of the header, which has words such as kg and EUR over all the columns of numbers."""
    if len(bodies[0]) < 3:
        return {}
    first, *below = (_cells(bodies, at) for at in range(3))
    numeric = [at for at in range(len(first)) if all(kind_of(row[at]) == "number" for row in below)]
    # One word among numbers is a slip, and is named as such.
    is_units = (
        len(numeric) > 1 and not _has_numbers(first) and any(kind_of(first[at]) == "text" for at in numeric)
    )
    return {0: SECOND_LINE} if is_units else {}


def repeated_headers(headers: Sequence[Sequence[Any]], bodies: Sequence[Body]) -> dict[int, str]:
    """A report repeats its header on each page, and so does a table that was pasted together."""
    widest = max(range(len(bodies)), key=lambda at: len(headers[at]))
    header, body = headers[widest], bodies[widest]
    # In one column of text, the header's word may well be a label too.
    is_telling = sum(not is_blank(cell) for cell in header) > 1 or _has_numbers(body[0])
    if not is_telling or header not in body:
        return {}
    return {at: "it repeats the header" for at, row in enumerate(body) if row == header}


def _cells(bodies: Sequence[Body], at: int) -> list[Any]:
    return list(chain.from_iterable(body[at] for body in bodies))


def _has_numbers(cells: Sequence[Any]) -> bool:
    return any(kind_of(cell) in ("number", "date") for cell in cells)


def _is_lone_text(cells: Sequence[Any]) -> bool:
    """Whether the row is empty or has one text, which may come twice where arguments overlap."""
    filled = [cell for cell in cells if not is_blank(cell)]
    return all(type(cell) is str and cell == filled[0] for cell in filled)


def _is_note(bodies: Sequence[Body], data_end: int, at: int) -> bool:
    cells = _cells(bodies, at)
    index = next((index for index, cell in enumerate(cells) if kind_of(cell) == "text"), None)
    if index is None:
        return False
    text = cells[index]
    above = [_cells(bodies, row) for row in spread_sample(range(data_end))]
    if says_total(text) and len(cells) > 1 and all(row[index] != text for row in above):
        return True
    # In a table of texts, any text may be data.
    if not _has_numbers(_cells(bodies, data_end - 1)):
        return False
    labels = [row[index] for row in above if kind_of(row[index]) == "text"]
    is_marked = _NOTE_MARK.match(text) and not any(map(_NOTE_MARK.match, labels))
    is_long = len(text.split()) > 3 and len(text) > 2 * max(map(len, labels), default=0)
    is_set_off = not labels and is_blank_row(_cells(bodies, at - 1))
    return bool(is_marked or is_long or is_set_off or (starts_with(text, "note") and len(text.split()) > 2))
