"""A read-only view of a saved workbook. Each sheet is parsed when it is first asked for."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.gc_pause import collection_paused
from datasmart_xl.cells.values import Cell, Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.formula_text import is_too_deep, tokens
from datasmart_xl.workbook.opening import open_package
from datasmart_xl.workbook.package import Package, is_true, relationship_id, required, unescape, whole_number
from datasmart_xl.workbook.sheet import Sheet
from datasmart_xl.workbook.sheet_reader import MAX_CELLS, read_sheet, read_strings
from datasmart_xl.workbook.styles import CellStyle, read_styles
from datasmart_xl.workbook.tables import Table, read_table_part

_GRIDS_KEPT = 4
_DATE_SAMPLE = 25
_LONGEST_SIGN = 1000
_ANY_FORMULA = re.compile(rb"f>")
_FORMULA_WITHOUT_VALUE = re.compile(rb"f>\s*+(?:</(?:\w+:)?c>|<(?:\w+:)?v\s*(?:/>|></))")


@dataclass(frozen=True)
class DefinedName:
    """A defined name, whose `formula` starts with `=`.

    `sheet` is the scope, or `None` for the whole workbook.
    """

    name: str
    formula: str
    sheet: str | None = None
    hidden: bool = False

    @property
    def key(self) -> tuple[str, str]:
        return self.name.casefold(), (self.sheet or "").casefold()


class Snapshot:
    """Rows and columns count from 1. Sheets, names and tables are found whatever their case.

    Numbers and dates are floats, and an empty cell is `None`. `sheet_names` includes chart sheets, which
    read as empty.
    """

    def __init__(self, package: Package, path: Path) -> None:
        self.package, self.path = package, path
        self.workbook_part = next(iter(package.related("", "officeDocument")), "")
        if not self.workbook_part.endswith(".xml"):
            raise package.wrong_format()
        root = package.tree(self.workbook_part)
        entries = root.findall("{*}sheets/{*}sheet")
        if not entries:
            raise package.wrong_format()

        def setting(element: str, attribute: str) -> str | None:
            found = root.find(element)
            return None if found is None else found.get(attribute)

        self.date1904 = is_true(setting("{*}workbookPr", "date1904"))
        self.structure_protected = is_true(setting("{*}workbookProtection", "lockStructure"))
        # Excel's compatibility version, which workbooks older than the setting lack.
        self.counts_emoji_twice = setting("{*}extLst/{*}ext/{*}version", "setVersion") in (None, "", "1")
        self._calculates_on_load = is_true(setting("{*}calcPr", "fullCalcOnLoad"))
        self.iterates = is_true(setting("{*}calcPr", "iterate"))
        self._sheets: dict[str, Sheet] = {}
        self._grids = deque[Grid](maxlen=_GRIDS_KEPT)
        links = {link.id: link for link in package.relationships(self.workbook_part)}
        with package.reading():
            self.sheet_names = [unescape(required(entry.get("name"))) for entry in entries]
            named = list(zip(self.sheet_names, entries, strict=True))
            self._spellings = {name.casefold(): name for name in self.sheet_names}
            self._hidden = {name for name, entry in named if entry.get("state", "visible") != "visible"}
            self.sheet_parts = {
                name: link.target
                for name, entry in named
                if (link := links.get(relationship_id(entry))) and link.kind == "worksheet"
            }
            active = whole_number(setting("{*}bookViews/{*}workbookView", "activeTab") or 0)
            self.active_sheet = self.sheet_names[active if 0 <= active < len(entries) else 0]
            scopes = {None: None} | {str(index): name for index, name in enumerate(self.sheet_names)}
            names = [
                DefinedName(
                    unescape(required(each.get("name"))),
                    "=" + unescape(each.text or "").removeprefix("="),
                    scopes[each.get("localSheetId")],
                    is_true(each.get("hidden")),
                )
                for each in root.iterfind("{*}definedNames/{*}definedName")
                if each.get("localSheetId") in scopes
            ]
        self._names = {name.key: name for name in names}
        for name in names:
            if is_too_deep(name.formula):
                raise InputError(f"The formula of the name {name.name} is too long or too deeply nested.")

    @classmethod
    def open(cls, path: str | Path, name: str = "") -> Self:
        """The file is read at once, and may then be replaced. Messages call a temporary copy `name`."""
        path = Path(path)
        return cls(open_package(path, name or path.name), path)

    @property
    def selection(self) -> Area:
        """What was selected on the active sheet; the first area if there were several."""
        return self.sheet(self.active_sheet).selection or Area.at(self.active_sheet, 1, 1)

    @property
    def names(self) -> list[DefinedName]:
        return list(self._names.values())

    def name(self, name: str, sheet: str | None = None) -> DefinedName | None:
        """What a name means in a formula on `sheet`: that sheet's own, or else the workbook's."""
        folded = name.casefold()
        return self._names.get((folded, (sheet or "").casefold())) or self._names.get((folded, ""))

    @cached_property
    def tables(self) -> list[Table]:
        with self.package.reading():
            return [
                read_table_part(self.package.tree(table), name)
                for name, part in self.sheet_parts.items()
                for table in self.package.related(part, "table")
            ]

    def table(self, name: str) -> Table | None:
        return next((table for table in self.tables if table.name.casefold() == name.casefold()), None)

    def has_sheet(self, name: str) -> bool:
        return name.casefold() in self._spellings

    def sheet_name(self, name: str) -> str:
        """The name as the workbook spells it."""
        if not self.has_sheet(name):
            raise InputError(f'There is no sheet "{name}". The sheets are: {", ".join(self.sheet_names)}.')
        return self._spellings[name.casefold()]

    def sheet(self, name: str) -> Sheet:
        if name not in self._sheets:
            name = self.sheet_name(name)
            if name not in self._sheets:
                self._sheets[name] = self._load(name)
        return self._sheets[name]

    def may_have_formulas(self, name: str) -> bool:
        """Whether a sheet may have formulas, told without parsing it. It is never wrong when it says no."""
        return self._shows(name, _ANY_FORMULA) if self._is_unread(name) else bool(self.sheet(name).formulas)

    def may_lack_values(self, name: str) -> bool:
        """Whether a sheet may have formulas with no saved value, told in the same quick way."""
        sign = _ANY_FORMULA if self._calculates_on_load else _FORMULA_WITHOUT_VALUE
        return self._shows(name, sign) if self._is_unread(name) else bool(self.sheet(name).unsaved)

    def value(self, sheet: str, row: int, column: int) -> Cell:
        return self.sheet(sheet).value(row, column)

    def formula(self, sheet: str, row: int, column: int) -> str | None:
        """A cell's formula, with its `=`. An array formula or a spill is given for its top left cell only."""
        found = self.sheet(sheet).formulas.get((row, column))
        return found.at(row, column) if found else None

    def style(self, sheet: str, row: int, column: int) -> CellStyle:
        index = self.sheet(sheet).style(row, column)
        return self.styles[index] if 0 <= index < len(self.styles) else CellStyle()

    def locked(self, sheet: str, row: int, column: int) -> bool:
        """Whether protection stops this cell from being changed."""
        return self.sheet(sheet).protected and self.style(sheet, row, column).locked

    def rows(self, area: Area) -> Rows:
        """The values, in the shape of the area."""
        if area.size > MAX_CELLS:
            raise InputError(f"{area} has {area.size:,} cells, and the limit is {MAX_CELLS:,}. Select less.")
        values, columns = self.sheet(area.sheet).values, range(area.left, area.right + 1)
        empty: dict[int, Cell] = {}
        with collection_paused():
            return [
                list(map(values.get(row, empty).get, columns)) for row in range(area.top, area.bottom + 1)
            ]

    def trimmed(self, area: Area) -> Area:
        """The area without what lies below or to the right of the used range. Its top left cell stays."""
        used = self.sheet(area.sheet).used
        bottom, right = min(area.bottom, used.bottom), min(area.right, used.right)
        return Area(used.sheet, area.top, area.left, max(area.top, bottom), max(area.left, right))

    def grid(self, area: Area) -> Grid:
        """The last few are kept, since a button asks for its table many times. Do not change the rows."""
        area = self.trimmed(area)
        if (grid := next((each for each in self._grids if each.area == area), None)) is None:
            rows = self.rows(area)
            self._grids.append(grid := Grid(rows, area, self._date_columns(area, rows), self.date1904))
        return grid

    def resolve(self, text: str, sheet: str = "") -> Area:
        """The cells that an address, a defined name or a table stands for, seen from `sheet`.

        A table's bare name includes its header row here, though in a formula it does not.
        """
        sheet = sheet or self.active_sheet
        seen = set()
        while text not in seen:
            seen.add(text)
            parts = tokens(text.strip().removeprefix("="))
            if len(parts) != 1 or parts[0].kind not in ("name", "table"):
                break
            name, bracket, rest = parts[0].body.partition("[")
            if table := self.table(name):
                return table.select(bracket + rest or "[[#Headers],[#Data]]")
            defined = self.name(name, parts[0].sheet or sheet)
            if not defined:
                break
            text = defined.formula
        area = Area.parse(text, sheet)
        return replace(area, sheet=self.sheet_name(area.sheet))

    @cached_property
    def styles(self) -> list[CellStyle]:
        """The cell formats, in the order of the indexes that cells refer to them by."""
        with self.package.reading():
            parts = self.package.related(self.workbook_part, "styles")
            return read_styles(self.package.tree(parts[0])) if parts else []

    @cached_property
    def _strings(self) -> Sequence[str]:
        parts = self.package.related(self.workbook_part, "sharedStrings")
        return read_strings(self.package, parts[0]) if parts else []

    def _is_unread(self, name: str) -> bool:
        return name in self.sheet_parts and name not in self._sheets

    def _shows(self, name: str, sign: re.Pattern[bytes]) -> bool:
        before = b""
        for chunk in self.package.chunks(self.sheet_parts[name]):
            if sign.search(before + chunk):
                return True
            before = chunk[-_LONGEST_SIGN:]
        return False

    def _load(self, name: str) -> Sheet:
        sheet = Sheet(name, hidden=name in self._hidden)
        if name in self.sheet_parts:
            read_sheet(self.package, self.sheet_parts[name], sheet, self._strings, self.date1904)
        # Libraries that cannot calculate save 0 for a formula, and ask for a calculation on loading.
        if self._calculates_on_load:
            sheet.unsaved.update(position for position in sheet.formulas if sheet.value(*position) == 0)
        return sheet

    def _date_columns(self, area: Area, rows: Rows) -> frozenset[int]:
        """Columns in which most of the first numbers are formatted as dates."""
        if not any(style.is_date for style in self.styles):
            return frozenset()
        dates = set()
        for offset in range(area.width):
            numbers = (row for row, cells in enumerate(rows, area.top) if isinstance(cells[offset], float))
            sample = [
                self.style(area.sheet, row, area.left + offset) for row in islice(numbers, _DATE_SAMPLE)
            ]
            if 2 * sum(style.is_date for style in sample) > len(sample):
                dates.add(offset)
        return frozenset(dates)
