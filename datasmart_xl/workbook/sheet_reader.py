"""Reads the two parts that can be very large, a sheet and the shared strings, as streams."""

import re
from collections.abc import Sequence
from datetime import datetime
from math import isfinite
from sys import intern
from typing import Literal
from xml.parsers import expat

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area, column_number
from datasmart_xl.cells.dates import epoch, to_serial
from datasmart_xl.cells.values import Cell, CellError
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.formula_text import (
    MAX_FORMULA_DEPTH,
    MAX_FORMULA_LENGTH,
    is_too_deep,
    without_pooling,
)
from datasmart_xl.workbook.package import (
    Damaged,
    Package,
    is_true,
    required,
    saved_area,
    unescape,
    whole_number,
)
from datasmart_xl.workbook.sheet import Formula, Position, Sheet

MAX_CELLS = 12_000_000

_ERRORS = {error.value: error for error in CellError}
_NAMESPACES = (
    "http://schemas.openxmlformats.org/spreadsheetml/2006/main",
    "http://purl.oclc.org/ooxml/spreadsheetml/main",
    "",
)
_DIGITS = "0123456789"

# Nearly every cell is empty, text with nothing to escape or a finite number, and is spelled in just this way.
_PLAIN_CELL = (
    r'<c r="[A-Z]++\d++"(?: s="\d++")?+'
    r'(?:(?: t="[ns]")?+(?:/>|><v>[-.0-9]{1,40}+(?:[Ee][-+]?+0?\d\d?)?+</v></c>)'
    r'| t="inlineStr"><is><t>[^<>&\r]++</t></is></c>)'
)
_PLAIN_CELLS = re.compile(f"{_PLAIN_CELL}(?:{_PLAIN_CELL})*+".encode())
_CELL_PARTS = re.compile(
    r'<c r="([A-Z]++)[^"]++"(?: s="([^"]++)")?+(?: t="(?:n|([^"]++))")?+(?:><(?:v|is><t)>([^<]++))?+'
)
_PLAIN_STRINGS = re.compile(rb"<si><t>[^<>&]*+</t></si>(?:<si><t>[^<>&]*+</t></si>)*+")


class _LocalNames(dict[str, str]):
    """The name of each spreadsheet element, and "" for any other.

    A control's anchor has `xdr:row` and `xdr:col`, and a sparkline has `xm:f`, which are not the sheet's own.
    """

    def __missing__(self, name: str) -> str:
        namespace, _, local = name.rpartition(" ")
        self[name] = local if namespace in _NAMESPACES else ""
        return self[name]


class _ColumnNumbers(dict[str, int]):
    def __missing__(self, letters: str) -> int:
        number = column_number(letters) if len(letters) <= 3 and letters.isalpha() else 0
        if not 1 <= number <= MAX_COLUMNS:
            raise Damaged(f"it has a cell in column {letters:.10}")
        self[letters] = number
        return number


def read_strings(package: Package, part: str) -> list[str]:
    strings: list[str] = []
    runs: list[str] = []
    text: list[str] = []
    names = _LocalNames()

    def end(name: str) -> None:
        name = names[name]
        if name == "t":
            runs.append("".join(text))
        elif name == "rPh" and runs:
            runs.pop()  # a pronunciation guide, which the cell does not show
        elif name == "si":
            strings.append(unescape("".join(runs)))
            runs.clear()

    def read_plain(run: str) -> None:
        texts = run.removeprefix("<si><t>").removesuffix("</t></si>").split("</t></si><si><t>")
        strings.extend(map(unescape, texts))

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = lambda *_: text.clear()
    parser.EndElementHandler = end
    parser.CharacterDataHandler = text.append
    package.stream(part, parser, _PLAIN_STRINGS, read_plain)
    return strings


