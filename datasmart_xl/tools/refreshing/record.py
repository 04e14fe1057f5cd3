"""How a result was made, kept in hidden names of its summary sheet.

Ranges are names of their own, which the spreadsheet moves when rows are inserted or a sheet is renamed. All
else is JSON, cut into texts that are short enough for a name. A workbook may come from anyone, so a record is
only ever data: Refresh looks its tool up among ours, and checks its options like typed ones.
"""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area
from datasmart_xl.cells.kinds import is_blank
from datasmart_xl.errors import InputError
from datasmart_xl.tools.core.layout import Input, Layout, Typed
from datasmart_xl.tools.refreshing.sources import SourceRange
from datasmart_xl.workbook.edits import DeleteName, Edit, SetName
from datasmart_xl.workbook.formula_text import quoted
from datasmart_xl.workbook.snapshot import Snapshot

RECORD_FORMAT = 1
_TEXT, _SOURCE, _SHEET, _PART, _INPUT = (
    f"datasmart_{kind}_" for kind in ("result", "source", "sheet", "part", "input")
)
# A name holds 255 characters of text, in which every quote counts twice.
_PIECE = 120


@dataclass(frozen=True)
class Record:
    """`options` are as a dialog shows them. `filled` is how many cells of its parts the tool wrote."""

    sheet: str
    tool: str
    options: Mapping[str, str]
    sources: Sequence[SourceRange]
    layout: Layout
    filled: int

    @property
    def sheets(self) -> set[str]:
        return {self.sheet, *(area.sheet for area in self.layout.parts.values())}

    def reads(self, sheets: set[str]) -> bool:
        ranges = [each for each in self.sources if each.option] or self.sources
        return any(each.area and each.area.sheet in sheets for each in ranges)

    def typed(self, book: Snapshot) -> Iterator[tuple[str, Input, Typed]]:
        """The inputs that no longer hold what the tool suggested, each with its key."""
        for each in self.layout.inputs:
            if each.area.height != len(each.keys):
                continue
            for row, (key, suggested) in enumerate(
                zip(each.keys, each.suggested, strict=True), each.area.top
            ):
                cell = each.area.sheet, row, each.area.left
                value, formula = book.value(*cell), book.formula(*cell)
                # Calc saves a logical value as a formula.
                formula = None if formula in ("=TRUE()", "=FALSE()") else formula
                if formula or not is_same(value, suggested):
                    yield key, each, Typed(value, formula)


def is_same(one: Any, other: Any) -> bool:
    """Whether two cells hold the same, to the 15 digits that Calc saves."""
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=1e-13)
    return one == other or (is_blank(one) and is_blank(other))


def is_source_name(name: str) -> bool:
    return name.startswith(_SOURCE)


def record_edits(book: Snapshot, record: Record) -> list[Edit]:
    """The edits that store a record in place of any that its sheet has."""
    layout, sources = record.layout, [each for each in record.sources if each.area]
    stored = {
        "format": RECORD_FORMAT,
        "tool": record.tool,
        "options": record.options,
        "sources": [
            [each.option, each.area and each.area.local(), each.down, each.across] for each in sources
        ],
        "parts": list(layout.parts),
        "inputs": [[each.keys, each.suggested, each.option] for each in layout.inputs],
        "table": layout.table,
        "filled": record.filled,
    }
    text = json.dumps(stored, separators=(",", ":"))
    formulas = {
        _TEXT: [quoted(text[start : start + _PIECE]) for start in range(0, len(text), _PIECE)],
        _SOURCE: [each.area.reference() for each in sources if each.area],
        _SHEET: [
            Area(each.area.sheet, 1, 1, MAX_ROWS, MAX_COLUMNS).reference() for each in sources if each.area
        ],
        _PART: [area.reference() for area in layout.parts.values()],
        _INPUT: [each.area.reference() for each in layout.inputs],
    }
    names = {f"{kind}{at}": formula for kind, own in formulas.items() for at, formula in enumerate(own, 1)}
    old = (each.name for each in book.names if each.sheet == record.sheet and each.name not in names)
    edits: list[Edit] = [DeleteName(name, record.sheet) for name in old if name.startswith(tuple(formulas))]
    return edits + [
        SetName(name, f"={formula}", record.sheet, hidden=True) for name, formula in names.items()
    ]


def summary_sheets(book: Snapshot) -> list[str]:
    """The sheets that have a record, in the workbook's order."""
    return [sheet for sheet in book.sheet_names if book.name(f"{_TEXT}1", sheet)]


def summary_of(book: Snapshot, sheet: str) -> str | None:
    """The summary of the result to which this further sheet belongs, if any."""
    parts = (each for each in book.names if each.sheet not in (None, sheet) and each.name.startswith(_PART))
    areas = ((each.sheet, _named_area(book, each.name, each.sheet or "")) for each in parts)
    return next((summary for summary, area in areas if area and area.sheet == sheet), None)


def read_record(book: Snapshot, sheet: str) -> Record:
    pieces = []
    for at in count(1):
        if not (name := book.name(f"{_TEXT}{at}", sheet)):
            break
        pieces.append(name.formula[2:-1].replace('""', '"'))
    try:
        return _record(book, sheet, json.loads("".join(pieces)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as failure:
        raise InputError(
            f"The record of how {sheet} was made is damaged, or is from a later DataSmart. "
            "Press its button again for a new sheet."
        ) from failure


def _record(book: Snapshot, sheet: str, stored: Mapping[str, Any]) -> Record:
    if stored["format"] != RECORD_FORMAT:
        raise ValueError("The format is unknown.")
    sources = [
        SourceRange(str(option), _source_area(book, sheet, at, was), bool(down), bool(across))
        for at, (option, was, down, across) in enumerate(stored["sources"], 1)
    ]
    parts = {
        str(key): area
        for at, key in enumerate(stored["parts"], 1)
        if (area := _named_area(book, f"{_PART}{at}", sheet))
    }
    inputs = [
        Input(area, list(map(str, keys)), list(suggested), option and str(option))
        for at, (keys, suggested, option) in enumerate(stored["inputs"], 1)
        if (area := _named_area(book, f"{_INPUT}{at}", sheet)) and len(keys) == len(suggested)
    ]
    options = {name: str(text) for name, text in stored["options"].items()}
    layout = Layout(parts, inputs, stored["table"] if stored["table"] in parts else None)
    return Record(sheet, str(stored["tool"]), options, sources, layout, int(stored["filled"]))


def _source_area(book: Snapshot, sheet: str, number: int, was: str) -> Area | None:
    """Where the cells were deleted but their sheet was not, new data is looked for where the old `was`."""
    if area := _named_area(book, f"{_SOURCE}{number}", sheet):
        return area
    whole = _named_area(book, f"{_SHEET}{number}", sheet)
    return whole and book.resolve(was, whole.sheet)


def _named_area(book: Snapshot, name: str, sheet: str) -> Area | None:
    defined = book.name(name, sheet)
    try:
        return book.resolve(defined.formula, sheet) if defined else None
    except InputError:
        return None
