"""Rows of a table that are not observations: totals and notes below it, subtotals and headers within it."""

import math
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

from datasmart_xl.cells.kinds import is_blank, is_blank_row, kind_of
from datasmart_xl.tables.vocabulary import says_total

Body = Sequence[Sequence[Any]]

_FOOTER_ROWS = 12
_LABEL_COLUMNS = 4
_NOTE = re.compile(
    r"\s*((data )?sources?|(foot)?notes?|n\.?b\.?|last updated|applied filters)\s*:"
    r"|\s*((generated|exported|printed|prepared) (on|at|by|from)\b|[*†©]+\s*\w+\s)",
    re.IGNORECASE,
)
_SUBTOTAL = re.compile(r"\S\s+total\s*:?\s*$|\bsub-?total\b|^\s*total\s+\S", re.IGNORECASE)
_STATISTICS: dict[re.Pattern[str], Callable[[list[float]], float]] = {
    re.compile(r"(?i)\b((sub-?)?totals?|sum|all|overall)\b"): math.fsum,
    re.compile(r"(?i)\b(average|avg|mean|overall)\b"): statistics.fmean,
    re.compile(r"(?i)\bmedian\b"): statistics.median,
}
# Alone, Max could be a person. These count only below a row that is certainly a summary.
_OTHER_STATISTIC = re.compile(
    r"\s*(min(imum)?|max(imum)?|count|n|sd|st(an)?d\w*\.? ?dev\w*)\W*", re.IGNORECASE
)


def footer_start(bodies: Sequence[Body]) -> int:
    """How many rows come before any totals, averages and notes at the end. `bodies` line up row for row."""
    height = len(bodies[0])
    start = height
    while start > max(1, height - _FOOTER_ROWS) and _could_be_footer(bodies, start - 1):
        start -= 1
    for at in range(start, height):
        if _is_total(bodies, at) or _is_statistic(bodies, at) or _is_note(bodies, start - 1, at):
            while at > start and is_blank_row(list(_cells(bodies, at - 1))):
                at -= 1
            return at
    return height


def subtotals(bodies: Sequence[Body], end: int) -> list[int]:
    """The rows before `end`, labelled like "East Total", that add up the group or groups above them."""
    # Every group has its subtotal, so a table that does not end in one need not be searched.
    if not any(map(_SUBTOTAL.search, _labels(bodies, end - 1))):
        return []
    labelled = _labelled_subtotals(bodies, end)
    found: list[int] = []
    sums: dict[int, float] = {}
    boundaries = [sums.copy()]
    after_doubt: list[dict[int, float]] = []
    for at in range(max(labelled, default=-1) + 1):
        numbers = _numbers(bodies, at)
        # Only a subtotal right below another can span several groups.
        starts = reversed(boundaries) if found[-1:] == [at - 1] else boundaries[-1:] + after_doubt
        groups = ({place: sums[place] - start.get(place, 0) for place in sums} for start in starts)
        if at in labelled and any(_agrees(numbers, group) for group in groups):
            found.append(at)
            boundaries.append(sums.copy())
            continue
        for place, number in numbers.items():
            sums[place] = sums.get(place, 0) + number
        if at in labelled:
            # It may be a subtotal that is out of date, which should not hide those after it.
            after_doubt = [sums.copy()]
    return found


def repeated_headers(headers: Sequence[Sequence[Any]], bodies: Sequence[Body]) -> list[int]:
    """As a report has at the top of each page, or a table that was pasted together."""
    widest = max(range(len(bodies)), key=lambda at: len(headers[at]))
    header, body = headers[widest], bodies[widest]
    if sum(not is_blank(cell) for cell in header) < 2 or header not in body:
        return []
    return [at for at, row in enumerate(body) if row == header]


