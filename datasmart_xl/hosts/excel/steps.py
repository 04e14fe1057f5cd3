"""Lowers edits to the flat steps that Editing.bas and Charting.bas carry out."""

from collections.abc import Iterator, Sequence
from typing import Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Cell, CellError
from datasmart_xl.engine.syntax.function_names import with_bare_names
from datasmart_xl.hosts.excel.wire import Message, listed, shortened, write_rows
from datasmart_xl.workbook import edits as ed
from datasmart_xl.workbook.formula_text import tokens

# Values of Excel's own enumerations: XlHAlign, XlVAlign, XlChartType, XlAxisType and MsoLineDashStyle.
_ALIGN = {"left": -4131, "center": -4108, "right": -4152}
_VERTICAL = {"top": -4160, "center": -4108, "bottom": -4107}
_CHART_TYPES = {"column": 51, "bar": 57, "line": 4, "scatter": 74}
_CATEGORY_AXIS, _VALUE_AXIS = 1, 2
_SOLID, _DASHED = 1, 4

_LINE_WEIGHTS = {"line": 2.0, "thin": 0.75, "dashed": 1.25, "markers": 0.0, "both": 2.0}
_FILE_PREFIXES = ("_xlfn.", "_xlws.", "_xlpm.", "_xleta.", "_xludf.")


def steps_of(edits: Sequence[ed.Edit]) -> Message:
    """Contents go first, since Excel refuses an array formula in merged cells and may format a cell as it
    takes a formula. Charts go last, since they are placed by the final sizes of rows and columns."""
    phases = {ed.Format: 1, ed.ColorScale: 1, ed.AddChart: 2}
    ordered = sorted(edits, key=lambda edit: phases.get(type(edit), 0))
    steps = [step for edit in ordered for step in _lower(edit)]
    added = [edit.name for edit in edits if isinstance(edit, ed.AddSheet)]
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
    yield _on(chart.area, "chart", _CHART_TYPES[chart.kind])
    for series in chart.series:
        yield _on(
            chart.area,
            "series",
            _caption(series.name),
            [series.y.sheet, series.y.local()],
            [series.x.sheet, series.x.local()] if series.x else "",
            _color(series.color),
            chart.kind in ("column", "bar"),
            _LINE_WEIGHTS[series.draw],
            _DASHED if series.draw == "dashed" else _SOLID,
            min(max(int(series.marker_size), 2), 72) if series.draw in ("markers", "both") else 0,
        )
    # A chart has no axes until it has a series.
    for which, axis in ((_CATEGORY_AXIS, chart.x), (_VALUE_AXIS, chart.y)) if chart.series else ():
        scaled = which == _VALUE_AXIS or chart.kind == "scatter"
        yield _on(
            chart.area,
            "axis",
            which,
            axis.visible,
            _caption(axis.title) if axis.visible else "",
            axis.number_format or "",
            *(float(end) if scaled and end is not None else "" for end in (axis.minimum, axis.maximum)),
            which == _VALUE_AXIS and axis.visible,
            which == _CATEGORY_AXIS and chart.kind == "bar",
            chart.kind == "scatter",
        )
    yield _on(chart.area, "titles", _caption(chart.title), chart.legend)


def _caption(text: str) -> str:
    """Excel would read a caption that starts with = as a link to a cell."""
    return shortened(" " + text if text.startswith("=") else text)
