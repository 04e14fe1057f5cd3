"""Lowers edits to the flat steps that Editing.bas and Charting.bas carry out."""

from collections.abc import Iterator, Sequence
from typing import Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Cell, CellError
from datasmart_xl.engine.syntax.function_names import with_bare_names
from datasmart_xl.hosts.excel.wire import Message, listed, shortened, write_rows
from datasmart_xl.workbook import edits as ed
from datasmart_xl.workbook.chart_style import CHART_NAME, LINE_POINTS, STYLE
from datasmart_xl.workbook.formula_text import tokens

# Values of Excel's own enumerations: XlHAlign, XlVAlign, XlChartType, XlAxisType, MsoLineDashStyle,
# XlDataLabelPosition and XlCategoryType.
_ALIGN = {"left": -4131, "center": -4108, "right": -4152}
_VERTICAL = {"top": -4160, "center": -4108, "bottom": -4107}
_CHART_TYPES = {"column": 51, "bar": 57, "line": 4, "scatter": 74}
_STACKED_TYPES = {"column": 52, "bar": 58}
_CATEGORY_AXIS, _VALUE_AXIS = 1, 2
_SOLID, _DASHED = 1, 4
_ABOVE, _CENTER, _OUTSIDE_END = 0, -4108, 2
_CATEGORY_SCALE, _TIME_SCALE = 2, 3

_FILE_PREFIXES = ("_xlfn.", "_xlws.", "_xlpm.", "_xleta.", "_xludf.")


def steps_of(edits: Sequence[ed.Edit]) -> Message:
    """Contents go first, since Excel refuses an array formula in merged cells and may format a cell as it
    takes a formula. Charts go last, since they are placed by the final sizes of rows and columns."""
    phases = {ed.Format: 1, ed.ColorScale: 1, ed.AddChart: 2, ed.DeleteSheet: 3}
    ordered = sorted(edits, key=lambda edit: phases.get(type(edit), 0))
    steps = [step for edit in ordered for step in _lower(edit)]
    added = [edit.name for edit in edits if isinstance(edit, ed.AddSheet)]
    # Freezing panes has turned to other sheets, and the first that Refresh wipes is its summary.
    added = [edit.area.sheet for edit in edits if isinstance(edit, ed.Wipe)] or added
    return listed(steps + [["show", name, "A1"] for name in added[:1]])


def as_typed(formula: str) -> str:
    """A formula as a file spells it, respelled as Excel's object model takes it."""
    pieces, closers = [], []
    for token in tokens(with_bare_names(formula)):
        piece = str(token)
        if token.kind in ("function", "name"):
            body = token.body
            for prefix in _FILE_PREFIXES:
                body = body.removeprefix(prefix)
            piece = str(token._replace(body=body))
        if token.kind == "function" and token.body == "_xlfn.ANCHORARRAY":
            piece = ""
            closers.append("#")
        elif token.kind == "function" and token.body == "_xlfn.SINGLE":
            piece = "@("
            closers.append(")")
        elif token.kind == "function" or piece == "(":
            closers.append(")")
        elif piece == ")" and closers:
            piece = closers.pop()
        pieces.append(piece)
    return "".join(pieces)


def _lower(edit: ed.Edit) -> Iterator[Message]:
    match edit:
        case ed.AddSheet():
            yield ["sheet", edit.name, edit.gridlines]
        case ed.DeleteSheet():
            yield ["drop", edit.name]
        case ed.SetValues():
            rows = [list(map(_kept_as_text, row)) for row in edit.rows]
            yield _on(edit.area, "values", *write_rows(rows))
        case ed.SetFormula():
            yield _on(edit.area, edit.kind, as_typed(edit.formula))
        case ed.Clear():
            yield _on(edit.area, "clear")
        case ed.Wipe():
            yield _on(edit.area, "wipe", CHART_NAME)
        case ed.Format():
            yield from _format(edit)
        case ed.SetPage():
            yield _on(edit.area, "page")
        case ed.FreezeRows():
            yield _on(edit.area, "freeze")
        case ed.ColorScale():
            yield _on(edit.area, "scale", _color(edit.low), _color(edit.high))
        case ed.AddChart():
            yield from _chart(edit)
        case ed.SetName():
            yield ["name", edit.sheet or "", edit.name, as_typed(edit.formula), not edit.hidden]
        case ed.DeleteName():
            yield ["unname", edit.sheet or "", edit.name]