def read_sheet(package: Package, part: str, sheet: Sheet, strings: Sequence[str], date1904: bool) -> None:
    """Fills `sheet`. The handlers run for every cell, so they keep their state in local variables."""
    names, columns = _LocalNames(), _ColumnNumbers()
    layout, formulas = _Layout(sheet), _Formulas(sheet)
    text: list[str] = []
    runs: list[str] = []
    cell: dict[str, str] = {}
    formula: dict[str, str] = {}
    values: dict[int, Cell] = {}
    styles: dict[int, int] = {}
    row = column = count = 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, count, cell, formula, values, styles
        name = names[name]
        text.clear()
        if not layout.in_cells:
            layout.element(name, attributes)
        elif name == "c":
            cell = attributes
            column = columns[cell["r"].rstrip(_DIGITS)] if "r" in cell else column + 1
            if "s" in cell:
                styles[column] = whole_number(cell["s"])
        elif name == "f":
            formula = attributes
        elif name == "row":
            count += max(len(values), len(styles))
            if max(count, len(sheet.formulas)) > MAX_CELLS:
                raise InputError(f"Sheet {sheet.name} is too large to read: it has over {MAX_CELLS:,} cells.")
            row, column = whole_number(attributes.get("r", row + 1)), 0
            values, styles = sheet.values.setdefault(row, {}), dict(sheet.styles.get(row, ()))
            layout.row(row, attributes)

    def end(name: str) -> None:
        nonlocal cell
        name = names[name] if layout.in_cells else ""
        if name == "v":
            kind, saved = cell.get("t", "n"), "".join(text)
            if saved or kind == "str":
                try:
                    values[column] = strings[int(saved)] if kind == "s" else _typed(kind, saved, date1904)
                except (ValueError, IndexError):
                    raise _bad_value(sheet, row, column) from None
        elif name == "c":
            cell = {}
            if column > MAX_COLUMNS:
                raise Damaged("a row is wider than a sheet")
        elif name == "f":
            formulas.add(row, column, "".join(text), formula, "cm" in cell)
        elif name == "t":
            runs.append("".join(text))
        elif name == "rPh" and runs:
            runs.pop()
        elif name == "is":
            values[column] = unescape("".join(runs))
            runs.clear()
        elif name == "row":
            if styles:
                above = sheet.styles.get(row - 1)
                sheet.styles[row] = above if above is not None and above == styles else styles
        elif name == "sheetData":
            layout.in_cells = False

    def read_plain(run: str) -> None:
        nonlocal column
        for letters, style, kind, saved in _CELL_PARTS.findall(run) if layout.in_cells else ():
            column = columns[letters]
            if style:
                styles[column] = int(style)
            if kind == "inlineStr":
                values[column] = intern(unescape(saved))
            elif saved:
                try:
                    values[column] = strings[int(saved)] if kind else float(saved)
                except (ValueError, IndexError):
                    raise _bad_value(sheet, row, column) from None

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = text.append
    package.stream(part, parser, _PLAIN_CELLS, read_plain)
    formulas.finish()


def _bad_value(sheet: Sheet, row: int, column: int) -> Damaged:
    return Damaged(f"the value of {Area.at(sheet.name, row, column)} is not of the kind that the cell states")


def _typed(kind: str, saved: str, date1904: bool) -> Cell:
    if kind == "n":
        return number if isfinite(number := float(saved)) else CellError.NUM
    if kind == "b":
        return is_true(saved.strip())
    if kind == "e":
        return _ERRORS.get(saved.strip(), CellError.VALUE)
    if kind == "d":
        moment = saved if "-" in saved else f"{epoch(date1904).date()}T{saved.lstrip('T')}"
        return to_serial(datetime.fromisoformat(moment), date1904)
    return unescape(saved)


def _table_text(attributes: dict[str, str]) -> str:
    """A what-if table as Excel shows it: `=TABLE(row input, column input)`, where one may be left out."""

    def input_cell(number: int) -> str:
        is_deleted = is_true(attributes.get(f"del{number}"))
        return "#REF!" if is_deleted else saved_area(attributes.get(f"r{number}")).local()

    if is_true(attributes.get("dt2D")):
        return f"=TABLE({input_cell(1)},{input_cell(2)})"
    return f"=TABLE({input_cell(1)},)" if is_true(attributes.get("dtr")) else f"=TABLE(,{input_cell(1)})"


