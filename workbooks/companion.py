"""What a companion workbook is made of: a Start sheet, data, and the sheets that the real tools make."""

import math
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import xlsxwriter

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Rows
from datasmart_xl.hosts.file import apply_edits, run_tool
from datasmart_xl.tools.sheets import styles
from datasmart_xl.workbook.edits import AddSheet, Edit, Format, SetValues
from datasmart_xl.workbook.snapshot import Snapshot

_START_WIDTHS = (24, 96)
_SYNTHETIC = (
    "All data here is synthetic: it was made by a seeded program and describes no real person or firm."
)
_SAVED = "Results are saved in the file. They recalculate once DataSmart is installed."


@dataclass(frozen=True)
class Press:
    """A ribbon button pressed, with these options and the rest as suggested."""

    tool: str
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Companion:
    """`guide` is the Start sheet's table: a sheet or a step, and what to see or do there.

    `data` gives plain sheets by name, header row first, with `DateSerial` for dates. `steps` then run in
    order: a `Press`, or a function from the workbook so far to edits, for formulas and Solver models.
    """

    file: str
    title: str
    story: str
    guide: Sequence[tuple[str, str]]
    data: Callable[[], Mapping[str, Rows]] = dict
    steps: Sequence[Press | Callable[[Snapshot], Sequence[Edit]]] = ()


def build(companion: Companion, folder: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / companion.file
        _write_start(companion, path)
        sheets = [edit for name, rows in companion.data().items() for edit in _data_sheet(name, rows)]
        apply_edits(path, sheets, path)
        for step in companion.steps:
            if isinstance(step, Press):
                run_tool(step.tool, path, path, **step.options)
            else:
                apply_edits(path, step(Snapshot.open(path)), path)
        apply_edits(path, [], path, show="Start")
        return Path(shutil.copy(path, folder / companion.file))


def _write_start(companion: Companion, path: Path) -> None:
    with xlsxwriter.Workbook(path) as book:
        # An Excel without the add-in must not recalculate on opening: the saved results would turn to #NAME?.
        book.calc_id, book.calc_on_load = 191029, False
        book.set_properties({"title": companion.title, "created": datetime(2027, 1, 1)})
        sheet = book.add_worksheet("Start")
        sheet.hide_gridlines(2)
        for column, width in enumerate(_START_WIDTHS):
            sheet.set_column(column, column, width)
        wrapped = {"text_wrap": True, "valign": "top"}
        ink, muted = {"bold": True, "font_color": f"#{styles.INK}"}, {"font_color": f"#{styles.MUTED}"}
        sheet.write_string(0, 0, companion.title, book.add_format(ink | {"font_size": 16}))
        sheet.merge_range(1, 0, 1, 1, "", book.add_format(wrapped))
        sheet.write_string(1, 0, companion.story, book.add_format(wrapped))
        sheet.set_row(1, _height(companion.story, sum(_START_WIDTHS)))
        for row, (name, text) in enumerate(companion.guide, 3):
            sheet.write_string(row, 0, name, book.add_format(ink | wrapped))
            sheet.write_string(row, 1, text, book.add_format(wrapped))
            sheet.set_row(row, max(map(_height, (name, text), _START_WIDTHS)))
        for row, note in enumerate((_SYNTHETIC, _SAVED), len(companion.guide) + 4):
            sheet.write_string(row, 0, note, book.add_format(muted))


def _height(text: str, width: int) -> int:
    return 15 * sum(math.ceil(len(line) / width) or 1 for line in text.split("\n")) + 6


def _data_sheet(name: str, rows: Rows) -> list[Edit]:
    area = Area.at(name, 1, 1, len(rows), len(rows[0]))
    edits: list[Edit] = [AddSheet(name, gridlines=True), SetValues(area, rows)]
    for index, (header, *values) in enumerate(zip(*rows, strict=True)):
        is_date = styles.number_format(values) == styles.DATE_FORMAT
        is_text = styles.number_format(values) == styles.TEXT_FORMAT
        # General suits whatever is pasted over the numbers.
        code = None if is_date or is_text else "General"
        formats: list[Format] = styles.column_formats(area.cell(0, index), header, len(values), values, code)
        edits += formats
    return edits