def _labelled_subtotals(bodies: Sequence[Body], end: int) -> set[int]:
    rows: set[int] = set()
    for body in bodies:
        for index in range(min(_LABEL_COLUMNS, len(body[0]))):
            cells = list(map(itemgetter(index), body[:end]))
            labels = {cell for cell in set(cells) if type(cell) is str and _SUBTOTAL.search(cell)}
            rows.update(at for at, cell in enumerate(cells if labels else ()) if cell in labels)
    return rows


def _cells(bodies: Sequence[Body], at: int) -> Iterator[Any]:
    return chain.from_iterable(body[at] for body in bodies)


def _labels(bodies: Sequence[Body], at: int) -> list[str]:
    return [cell for cell in _cells(bodies, at) if type(cell) is str and kind_of(cell) == "text"]


def _numbers(bodies: Sequence[Body], at: int) -> dict[int, float]:
    return {place: cell for place, cell in enumerate(_cells(bodies, at)) if _is_number(cell)}


def _is_number(cell: Any) -> bool:
    return type(cell) in (float, int) and abs(cell) < 1e100


def _is_lone_text(bodies: Sequence[Body], at: int) -> bool:
    """Or empty. Arguments may overlap, so the one text may come twice."""
    filled = [cell for cell in _cells(bodies, at) if not is_blank(cell)]
    return all(type(cell) is str and cell == filled[0] for cell in filled)


def _could_be_footer(bodies: Sequence[Body], at: int) -> bool:
    if _is_lone_text(bodies, at) or _total_label(bodies, at):
        return True
    label = next(iter(_labels(bodies, at)), "")
    return bool(_OTHER_STATISTIC.fullmatch(label)) or any(word.search(label) for word in _STATISTICS)


def _total_label(bodies: Sequence[Body], at: int) -> tuple[Body, int] | None:
    for body in bodies:
        index = next((i for i, cell in enumerate(body[at]) if isinstance(cell, str) and cell.strip()), None)
        if index is not None and says_total(body[at][index]):
            return body, index
    return None


def _is_total(bodies: Sequence[Body], at: int) -> bool:
    if not (place := _total_label(bodies, at)):
        return False
    body, index = place
    # Where Total is one of a column's labels, this row is just another that has it.
    if body[at][index] in map(itemgetter(index), body[:at]):
        return False
    # Among bare labels, such as a list of words, only the very last can be a total.
    return bool(_numbers(bodies, at) or _numbers(bodies, at - 1)) or at == len(body) - 1


def _is_statistic(bodies: Sequence[Body], at: int) -> bool:
    """Whether the row's label names a statistic, and its numbers are that statistic of those above."""
    if at < 3 or not (numbers := _numbers(bodies, at)):
        return False
    label = next(iter(_labels(bodies, at)), "")
    if not (named := [statistic for word, statistic in _STATISTICS.items() if word.search(label)]):
        return False
    columns = [list(filter(_is_number, cells)) for body in bodies for cells in zip(*body[:at], strict=True)]
    return any(
        _agrees(numbers, {place: statistic(columns[place]) for place in numbers if columns[place]})
        for statistic in named
    )


def _agrees(numbers: dict[int, float], expected: dict[int, float]) -> bool:
    """Half are enough, since a row of totals has averages under rates and prices."""
    stated = {place: number for place, number in numbers.items() if number}
    right = sum(_rounds_to(expected.get(place, math.inf), number) for place, number in stated.items())
    return 0 < len(stated) <= 2 * right


def _rounds_to(exact: float, shown: float) -> bool:
    rounded = (round(exact, decimals) for decimals in range(5))
    return math.isclose(exact, shown, rel_tol=1e-9) or (
        math.isclose(exact, shown, rel_tol=0.01) and shown in rounded
    )


def _is_note(bodies: Sequence[Body], last_data: int, at: int) -> bool:
    """Only under numbers: in a table of texts, any text may be data."""
    labels = _labels(bodies, at)
    if not labels or not _is_lone_text(bodies, at) or not _NOTE.match(labels[0]):
        return False
    return any(kind_of(cell) in ("number", "date") for cell in _cells(bodies, last_data))
