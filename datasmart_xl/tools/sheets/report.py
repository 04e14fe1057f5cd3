"""Lays out a tool's sheet.

A panel on the left holds the title, the findings, the settings and the charts. Tables stand side by side
to its right, each with nothing below it, so that a result which grows runs into nothing.

    report = Report(context, "Outliers", "Outliers in Staff")
    k = report.setting("Neighbours", 20, "More looks at a wider neighbourhood.")
    scores = report.live("Every row", Call("LOF", data, k)).column("LOF")
    report.say("The highest score is ", number(f"MAX({scores})"), ".")
    report.chart("column", "Scores", [Series("LOF", scores.area)], Axis("Row"), Axis("LOF"))
    return report.finish()
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area
from datasmart_xl.cells.kinds import cell_text, is_blank_row, spread_sample
from datasmart_xl.cells.results import finish as plain_rows
from datasmart_xl.cells.values import Rows
from datasmart_xl.errors import InputError
from datasmart_xl.tools.core.declaration import Context, Outcome
from datasmart_xl.tools.core.running import refuse_new_sheet_if_protected
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Block, Computed, Formats
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, joined, on_sheet, spell
from datasmart_xl.tools.sheets.sheet_names import free_sheet_name
from datasmart_xl.workbook.edits import AddChart, AddSheet, Axis, Edit, Format, Series, SetFormula, SetValues

_PANEL_WIDTHS = (26, 16, 48)
_CHARACTERS_A_LINE = 92
_FINDINGS_ROW, _FINDINGS_LINES = 2, 7
_WARNING_ROW = _FINDINGS_ROW + _FINDINGS_LINES
_SETTINGS_ROW = _WARNING_ROW + 1
_HEADING_ROW, _HEADER_ROW = 2, 3


class Report:
    """`edits` may be added to, with a colour scale for instance.

    Each method that adds a table takes `beside=True` to put it right against the one before.
    """

    def __init__(self, context: Context, sheet: str, title: str) -> None:
        refuse_new_sheet_if_protected(context.book)
        self.context, self.book = context, context.book
        self.sheet = free_sheet_name(self.book, sheet)
        self.edits: list[Edit] = [AddSheet(self.sheet)]
        self._sentences: list[Sequence[Any]] = []
        self._charts: list[tuple[int, Callable[[Area], AddChart]]] = []
        self._outgrown: dict[str, None] = {}
        self._settings, self._has_inputs = 0, False
        self._last_column = len(_PANEL_WIDTHS)
        for column, width in enumerate(_PANEL_WIDTHS, 1):
            self.edits.append(Format(self._at(1, column), width=width))
        self._write(self._at(1, 1), title, bold=True, font_size=16, color=styles.INK, height=26)

    def say(self, *parts: Any) -> None:
        """Add a finding, from text and formula pieces. There is room for about 600 characters in all."""
        self._sentences.append(parts)

    def setting(self, label: str, value: Any, note: str = "", shows: str | None = None) -> Cells:
        """A labelled cell for live formulas to read. `None` leaves it empty, which means the default."""
        cell, self._has_inputs = self._panel_line(label, note), True
        self._write(cell, value, number_format=shows, fill=styles.INPUT_FILL, align="center")
        return Cells(cell, [[value]])

    def figure(self, label: str, value: Any, note: str = "", shows: str | None = None) -> Cells:
        """A labelled result among the settings: a constant, an `Expression`, or a `Call` with one value."""
        cell = self._panel_line(label, note)
        self._write(cell, value, number_format=shows, align="center")
        if isinstance(value, Call):
            return Cells(cell, self._evaluate(value))
        return Cells(cell, [[value.value if isinstance(value, Expression) else value]])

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

        Say which way it `grows` if a setting or the data's values can change its size: the sheet then warns
        when that has happened. One that grows across should be the last table.
        """
        rows = self._evaluate(call)
        block = self._place(heading, [list(header), *rows] if header else rows, shows, beside)
        area = block.body.area if header else block.whole.area
        if header:
            self.edits.append(SetValues(block.whole.area.part(height=1), [list(header)]))
        self.edits.append(SetFormula(area, f"={call}", "spill"))
        if grows:
            size = f"ROWS({call})<>{area.height}" if grows == "down" else f"COLUMNS({call})<>{area.width}"
            self._outgrown[size] = None
        return block

    def values(
        self, heading: str, rows: Rows, *, shows: Formats | None = None, beside: bool = False
    ) -> Block:
        """Constants, header row first, for results that no function gives."""
        rows = plain_rows(rows)
        block = self._place(heading, rows, shows, beside)
        self.edits.append(SetValues(block.whole.area, rows))
        return block

    def formulas(
        self, heading: str, height: int, columns: Sequence[Computed], *, beside: bool = False
    ) -> Block:
        area = self._claim(heading, height + 1, len(columns), beside)
        block = Block(Cells(area), [str(column.header) for column in columns])
        for index, column in enumerate(columns):
            top = area.cell(0, index)
            name = column.header if isinstance(column.header, str) else column.header.value or ""
            self._write(top, column.header)
            self.edits += styles.column_formats(top, name, height, column.like, column.shows, column.width)
            formula = column.formula if isinstance(column.formula, str) else column.formula(block)
            if height:
                self.edits.append(SetFormula(block.column(index).area, f"={formula}"))
        return block

    def chart(
        self,
        kind: Literal["column", "bar", "line", "scatter"],
        title: str,
        series: Sequence[Series],
        x: Axis,
        y: Axis,
        *,
        legend: bool | None = None,
        rows: int = 17,
    ) -> None:
        keyed = len(series) > 1 if legend is None else legend
        self._charts.append((rows, lambda area: AddChart(area, kind, title, series, x, y, keyed)))

    def finish(self, message: str = "") -> Outcome:
        self.context.progress.step("Writing the sheet")
        self._write_findings()
        self._write_warning()
        if self._settings:
            heading = "Settings" if self._has_inputs else "Summary"
            self._write(self._at(_SETTINGS_ROW, 1), heading, bold=True, color=styles.INK)
        row = _SETTINGS_ROW + (self._settings + 2 if self._settings else 0)
        for height, make in self._charts:
            self.edits.append(make(self._at(row, 1, height, len(_PANEL_WIDTHS))))
            row += height + 1
        edits = [
            replace(edit, formula=on_sheet(edit.formula, edit.area.sheet))
            if isinstance(edit, SetFormula)
            else edit
            for edit in self.edits
        ]
        return Outcome(edits, message, details={"sheet": self.sheet})

    def _at(self, row: int, column: int, height: int = 1, width: int = 1) -> Area:
        return Area.at(self.sheet, row, column, height, width)

    def _write(self, area: Area, content: Any, **look: Any) -> None:
        if isinstance(content, Call | Expression | Cells):
            self.edits.append(SetFormula(area.cell(), f"={content}"))
        elif content is not None:
            self.edits.append(SetValues(area.cell(), [[content]]))
        if look:
            self.edits.append(Format(area, **look))

    def _panel_line(self, label: str, note: str) -> Area:
        self._settings += 1
        row = _SETTINGS_ROW + self._settings
        self._write(self._at(row, 1), label)
        if note:
            self._write(self._at(row, 3), note, color=styles.MUTED, font_size=9)
        return self._at(row, 2)

    def _evaluate(self, call: Call) -> Rows:
        self.context.progress.step(f"Working out {call.name}")
        for area in call.sources():
            self.watch(area)
        return call.evaluate(self.book)

    def watch(self, area: Area) -> None:
        """Have the sheet notice when the data gains or loses rows."""
        sheet = self.book.sheet(area.sheet)

        def filled(part: Area) -> int:
            return sum(1 for _ in sheet.filled(part))

        if area.height == 1:
            return
        if not filled(area.part(area.height - 1)):
            column = area.part(width=1)
            self._outgrown[f"COUNTA({spell(column)})<>{filled(column)}"] = None
            return
        self._outgrown[f"ROWS({spell(area)})<>{area.height}"] = None
        below = area.part(area.height, 0, 1)
        if below.top <= MAX_ROWS and not filled(below):
            self._outgrown[f"COUNTA({spell(below)})>0"] = None

    def _claim(self, heading: str, height: int, width: int, beside: bool) -> Area:
        if not beside:
            self._last_column += 1
            self.edits.append(Format(self._at(1, self._last_column), width=3))
        area = self._at(_HEADER_ROW, self._last_column + 1, height, width)
        if area.bottom > MAX_ROWS or area.right > MAX_COLUMNS:
            raise InputError("The results are too large for one sheet. Select less data.")
        self._last_column = area.right
        if heading:
            self._write(self._at(_HEADING_ROW, area.left), heading, bold=True, color=styles.INK)
        return area

    def _place(self, heading: str, rows: Rows, shows: Formats | None, beside: bool) -> Block:
        area = self._claim(heading, len(rows), len(rows[0]), beside)
        sample = [row for row in (*rows[1:30], *spread_sample(rows[30:])) if not is_blank_row(row)]
        for index, name in enumerate(rows[0]):
            code = (shows or {}).get(name) or (shows or {}).get(index)
            values = [row[index] for row in sample]
            # The largest number decides the width, wherever it is.
            values += sorted((row[index] for row in rows if type(row[index]) is float), key=abs)[-1:]
            self.edits += styles.column_formats(area.cell(0, index), name, len(rows) - 1, values, code)
        return Block(Cells(area, rows), rows[0])

    def _write_findings(self) -> None:
        lines = [math.ceil(_likely_length(parts) / _CHARACTERS_A_LINE) for parts in self._sentences]
        # Spare lines go to the sentences in turn, in case their live parts grow.
        for extra in range(min(_FINDINGS_LINES - sum(lines), len(lines))):
            lines[extra] += 1
        while sum(lines) > _FINDINGS_LINES:
            lines[lines.index(max(lines))] -= 1
        row = _FINDINGS_ROW
        for parts, height in zip(self._sentences, lines, strict=True):
            sentence: Any = "".join(map(cell_text, parts))
            if not all(isinstance(part, str) for part in parts):
                unknown = spell("No finding here for now. Select the error in the tables and press Explain.")
                sentence = Expression(f"IFERROR({joined(*parts)},{unknown})")
            area = self._at(row, 1, height, len(_PANEL_WIDTHS))
            self._write(area, sentence, merge=True, wrap=True, vertical="top")
            row += height

    def _write_warning(self) -> None:
        if self._outgrown:
            warning = spell(
                "The data or a result has changed size. Press the button again for a sheet that fits."
            )
            formula = Expression(f'IF(IFERROR(OR({",".join(self._outgrown)}),TRUE),{warning},"")')
            self._write(self._at(_WARNING_ROW, 1), formula, bold=True, color=styles.WARNING)


def _likely_length(parts: Sequence[Any]) -> int:
    def length(part: Any) -> int:
        if isinstance(part, str):
            return len(part)
        # Of a choice between wordings, one shows.
        texts = re.findall(r'"((?:[^"]|"")*)"', str(part))
        return 10 + max(sum(map(len, texts)) // 2, max(map(len, texts), default=0))

    return max(1, sum(map(length, parts)))
