"""Lays out the summary from the top down, on a grid of equal columns that prints on one page."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from unicodedata import east_asian_width

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text, is_blank
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.formulas import Cells
from datasmart_xl.tools.sheets.inputs import INPUTS_SHEET
from datasmart_xl.workbook.edits import AddChart, ColorScale, Edit, Format, SetFormula, SetValues

COLUMNS = 12
_COLUMN_WIDTH = 11
# Running text is narrower than the digits by which columns are measured.
_LETTERS_A_COLUMN, _DIGITS_A_COLUMN = 12.8, 11.7
_FONT_SIZE, _LINE = 11, 15
_SMALL = 10
_LABEL_COLUMNS, _VALUE_COLUMNS = 3, 2
_MOST_LINES = 8


@dataclass(frozen=True)
class Shown:
    """What a cell shows now, with the formula that gives it if it is live."""

    value: Any
    formula: str | None = None
    shows: str | None = None


@dataclass(frozen=True)
class Setting:
    """A labelled line. `content` is an input for the user to change, or a result."""

    label: str
    content: Cells | Shown
    note: str


class SummaryPage:
    """Each method adds its part below the last. `places` tells where each column of inputs was put."""

    def __init__(self, sheet: str) -> None:
        self.edits: list[Edit] = [Format(Area.at(sheet, 1, 1, 1, COLUMNS), width=_COLUMN_WIDTH)]
        self.places: dict[int, Area] = {}
        self._sheet, self._row = sheet, 1

    def title(self, text: str, notice: str | None) -> None:
        self._line(Shown(text), font_size=18, bold=True, color=styles.INK, vertical="center", height=30)
        self._line(Shown("" if notice else None, notice), bold=True, color=styles.WARNING, height=_LINE)

    def headline(self, sentence: Shown, is_warning: bool) -> None:
        color, fill = (styles.WARNING, styles.WARNING_FILL) if is_warning else (styles.INK, styles.TINT)
        height = _lines(sentence.value, COLUMNS * 0.92, 14) * 19 + 12
        look = {"color": color, "fill": fill, "vertical": "center", "indent": 1, "height": height}
        self._line(sentence, font_size=14, bold=True, **look)
        self._space(5)

    def finding(self, sentence: Shown) -> None:
        height = _lines(sentence.value, COLUMNS) * _LINE + 5
        self._line(sentence, color=styles.TEXT, vertical="center", indent=1, height=height)

    def tiles(self, figures: Sequence[tuple[str, Shown]]) -> None:
        self._space(6)
        span = COLUMNS // len(figures)
        for at, (label, figure) in enumerate(figures):
            cell = self._at(at * span, span)
            self._put(
                cell, figure, font_size=18, bold=True, color=styles.palette(0), align="center", height=26
            )
            height = max(_lines(label, span, _SMALL) for label, _ in figures) * _LINE
            look = {"color": styles.MUTED, "align": "center", "vertical": "top", "height": height}
            self._put(cell.part(1, 0, 1), Shown(label), font_size=_SMALL, wrap=True, **look)
        self._row += 2

    def charts(self, charts: Sequence[tuple[AddChart, int, bool]]) -> None:
        """Each with its height in rows, and whether it needs the whole width. The others go in pairs."""
        waiting = list(charts)
        while waiting:
            count = 2 if len(waiting) > 1 and not (waiting[0][2] or waiting[1][2]) else 1
            together, waiting = waiting[:count], waiting[count:]
            self._space(8)
            height, span = max(rows for _, rows, _ in together), COLUMNS // count
            self.edits.append(Format(self._at(0, 1).part(height=height), height=_LINE))
            for at, (chart, _, _) in enumerate(together):
                self.edits.append(replace(chart, area=self._at(at * span, span).part(height=height)))
            self._row += height

    def table(self, heading: str, columns: Mapping[str, Cells], shaded: Collection[str]) -> None:
        """A view of cells that are elsewhere, so that it keeps its size whatever they do."""
        spans = _spans(columns)
        shown = list(zip(columns.items(), spans, strict=False))
        self.heading(heading)
        left, height = 0, shown[0][0][1].area.height
        for (name, cells), span in shown:
            is_text = _is_text(cells)
            look: dict[str, Any] = {"align": "left" if is_text else "right", "indent": int(is_text) or None}
            header = self._at(left, span)
            self._put(header, Shown(name), bold=True, color="FFFFFF", fill=styles.INK, wrap=True, **look)
            body = header.part(1, 0, height)
            self._view(body.part(width=1), cells)
            code = None if is_text else cells.shows
            self.edits.append(Format(body, code, wrap=is_text, rule=styles.RULE, color=styles.TEXT, **look))
            if cells.area.sheet == INPUTS_SHEET:
                self.edits.append(Format(body, fill=styles.INPUT_FILL))
            if span > 1:
                self.edits += [Format(body.part(row, 0, 1), merge=True) for row in range(height)]
            if name in shaded:
                self.edits.append(ColorScale(body.part(width=1), high=styles.SHADE))
            left += span
        lines = [[_lines(name, span * 0.9) for (name, _), span in shown]]
        texts = [(cells.values, span) for (_, cells), span in shown if _is_text(cells)]
        lines += [[_lines(values[row], span - 0.15) for values, span in texts] for row in range(height)]
        for needs in lines:
            row_height = max(needs, default=1) * _LINE + 3
            self.edits.append(Format(self._at(0, left), vertical="center", height=row_height))
            self._row += 1

    def heading(self, text: str, ruled: bool = False) -> None:
        self._space(8)
        if ruled:
            self.edits.append(Format(self._at(0, COLUMNS), rule=styles.INK))
        self._put(self._at(0, 1), Shown(text), bold=True, font_size=12, color=styles.INK, height=20)
        self._row += 1

    def note(self, text: str) -> None:
        height = _lines(text, COLUMNS, _SMALL) * 13.5 + 2
        self._line(Shown(text), font_size=_SMALL, color=styles.MUTED, vertical="top", height=height)

    def setting(self, setting: Setting) -> None:
        content = setting.content
        is_long = isinstance(content.value, str) and _lines(content.value, _VALUE_COLUMNS, _SMALL) > 1
        span = 6 if is_long else _VALUE_COLUMNS
        cell, rest = self._at(_LABEL_COLUMNS, span), COLUMNS - _LABEL_COLUMNS - span
        texts = ((setting.label, _LABEL_COLUMNS), (content.value, span), (setting.note, rest - 0.15))
        height = max(_lines(text, columns, _SMALL) for text, columns in texts) * 13.5 + 3
        look: dict[str, Any] = {"font_size": _SMALL, "wrap": True, "vertical": "center"}
        self._put(self._at(0, _LABEL_COLUMNS), Shown(setting.label), color=styles.TEXT, height=height, **look)
        if isinstance(content, Cells):
            self.places[content.area.left] = cell.cell()
            content, look = (
                Shown(None, shows=content.shows),
                look | {"fill": styles.INPUT_FILL, "rule": "FFFFFF"},
            )
        self._put(cell, content, align="left" if is_long else "center", **look)
        note = self._at(_LABEL_COLUMNS + span, rest)
        self._put(
            note,
            Shown(setting.note or None),
            color=styles.MUTED,
            indent=1,
            **look | {"fill": None, "rule": None},
        )
        self._row += 1

    @property
    def area(self) -> Area:
        return Area(self._sheet, 1, 1, self._row - 1, COLUMNS)

    def _view(self, body: Area, cells: Cells) -> None:
        if cells.area.sheet == INPUTS_SHEET:
            self.places[cells.area.left] = body
            return
        rows = [["" if cell is None else cell] for cell in cells.values]
        self.edits.append(SetFormula(body, f'=IF(LEN({cells.first})=0,"",{cells.first})', values=rows))

    def _at(self, left: int, span: int) -> Area:
        return Area.at(self._sheet, self._row, left + 1, 1, span)

    def _space(self, points: float) -> None:
        self.edits.append(Format(self._at(0, 1), height=points))
        self._row += 1

    def _line(self, content: Shown, **look: Any) -> None:
        self._put(self._at(0, COLUMNS), content, wrap=True, **look)
        self._row += 1

    def _put(self, area: Area, content: Shown, **look: Any) -> None:
        if content.formula:
            self.edits.append(SetFormula(area.cell(), content.formula, values=[[content.value]]))
        elif content.value is not None:
            self.edits.append(SetValues(area.cell(), [[content.value]]))
        code = None if content.shows == styles.TEXT_FORMAT else content.shows
        if look.get("indent"):
            look.setdefault("align", "left")
        self.edits.append(Format(area, code, merge=area.size > 1, **look))


def _lines(text: Any, columns: float, font_size: float = _FONT_SIZE) -> int:
    """How many lines a text takes. A spreadsheet does not fit the height of merged cells by itself."""
    room = columns * _LETTERS_A_COLUMN * _FONT_SIZE / font_size
    return min(_MOST_LINES, max(1, math.ceil(_length(cell_text(text)) / room)))


def _length(text: str) -> float:
    """In small letters. Capitals are wider, and East Asian signs are twice as wide."""
    return sum(2.2 if east_asian_width(sign) in "WF" else 1.3 if sign.isupper() else 1 for sign in text)


def _is_text(cells: Cells) -> bool:
    filled = [cell for cell in cells.values if not is_blank(cell)]
    return 2 * sum(isinstance(cell, str) for cell in filled) >= len(filled)


def _spans(columns: Mapping[str, Cells]) -> list[int]:
    """How many of the grid's columns each takes. Text wraps, and columns that still do not fit are cut."""
    spans, least = [], []
    for name, cells in columns.items():
        longest = max(styles.shown_length(cell, cells.shows or "General") for cell in cells.values)
        heading = max(_length(name) / 2, *map(_length, name.split() or [""])) + 1
        room = _LETTERS_A_COLUMN if _is_text(cells) else _DIGITS_A_COLUMN
        spans.append(math.ceil(max(longest + 2 * _is_text(cells), heading) / room))
        least.append(1 if _is_text(cells) else math.ceil(longest / room))
    while sum(least) > COLUMNS:
        del spans[-1], least[-1]
    while sum(spans) > COLUMNS:
        spans[max(range(len(spans)), key=lambda at: spans[at] - least[at])] -= 1
    # Spare room goes to the columns whose headers would wrap, and then to those of text.
    names = list(columns)[: len(spans)]
    cramped = [at for at, name in enumerate(names) if _lines(name, spans[at] * 0.9) > 1]
    texts = [at for at, name in enumerate(names) if _is_text(columns[name])]
    for at in [*cramped, *texts, *range(len(spans))][: COLUMNS - sum(spans)]:
        spans[at] += 1
    return spans
