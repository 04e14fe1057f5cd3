"""Packs columns of values as an .xlsx file in memory, so that every format is read and edited in one way."""

import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field

import xlsxwriter

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, column_letters
from datasmart_xl.cells.values import Cell, CellError
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.escaping import content
from datasmart_xl.workbook.sheet_reader import MAX_CELLS

DATE_FORMAT, MOMENT_FORMAT, TIME_FORMAT = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "[h]:mm:ss"

_NOT_IN_SHEET_NAMES = re.compile(r"[\[\]:*?/\\\x00-\x1f]")
_LONGEST_NAME, _LONGEST_TEXT = 31, 32_767
_NARROWEST, _WIDEST = 10, 40
_ROWS_MEASURED, _ROWS_AT_ONCE = 200, 20_000


@dataclass(frozen=True)
class ImportedColumn:
    """`number_format` is for all of the column's numbers, apart from those whose index is in `formats`."""

    values: Sequence[Cell]
    number_format: str = ""
    formats: dict[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ImportedSheet:
    """The columns start at A1 and are equally long."""

    name: str
    columns: Sequence[ImportedColumn]
    hidden: bool = False


def check_fits(file_name: str, height: int, width: int) -> None:
    if height > MAX_ROWS or width > MAX_COLUMNS or height * width > MAX_CELLS:
        raise InputError(
            f"{file_name} is too large to read: a sheet holds {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and "
            f"{MAX_CELLS:,} cells at most."
        )


def packed(sheets: Sequence[ImportedSheet]) -> bytes:
    """XlsxWriter makes all but the cells, which it would take ten times as long to write."""
    outline, result = io.BytesIO(), io.BytesIO()
    book = xlsxwriter.Workbook(outline, {"in_memory": True})
    book.calc_on_load = False
    codes = {
        code
        for sheet in sheets
        for column in sheet.columns
        for code in (column.number_format, *column.formats.values())
    }
    styles = {"": ""} | {
        code: f' s="{book.add_format({"num_format": code})._get_xf_index()}"' for code in sorted(codes - {""})
    }
    first_shown = next((sheet for sheet in sheets if not sheet.hidden), sheets[0])
    for sheet in sheets:
        page = book.add_worksheet(_free_name(sheet.name, list(book.sheetnames)))
        if sheet is first_shown:
            page.activate()
        elif sheet.hidden:
            page.hide()
        for index, column in enumerate(sheet.columns):
            page.set_column(index, index, _width(column))
    book.close()
    parts = {f"xl/worksheets/sheet{number}.xml": sheet for number, sheet in enumerate(sheets, 1)}
    with zipfile.ZipFile(outline) as source, zipfile.ZipFile(result, "w") as target:
        for part in source.namelist():
            head, mark, tail = source.read(part).partition(b"<sheetData/>")
            with target.open(part, "w") as stream:
                stream.write(head)
                if mark:
                    columns = parts[part].columns
                    stream.write(b"<sheetData>")
                    for start in range(0, len(columns[0].values) if columns else 0, _ROWS_AT_ONCE):
                        stream.write(_rows_xml(columns, start, styles).encode())
                    stream.write(b"</sheetData>" + tail)
    return result.getvalue()


def _free_name(wanted: str, taken: Sequence[str]) -> str:
    base = name = _NOT_IN_SHEET_NAMES.sub(" ", wanted)[:_LONGEST_NAME].strip("' ") or "Data"
    number = 1
    while name.casefold() in {"history", *map(str.casefold, taken)}:
        number += 1
        name = f"{base[: _LONGEST_NAME - 4]} {number}"
    return name


def _width(column: ImportedColumn) -> int:
    """A date in too narrow a column would show as ####."""
    first = column.values[:_ROWS_MEASURED]
    texts = [*column.formats.values(), column.number_format, *(str(cell) for cell in first if cell)]
    return min(max(_NARROWEST, *map(len, texts)) + 2, _WIDEST)


def _rows_xml(columns: Sequence[ImportedColumn], start: int, styles: dict[str, str]) -> str:
    written = []
    for number, column in enumerate(columns, 1):
        letters, usual, own = column_letters(number), column.number_format, column.formats
        written.append(
            [
                f'<c r="{letters}{row}"{styles[own.get(row - 1, usual)]}><v>{cell!r}</v></c>'
                if type(cell) is float
                else _other_cell_xml(f"{letters}{row}", cell)
                for row, cell in enumerate(column.values[start : start + _ROWS_AT_ONCE], start + 1)
            ]
        )
    rows = enumerate(zip(*written, strict=True), start + 1)
    return "".join([f'<row r="{row}">{"".join(cells)}</row>' for row, cells in rows])


def _other_cell_xml(address: str, cell: Cell) -> str:
    if cell is None:
        return ""
    if isinstance(cell, CellError):
        return f'<c r="{address}" t="e"><v>{cell}</v></c>'
    if not isinstance(cell, str):
        return f'<c r="{address}" t="b"><v>{int(cell)}</v></c>'
    if len(cell) > _LONGEST_TEXT:
        raise InputError(f"The text in {address} is over the {_LONGEST_TEXT:,} characters that a cell holds.")
    space = ' xml:space="preserve"' if cell != cell.strip() or "\n" in cell else ""
    return f'<c r="{address}" t="inlineStr"><is><t{space}>{content(cell)}</t></is></c>'
