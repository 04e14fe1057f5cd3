"""A header of two lines: the labels of groups of columns, often merged, above the columns' own names."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from datasmart_xl.cells.kinds import cell_text, common_kind, is_blank, kind_of, label_key
from datasmart_xl.cells.values import CellError, Grid

_ROWS_SAMPLED = 2_000
_ROWS_A_LABEL = 4


@dataclass(frozen=True)
class TwoLines:
    """`row` is the upper line. `names` has those of each grid's columns."""

    row: int
    names: list[list[str]]


def two_lines(
    grids: Sequence[Grid], row: int, height: int, known_headers: Collection[str] | None
) -> TwoLines | None:
    """The header that takes in the line above or below `row`, if that one line does not do."""
    widest = max(grids, key=lambda grid: grid.width)
    for top in (row - 1, row):
        if top < 0 or top + 2 >= height or widest.width < 2:
            continue
        upper, lower = widest.rows[top : top + 2]
        if not all(map(_could_be_name, (*lower, *upper))) or _filled(lower) < 2:
            continue
        body = widest.rows[top + 2 : min(height, top + 2 + _ROWS_SAMPLED)]
        names = _joined(upper, lower)
        if top < row:
            # The lower line is the header, so a name that it has only once is good as it stands.
            uses = Counter(own := list(map(_text, lower)))
            names = [
                name if name and uses[name] == 1 else both for name, both in zip(own, names, strict=True)
            ]
        if known_headers is not None and _has_known_names(names, widest.rows[row], known_headers):
            fits = True
        elif top < row:
            fits = _filled(upper) > 1 and _repeats(lower) > _repeats(names)
        else:
            fits = _is_second_line(upper, lower, names, body)
        if fits:
            return TwoLines(top, [_names_in(grid, widest, names, top, height) for grid in grids])
    return None


def _could_be_name(cell: Any) -> bool:
    if isinstance(cell, str):
        return not isinstance(cell, CellError)
    return is_blank(cell) or (type(cell) in (int, float) and cell in range(1900, 2101))


def _text(cell: Any) -> str:
    return "" if is_blank(cell) else cell_text(cell).strip()


def _filled(cells: Sequence[Any]) -> int:
    return len(cells) - sum(map(is_blank, cells))


def _repeats(cells: Sequence[Any]) -> int:
    return _filled(cells) - len({label_key(cell) for cell in cells if not is_blank(cell)})


def _joined(upper: Sequence[Any], lower: Sequence[Any]) -> list[str]:
    """A merged cell has its text in its first column, so a label goes on to the right until the next."""
    labels, label = [], ""
    for above, below in zip(map(_text, upper), map(_text, lower), strict=True):
        label = above or (label if below else "")
        labels.append(label)
    uses, names = Counter(map(_text, lower)), list[str]()
    for label, members in groupby(range(len(labels)), labels.__getitem__):
        own = [_text(lower[at]) for at in members]
        if label and len(own) == 1 and labels.count(label) == 1:
            names.append(label)
            continue
        # Where the groups repeat their names, a name of its own stands past the last group's end.
        names += [name if uses[name] == 1 < uses[own[0]] else f"{label} {name}".strip() for name in own]
    return names


def _has_known_names(names: Sequence[str], one_line: Sequence[Any], known_headers: Collection[str]) -> bool:
    known = {label_key(header) for header in known_headers if header}
    joined, alone = (len(known & {label_key(_text(cell)) for cell in line}) for line in (names, one_line))
    return joined > alone


def _is_second_line(
    upper: Sequence[Any], lower: Sequence[Any], names: Sequence[str], body: Sequence[Sequence[Any]]
) -> bool:
    """Whether the line under the header is no observation. A line of units is left to `text_rows`."""
    if any(kind_of(cell) in ("number", "date") for cell in lower):
        return False
    has_groups = _repeats(upper) > _repeats(names) or any(
        is_blank(upper[at]) and not is_blank(upper[at - 1]) and not is_blank(lower[at])
        for at in range(1, len(upper))
    )
    over_numbers = over_labels = 0
    for cell, column in zip(lower, zip(*body, strict=True), strict=True):
        if kind_of(cell) == "empty":
            continue
        if common_kind(column) in ("number", "date"):
            over_numbers += 1
            continue
        levels = {label_key(value) for value in set(column) if not is_blank(value)}
        # A survey's tick box repeats its option wherever it was ticked.
        if label_key(cell) in levels and len(levels) > 1:
            return False
        over_labels += label_key(cell) not in levels and 0 < _ROWS_A_LABEL * len(levels) <= _filled(column)
    # Without groups, only a word such as Response that stands under several questions gives the line away.
    return over_numbers + over_labels > 1 if has_groups else over_labels > 2 and _repeats(lower) > 1


def _names_in(grid: Grid, widest: Grid, names: list[str], top: int, height: int) -> list[str]:
    """A column that is also given alone, as the one to predict is, has the name that it has in its table."""
    if grid is widest:
        return names
    own, rows = _joined(*grid.rows[top : top + 2]), slice(top, min(height, top + _ROWS_SAMPLED))
    named = dict(zip(zip(*widest.rows[rows], strict=True), names, strict=True))
    return [
        named.get(column, name) for column, name in zip(zip(*grid.rows[rows], strict=True), own, strict=True)
    ]