def _kept_as_text(cell: Cell) -> Cell:
    """Excel reads a string as if it were typed, and an apostrophe in front keeps it text."""
    return "'" + cell if cell and isinstance(cell, str) and not isinstance(cell, CellError) else cell


def _on(area: Area, kind: str, *details: Any) -> Message:
    return [kind, area.sheet, area.local(), *details]


def _color(rgb: str) -> int:
    """Excel keeps red in the lowest byte."""
    return int.from_bytes(bytes.fromhex(rgb), "little")


def _format(edit: ed.Format) -> Iterator[Message]:
    settings = {
        "number_format": edit.number_format,
        "bold": edit.bold,
        "italic": edit.italic,
        "font_size": edit.font_size,
        "color": edit.color and _color(edit.color),
        "shade": edit.fill and _color(edit.fill),
        "align": edit.align and _ALIGN[edit.align],
        "indent": edit.indent,
        "vertical": edit.vertical and _VERTICAL[edit.vertical],
        "wrap": edit.wrap,
        "merge": edit.merge or None,
        "width": edit.width and min(float(edit.width), 255.0),
        "height": edit.height and min(float(edit.height), 409.0),
        "rule": edit.rule and _color(edit.rule),
        "hide": edit.hidden or None,
    }
    return (_on(edit.area, kind, value) for kind, value in settings.items() if value is not None)


def _chart(chart: ed.AddChart) -> Iterator[Message]:
    has_bars = chart.kind in _STACKED_TYPES
    kind = (_STACKED_TYPES if has_bars and chart.stacked else _CHART_TYPES)[chart.kind]
    yield _on(chart.area, "chart", kind, CHART_NAME)
    for series in chart.series:
        cells = [[area.sheet, area.local()] if area else "" for area in (series.y, series.x)]
        yield _on(chart.area, "series", _caption(series.name), *cells)
        color = _color(series.color)
        if has_bars:
            yield _on(chart.area, "bars", color, chart.gap)
        elif series.is_area:
            yield _on(chart.area, "band", color, 1 - STYLE.band_opacity / 100, series.draw == "band")
        else:
            marker = min(max(int(series.marker_size), 2), 72) if series.draw in ("markers", "both") else 0
            dash = _DASHED if series.draw == "dashed" else _SOLID
            yield _on(chart.area, "line", color, LINE_POINTS.get(series.draw, 0.0), dash, marker)
        if series.label:
            place = _ABOVE if not has_bars else _CENTER if chart.stacked else _OUTSIDE_END
            yield _on(chart.area, "labels", series.label == "value", place, chart.y.number_format or "")
    # A chart has no axes until it has a series.
    for which, axis in ((_CATEGORY_AXIS, chart.x), (_VALUE_AXIS, chart.y)) if chart.series else ():
        scaled = which == _VALUE_AXIS or chart.kind == "scatter"
        is_names = which == _CATEGORY_AXIS and chart.kind == "bar"
        yield _on(
            chart.area,
            "axis",
            which,
            axis.visible,
            _caption(axis.title) if axis.visible else "",
            axis.number_format or "",
            *(float(end) if scaled and end is not None else "" for end in (axis.minimum, axis.maximum)),
            _color(STYLE.grid) if which == _VALUE_AXIS and axis.visible else "",
            is_names,
            chart.kind == "scatter",
            0 if scaled else _TIME_SCALE if axis.dates else _CATEGORY_SCALE,
            float(axis.calendar_step[0] if axis.dates else axis.step or is_names),
            _color(STYLE.axis),
            axis.calendar_step[1],
        )
    style = _color(STYLE.text), STYLE.label_size, STYLE.title_size, _color(STYLE.grid)
    yield _on(chart.area, "titles", _caption(chart.title), chart.legend, *style)
    # Each deletion renumbers the entries after it.
    for at, series in reversed(list(enumerate(chart.series, 1))):
        if chart.legend and not series.is_keyed:
            yield _on(chart.area, "unkey", at)


def _caption(text: str) -> str:
    """Excel would read a caption that starts with = as a link to a cell."""
    return shortened(" " + text if text.startswith("=") else text)
