"""One sheet's cells."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self, TypeAlias

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Cell
from datasmart_xl.workbook.formula_text import shifted

Position: TypeAlias = tuple[int, int]


@dataclass(frozen=True, eq=False, slots=True)
class Formula:
    """`text`, with its `=`, is the formula as it reads at `row` and `column`.

    All cells of a filled (shared) formula hold the same object. An `array` formula, a `spill` (dynamic
    array) and a what-if `table` are held by their top left cell alone, and `area` is what they fill.
    """

    text: str
    row: int
    column: int
    kind: Literal["fill", "array", "spill", "table"] = "fill"
    area: Area | None = None

    def at(self, row: int, column: int) -> str:
        return shifted(self.text, row - self.row, column - self.column)


@dataclass
class Sheet:
    """`values` and `styles` go by row, then column. `unsaved` holds formulas that have no saved value.

    Copies share their rows until they change them, and rows of equal styles are one object. So change cells
    only through the methods here.
    """

    name: str
    hidden: bool = False
    protected: bool = False
    values: dict[int, dict[int, Cell]] = field(default_factory=dict)
    formulas: dict[Position, Formula] = field(default_factory=dict)
    arrays: dict[Position, Formula] = field(default_factory=dict)
    unsaved: set[Position] = field(default_factory=set)
    merged: list[Area] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    styles: dict[int, dict[int, int]] = field(default_factory=dict)
    row_styles: dict[int, int] = field(default_factory=dict)
    column_styles: dict[int, int] = field(default_factory=dict)
    selection: Area | None = None
    _used: Area | None = None
    _own_rows: set[int] = field(default_factory=set)

    @property
    def used(self) -> Area:
        """The smallest area that holds every value and formula; A1 on an empty sheet."""
        if self._used is None:
            rows = [row for row, cells in self.values.items() if cells]
            columns = list(set().union(*self.values.values()))
            rows += [row for row, _ in self.unsaved]
            columns += [column for _, column in self.unsaved]
            rows, columns = rows or [1], columns or [1]
            self._used = Area(self.name, min(rows), min(columns), max(rows), max(columns))
        return self._used

    def value(self, row: int, column: int) -> Cell:
        cells = self.values.get(row)
        return cells.get(column) if cells else None

    def style(self, row: int, column: int) -> int:
        """The index of the cell's format. A cell that the file leaves out takes its row's or column's."""
        own = self.styles.get(row, {}).get(column)
        if own is not None:
            return own
        if self.value(row, column) is not None:
            return 0
        return self.row_styles.get(row, self.column_styles.get(column, 0))

    def array_at(self, row: int, column: int) -> Formula | None:
        """The array formula, spill or what-if table that fills this cell."""
        if (row, column) in self.formulas:
            return self.arrays.get((row, column))
        return next(
            (each for each in self.arrays.values() if each.area and each.area.contains(row, column)), None
        )

    def filled(self, area: Area) -> Iterator[Position]:
        """The cells of an area that hold a value, in time that does not grow with its empty part."""
        rows = range(area.top, area.bottom + 1)
        columns = range(area.left, area.right + 1)
        for row in rows if len(rows) < len(self.values) else [row for row in self.values if row in rows]:
            if (cells := self.values.get(row)) and (len(columns) > 1 or area.left in cells):
                few, many = (columns, cells) if len(columns) < len(cells) else (cells, columns)
                yield from [(row, column) for column in few if column in many]

    def copy(self) -> Self:
        """A sheet that may be changed. A snapshot's own sheets never are."""
        self._own_rows.clear()
        return replace(
            self,
            _own_rows=set(),
            values=self.values.copy(),
            styles=self.styles.copy(),
            formulas=self.formulas.copy(),
            arrays=self.arrays.copy(),
            unsaved=self.unsaved.copy(),
            merged=self.merged.copy(),
            column_styles=self.column_styles.copy(),
            row_styles=self.row_styles.copy(),
        )

    def set_value(self, row: int, column: int, value: Cell) -> None:
        if value is None:
            self._row_to_change(row).pop(column, None)
            return
        if (self.row_styles or self.column_styles) and (style := self.style(row, column)):
            self.styles[row] = self.styles.get(row, {}) | {column: style}
        self._row_to_change(row)[column] = value
        if self._used and not self._used.contains(row, column):
            self._used = None

    def fill(self, area: Area, rows: Iterable[Sequence[Cell]]) -> None:
        """Puts many values in an area that is empty, far quicker than one by one."""
        if self._has_line_styles(area):
            self.restyle(area, lambda style: style)
        for row, values in enumerate(rows, area.top):
            cells = self._row_to_change(row)
            for column, value in enumerate(values, area.left):
                if value is not None:
                    cells[column] = value
        self._used = None

    def restyle(self, area: Area, change: Callable[[int], int]) -> None:
        """Gives each cell of the area the format that `change` makes of its present one."""
        columns, none = range(area.left, area.right + 1), dict[int, int]()
        inherits = self._has_line_styles(area)
        # The old row is kept beside the new, so that no other object takes its id.
        done: dict[object, tuple[dict[int, int], dict[int, int]]] = {}
        for row in range(area.top, area.bottom + 1):
            old = self.styles.get(row, none)
            key = (id(old), *(self.style(row, column) for column in columns)) if inherits else id(old)
            if key not in done:
                done[key] = old, old | {column: change(self.style(row, column)) for column in columns}
            self.styles[row] = done[key][1]

    def _has_line_styles(self, area: Area) -> bool:
        """Whether an empty cell of the area may take a format from its row or column."""
        return bool(self.row_styles) or any(area.left <= each <= area.right for each in self.column_styles)

    def _row_to_change(self, row: int) -> dict[int, Cell]:
        if row not in self._own_rows:
            self._own_rows.add(row)
            self.values[row] = dict(self.values.get(row, ()))
        return self.values[row]

    def set_formula(self, row: int, column: int, formula: Formula | None) -> None:
        for holder in (self.formulas, self.arrays):
            holder.pop((row, column), None)
        if formula:
            self.formulas[row, column] = formula
            if formula.area:
                self.arrays[row, column] = formula
        else:
            self.unsaved.discard((row, column))
