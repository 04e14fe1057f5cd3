"""The values of .xls, .xlsb and .ods workbooks, which calamine reads."""

import io
import math
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

import python_calamine as calamine

from datasmart_xl.cells.dates import to_serial
from datasmart_xl.cells.values import Cell, CellError
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.importing.packing import (
    DATE_FORMAT,
    MOMENT_FORMAT,
    TIME_FORMAT,
    ImportedColumn,
    ImportedSheet,
    check_fits,
)
from datasmart_xl.workbook.package import damaged, password_protected

_ERRORS = {error.value: error for error in CellError}
_DAY = timedelta(days=1)


def read_spreadsheet(content: bytes, file_name: str) -> list[ImportedSheet]:
    try:
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            sheets = [
                ImportedSheet(
                    about.name,
                    _columns(book.get_sheet_by_name(about.name, load_merged_cells=False), file_name),
                    about.visible != calamine.SheetVisibleEnum.Visible,
                )
                for about in book.sheets_metadata
                if about.typ == calamine.SheetTypeEnum.WorkSheet
            ]
    except calamine.PasswordError as error:
        raise password_protected(file_name) from error
    except calamine.CalamineError as error:
        raise damaged(file_name, f"it cannot be read as the format that its name gives ({error})") from error
    if not sheets:
        raise InputError(f"{file_name} has no worksheet.")
    return sheets


def _columns(sheet: calamine.CalamineSheet, file_name: str) -> list[ImportedColumn]:
    check_fits(file_name, sheet.total_height + 1, sheet.total_width + 1)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    return list(map(_column, zip(*rows, strict=True)))


def _column(cells: Sequence[Any]) -> ImportedColumn:
    formats = {row: code for row, cell in enumerate(cells) if (code := _number_format(cell))}
    return ImportedColumn(list(map(_value, cells)), formats=formats)


def _number_format(cell: Any) -> str:
    if isinstance(cell, date):
        return MOMENT_FORMAT if isinstance(cell, datetime) and cell.time() != time() else DATE_FORMAT
    return TIME_FORMAT if isinstance(cell, time | timedelta) else ""


def _value(cell: Any) -> Cell:
    if cell is None or isinstance(cell, bool | str):
        return cell
    if isinstance(cell, int | float):
        return float(cell) if math.isfinite(cell) else CellError.NUM
    if isinstance(cell, date):
        return to_serial(cell, date1904=False)
    if isinstance(cell, time):
        return (datetime.combine(date.min, cell) - datetime.min) / _DAY
    return cell / _DAY if isinstance(cell, timedelta) else _ERRORS.get(cell.value, CellError.VALUE)