class _Formulas:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._masters: dict[str, Formula] = {}
        self._early_followers: list[tuple[Position, str]] = []
        self._array_cells = 0

    def add(self, row: int, column: int, text: str, attributes: dict[str, str], dynamic: bool) -> None:
        sheet, kind = self._sheet, attributes.get("t")
        if kind == "shared" and not text:
            if master := self._masters.get(required(attributes.get("si"))):
                sheet.formulas[row, column] = master
            else:
                self._early_followers.append(((row, column), required(attributes.get("si"))))
            return
        if is_too_deep(text):
            raise InputError(
                f"The formula in {Area.at(sheet.name, row, column)} is over {MAX_FORMULA_LENGTH:,} "
                f"characters long or nested over {MAX_FORMULA_DEPTH} deep. Split it over several cells."
            )
        text = "=" + unescape(text).removeprefix("=")
        if kind == "dataTable":
            self._add_array(_table_text(attributes), row, column, "table", attributes)
        elif text == "=":
            return
        elif kind == "array":
            self._add_array(text, row, column, "spill" if dynamic else "array", attributes)
        else:
            sheet.formulas[row, column] = Formula(text, row, column)
            if kind == "shared":
                self._masters[required(attributes.get("si"))] = sheet.formulas[row, column]

    def _add_array(
        self,
        text: str,
        row: int,
        column: int,
        kind: Literal["array", "spill", "table"],
        attributes: dict[str, str],
    ) -> None:
        saved = saved_area(attributes.get("ref", "A1"))
        area = Area.at(self._sheet.name, row, column, saved.height, saved.width)
        self._array_cells += area.size
        if self._array_cells > MAX_CELLS or area.bottom > MAX_ROWS or area.right > MAX_COLUMNS:
            raise InputError(
                f"The array formula in {area.cell()} is too large: the limit is {MAX_CELLS:,} cells."
            )
        self._sheet.set_formula(row, column, Formula(without_pooling(text), row, column, kind, area))

    def finish(self) -> None:
        sheet = self._sheet
        for position, index in self._early_followers:
            if index in self._masters:
                sheet.formulas[position] = self._masters[index]
        sheet.unsaved = {position for position in sheet.formulas if sheet.value(*position) is None}


class _Layout:
    """All that a sheet says besides its cells."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._views = self._columns_described = 0
        self._active_pane = "topLeft"
        self.in_cells = False

    def row(self, row: int, attributes: dict[str, str]) -> None:
        if not 1 <= row <= MAX_ROWS:
            raise Damaged(f"it has a row numbered {row}")
        if is_true(attributes.get("customFormat")):
            self._sheet.row_styles[row] = whole_number(attributes.get("s", 0))
        if is_true(attributes.get("hidden")):
            self._sheet.hidden_rows.add(row)

    def element(self, name: str, attributes: dict[str, str]) -> None:
        sheet = self._sheet
        if name == "sheetData":
            self.in_cells = True
        elif name == "mergeCell":
            sheet.merged.append(saved_area(attributes.get("ref"), sheet.name))
        elif name == "sheetProtection":
            sheet.protected = is_true(attributes.get("sheet"))
        elif name == "col":
            self._columns(attributes)
        elif name in ("sheetView", "customSheetView"):
            self._views += 1
        elif name == "pane":
            self._active_pane = attributes.get("activePane", "topLeft")
        elif (
            name == "selection"
            and self._views == 1
            and attributes.get("pane", "topLeft") == self._active_pane
        ):
            first, *_ = attributes.get("sqref", "").split() or ["A1"]
            sheet.selection = saved_area(first, sheet.name)

    def _columns(self, attributes: dict[str, str]) -> None:
        columns = range(whole_number(attributes.get("min")), whole_number(attributes.get("max")) + 1)
        self._columns_described += max(columns.stop - columns.start, 0)
        if self._columns_described > 2 * MAX_COLUMNS:
            raise Damaged("a sheet describes more columns than it has")
        if style := whole_number(attributes.get("style", 0)):
            self._sheet.column_styles.update(dict.fromkeys(columns, style))
