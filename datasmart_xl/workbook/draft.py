"""A workbook in memory that can be changed, over a snapshot that stays as it is."""

from collections import defaultdict, deque
from collections.abc import Iterable

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Cell, Grid
from datasmart_xl.workbook.sheet import Formula, Position, Sheet
from datasmart_xl.workbook.snapshot import DefinedName, Snapshot


class Draft(Snapshot):
    """`touched` holds, by sheet, the cells that may differ from `base`. It leaves out the `added` sheets."""

    def __init__(self, base: Snapshot) -> None:
        vars(self).update(vars(base))
        self.base = base
        self.touched: defaultdict[str, set[Position]] = defaultdict(set)
        self.added: set[str] = set()
        self.sheet_names = base.sheet_names.copy()
        self._spellings = base._spellings.copy()
        self._names = base._names.copy()
        self._sheets = {}
        # Its cells change, so only its base keeps grids.
        self._grids = deque(maxlen=0)

    def grid(self, area: Area) -> Grid:
        name = self.sheet_name(area.sheet)
        is_changed = name in self.added or self.touched.get(name)
        return super().grid(area) if is_changed else self.base.grid(area)

    def add_sheet(self, name: str) -> None:
        self.sheet_names.append(name)
        self._spellings[name.casefold()] = name
        self._sheets[name] = Sheet(name)
        self.added.add(name)

    def delete_sheet(self, name: str) -> None:
        self.sheet_names.remove(name)
        del self._spellings[name.casefold()]
        self._sheets.pop(name, None)
        self.touched.pop(name, None)
        self.added.discard(name)
        self._names = {key: defined for key, defined in self._names.items() if defined.sheet != name}

    def set_name(self, name: DefinedName) -> None:
        self._names[name.key] = name

    def delete_name(self, name: str, sheet: str | None) -> None:
        self._names.pop(DefinedName(name, "", sheet).key, None)

    def set_value(self, sheet: Sheet, row: int, column: int, value: Cell) -> bool:
        """Tells whether the cell held something else before."""
        old = sheet.value(row, column)
        if old == value and type(old) is type(value):
            return False
        sheet.set_value(row, column, value)
        self.touch(sheet, ((row, column),))
        return True

    def set_formula(self, sheet: Sheet, row: int, column: int, formula: Formula | None) -> None:
        if formula or (row, column) in sheet.formulas:
            sheet.set_formula(row, column, formula)
            self.touch(sheet, ((row, column),))

    def touch(self, sheet: Sheet, cells: Iterable[Position]) -> None:
        if sheet.name not in self.added:
            self.touched[sheet.name].update(cells)

    def _is_unread(self, name: str) -> bool:
        return name not in self._sheets and self.base._is_unread(name)

    def _load(self, name: str) -> Sheet:
        return self.base.sheet(name).copy()
