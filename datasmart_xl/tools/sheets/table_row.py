"""Tables that stand side by side, each with nothing below it, so that one which grows runs into nothing."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, Literal

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area
from datasmart_xl.cells.kinds import is_blank, spread_sample
from datasmart_xl.cells.results import finish as plain_rows
from datasmart_xl.cells.values import Rows
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Block, Computed, Formats
from datasmart_xl.tools.sheets.charts import unplaced_chart
from datasmart_xl.tools.sheets.evaluator import Evaluator
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression
from datasmart_xl.tools.sheets.number_formats import source_format
from datasmart_xl.tools.sheets.watch import Watch
from datasmart_xl.workbook.edits import (
    AddChart,
    Axis,
    ChartKind,
    Edit,
    Format,
    FreezeRows,
    Series,
    SetFormula,
    SetValues,
)

_GAP_WIDTH = 3
_CHART_WIDTH, _CHART_ROWS = 75, 17


class TableRow:
    """A sheet of details, or the hidden working cells of a summary.

    Each table has its heading in the first row and its header in the second. With `beside=True` a table
    stands right against the one before, as further columns of it. A `plain` sheet has no row of headings.
    All parts of a result share `edits`, so that each formula comes after the cells that it reads. The one
    that is given no `working` cells is those cells itself.
    """

    def __init__(
        self,
        sheet: str,
        evaluator: Evaluator,
        watch: Watch,
        edits: list[Edit],
        working: "TableRow | None" = None,
        *,
        left: int = 1,
        plain: bool = False,
    ) -> None:
        self.sheet = sheet
        self._evaluator, self.watch, self._edits = evaluator, watch, edits
        self._working, self._hidden = working or self, working is None
        self._left, self._right, self._bottom = left, left - 1, 1
        self._header_row = 1 if plain else 2
        self._charts: list[AddChart] = []

    def live(
        self,
        heading: str,
        call: Call,
        *,
        header: Sequence[str] | None = None,
        shows: Formats | None = None,
        grows: Literal["down", "across"] | None = None,
        beside: bool = False,
    ) -> Block:
        """The result of one of our functions. Give `header` only if the result has none of its own.

        Say which way it `grows` if a setting or the data's values can change its size: the summary then says
        when that has happened. One that grows across should be the last table.
        """
        rows = self._evaluator.call(call)
        block = self._place(heading, [list(header), *rows] if header else rows, shows, beside, blank="")
        area = block.whole.area.part(1 if header else 0)
        if header:
            self._edits.append(SetValues(block.whole.area.part(height=1), [list(header)]))
        self._edits.append(SetFormula(area, f"={call}", "spill", rows))
        self.watch.call(call)
        if grows:
            self.watch.size(call, area, grows)
        return block

    def values(
        self, heading: str, rows: Rows, *, shows: Formats | None = None, beside: bool = False
    ) -> Block:
        """Constants, header row first, for results that no function gives."""
        rows = plain_rows(rows)
        block = self._place(heading, rows, shows, beside)
        self._edits.append(SetValues(block.whole.area, rows))
        return block

    def formulas(
        self, heading: str, height: int, columns: Sequence[Computed], *, beside: bool = False
    ) -> Block:
        """Columns of ordinary formulas, which are worked out at once."""
        area = self._claim(heading, height + 1, len(columns), beside)
        names = [self._header(area.cell(0, at), column.header) for at, column in enumerate(columns)]
        self._evaluator.know(area.part(height=1), [names])
        empty = Block(Cells(area), names)
        edits = [
            SetFormula(
                empty.column(at).area,
                "=" + (column.formula if isinstance(column.formula, str) else column.formula(empty)),
                "array" if column.array else "fill",
            )
            for at, column in enumerate(columns if height else ())
        ]
        results = self._evaluator.enter(edits)
        self._edits += [replace(edit, values=rows) for edit, rows in zip(edits, results, strict=True)]
        rows = [names, *([cell for (cell,) in cells] for cells in zip(*results, strict=True))]
        return self._styled(area, rows, {at: each.shows for at, each in enumerate(columns) if each.shows})

    def cell(self, label: str, content: Any, shows: str | None = None) -> Cells:
        """One labelled constant or `Expression`."""
        if isinstance(content, Expression) and content.value is not None:
            known = self.values("", [[label], [content.value]], shows={0: shows} if shows else None).column(0)
            self._edits.append(SetFormula(known.area, f"={content}", values=[[content.value]]))
            return known
        if isinstance(content, Expression | Cells):
            return self.formulas("", 1, [Computed(label, str(content), shows)]).column(0)
        return self.values("", [[label], [content]], shows={0: shows} if shows else None).column(0)

    def rows_of(
        self, heading: str, table: Table, columns: Sequence[Column], *, numbered: bool = True
    ) -> Block:
        """Live copies of some of a table's columns, after each row's number on its own sheet.

        They line up with a per-row result on that table, which `per_row` puts beside them.
        """
        assert table.grid.area is not None
        first = 0 if table.header_row is None else table.header_row + 1
        source, cells = (
            table.grid.area.part(first, 0, table.height - first),
            table.grid.rows[first : table.height],
        )
        copies: list[tuple[str, str, list[Any], str]] = []
        if numbered:
            numbers = list(range(source.top, source.bottom + 1))
            copies.append(("Row", f"ROW({source.part(width=1).reference()})", numbers, "0"))
        for column in columns:
            own = source.part(0, column.index, None, 1).reference()
            values = ["" if row[column.index] is None else row[column.index] for row in cells]
            code = source_format(self.watch.book, column)
            copies.append((column.name, f'IF(LEN({own})=0,"",{own})', values, code))
        names, formulas, contents, codes = zip(*copies, strict=True)
        rows = [list(names), *map(list, zip(*contents, strict=True))]
        block = self._place(heading, rows, dict(enumerate(codes)), beside=False)
        self._edits.append(SetValues(block.whole.area.part(height=1), rows[:1]))
        for at, (formula, values) in enumerate(zip(formulas, contents, strict=True)):
            area = block.whole.area.part(1, at, None, 1)
            self._edits.append(SetFormula(area, f"={formula}", "array", list(zip(values))))
        return block

    def per_row(self, table: Table, call: Call, header: Sequence[str], shows: Formats | None = None) -> Block:
        """A function's result for each row of `table`, beside the table before it.

        `header` is for a table that has none, since the function then gives none either.
        """
        return self.live("", call, header=None if table.has_header else header, shows=shows, beside=True)

    def chart(
        self, kind: ChartKind, title: str, series: Sequence[Series], x: Axis, y: Axis, **options: Any
    ) -> None:
        """A diagnostic chart, to the right of the tables. `options` are further fields of `AddChart`."""
        if chart := unplaced_chart(
            self._evaluator, self._working.without_text, kind, title, series, x, y, **options
        ):
            self._charts.append(chart)

    def without_text(self, source: Area) -> Area:
        """A live copy of a column's numbers, with empty cells between them, since Excel plots text as 0."""
        values = self._evaluator.values(source)
        if source.width > 1 or not any(isinstance(cell, str) for cell in values):
            return source
        rows = [[None if isinstance(cell, str) else cell] for cell in values]
        code = self._evaluator.formats.get((source.sheet, source.left), "General")
        copy = self._place("", [["Plotted"], *rows], {0: code}, beside=True).body.area
        top = 0
        for is_gap, run in groupby(rows, key=lambda row: row[0] is None):
            numbers = list(run)
            if not is_gap:
                formula = "=" + source.cell(top).reference(absolute=False)
                self._edits.append(SetFormula(copy.part(top, 0, len(numbers)), formula, values=numbers))
            top += len(numbers)
        return copy

    def finish(self) -> Area | None:
        """Adds the last edits, and gives the cells that are taken, if any."""
        for at, chart in enumerate(self._charts):
            if at == 0:
                self._edits.append(Format(self._claim("", 1, 1, beside=False), width=_CHART_WIDTH))
            top = self._header_row + 1 + at * (_CHART_ROWS + 1)
            self._edits.append(replace(chart, area=Area.at(self.sheet, top, self._right, _CHART_ROWS)))
            self._bottom = max(self._bottom, top)
        if self._right < self._left:
            return None
        headers = Area(self.sheet, 1, self._left, self._header_row, self._right)
        self._edits.append(Format(headers, hidden=True) if self._hidden else FreezeRows(headers))
        return replace(headers, bottom=self._bottom)

    def _header(self, cell: Area, header: str | Expression) -> Any:
        if isinstance(header, str):
            self._edits.append(SetValues(cell, [[header]]))
            return header
        rows = self._evaluator.formula(header.text)
        self._edits.append(SetFormula(cell, f"={header}", values=rows))
        return rows[0][0]

    def _claim(self, heading: str, height: int, width: int, beside: bool) -> Area:
        if not beside and self._right >= self._left:
            self._right += 1
            self._edits.append(Format(Area.at(self.sheet, 1, self._right), width=_GAP_WIDTH))
        area = Area.at(self.sheet, self._header_row, self._right + 1, height, width)
        if area.bottom > MAX_ROWS or area.right > MAX_COLUMNS:
            raise InputError("The results are too large for one sheet. Select less data.")
        self._right, self._bottom = area.right, max(self._bottom, area.bottom)
        if heading and self._header_row > 1:
            cell = area.cell(-1)
            self._edits += [SetValues(cell, [[heading]]), Format(cell, bold=True, color=styles.INK)]
        return area

    def _place(
        self, heading: str, rows: Rows, shows: Formats | None, beside: bool, blank: str | None = None
    ) -> Block:
        area = self._claim(heading, len(rows), len(rows[0]), beside)
        self._evaluator.know(area, rows, blank)
        return self._styled(area, rows, shows or {})

    def _styled(self, area: Area, rows: Rows, shows: Formats) -> Block:
        codes = []
        sample = [*rows[1:30], *spread_sample(rows[30:])]
        for at, name in enumerate(rows[0]):
            values = [row[at] for row in sample if not is_blank(row[at])]
            # The largest number decides the width, wherever it is.
            largest = max((row[at] for row in rows if type(row[at]) is float), key=abs, default=None)
            values += [] if largest is None else [largest]
            code = shows.get(name) or shows.get(at) or styles.number_format(values)
            codes.append(code)
            if code != styles.TEXT_FORMAT:
                self._evaluator.formats[self.sheet, area.left + at] = code
            if not self._hidden:
                self._edits += styles.column_formats(area.cell(0, at), name, len(rows) - 1, values, code)
            elif code != styles.TEXT_FORMAT and len(rows) > 1:
                self._edits.append(Format(area.part(1, at, None, 1), code))
        return Block(Cells(area, rows), rows[0], codes)
