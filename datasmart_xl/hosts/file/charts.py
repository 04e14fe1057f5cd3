"""Native charts.

Every switch is written out, because what a missing one means (smooth lines, hidden axes, a colour for each
point) depends on the program and version that saved the rest of the workbook.
"""

from collections.abc import Sequence

from lxml import etree

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.hosts.file.archive import RELATIONSHIPS, Archive
from datasmart_xl.hosts.file.markup import serialized
from datasmart_xl.workbook.chart_style import CHART_NAME, LINE_POINTS, STYLE, TIME_UNITS, UNITS_IN_A_POINT
from datasmart_xl.workbook.drawings import our_charts
from datasmart_xl.workbook.edits import AddChart, Axis, Series
from datasmart_xl.workbook.escaping import content
from datasmart_xl.workbook.snapshot import Snapshot

_BASE = "http://schemas.openxmlformats.org/drawingml/2006"
_DRAWING_NAMESPACES = f'xmlns:xdr="{_BASE}/spreadsheetDrawing" xmlns:a="{_BASE}/main"'
_CHART_NAMESPACES = f'xmlns:c="{_BASE}/chart" xmlns:r="{RELATIONSHIPS}"'
_NO_LINE = "<a:ln><a:noFill/></a:ln>"
_X_AXIS, _Y_AXIS = 50010001, 50010002


def add_charts(archive: Archive, sheet_part: str, book: Snapshot, charts: Sequence[AddChart]) -> str | None:
    """Gives the id by which the sheet must refer to its drawing, if it had none before."""
    drawing, link_id = next(iter(archive.package.related(sheet_part, "drawing")), None), None
    if drawing is None:
        empty = f"<xdr:wsDr {_DRAWING_NAMESPACES}/>".encode()
        drawing, link_id = archive.add(sheet_part, "drawing", "xl/drawings/drawing{}.xml", empty)
    shapes = archive.edit(drawing)
    for chart in charts:
        part = serialized(etree.fromstring(_chart(book, chart)))
        _, chart_id = archive.add(drawing, "chart", "xl/charts/chart{}.xml", part)
        number = max((int(each.get("id", 1)) for each in shapes.iterfind(".//{*}cNvPr")), default=1) + 1
        shapes.append(etree.fromstring(_anchor(chart, number, chart_id)))
    return link_id


def remove_charts(archive: Archive, sheet_part: str, area: Area) -> None:
    """Removes our own charts from an area of a saved sheet."""
    for drawing in archive.package.related(sheet_part, "drawing"):
        shapes = archive.edit(drawing)
        for anchor, _, part in list(our_charts(archive.package, drawing, shapes, area)):
            shapes.remove(anchor)
            archive.remove(drawing, part)


def _anchor(chart: AddChart, number: int, chart_id: str) -> str:
    def corner(tag: str, row: int, column: int) -> str:
        return (
            f"<xdr:{tag}><xdr:col>{column}</xdr:col><xdr:colOff>0</xdr:colOff>"
            f"<xdr:row>{row}</xdr:row><xdr:rowOff>0</xdr:rowOff></xdr:{tag}>"
        )

    area = chart.area
    return (
        f"<xdr:twoCellAnchor {_DRAWING_NAMESPACES}>"
        f"{corner('from', area.top - 1, area.left - 1)}{corner('to', area.bottom, area.right)}"
        '<xdr:graphicFrame macro=""><xdr:nvGraphicFramePr>'
        f'<xdr:cNvPr id="{number}" name="{CHART_NAME} {number - 1}" descr={_attribute(chart.title)}/>'
        "<xdr:cNvGraphicFramePr/></xdr:nvGraphicFramePr>"
        '<xdr:xfrm><a:off x="0" y="0"/><a:ext cx="0" cy="0"/></xdr:xfrm>'
        f'<a:graphic><a:graphicData uri="{_BASE}/chart"><c:chart {_CHART_NAMESPACES} r:id="{chart_id}"/>'
        "</a:graphicData></a:graphic></xdr:graphicFrame><xdr:clientData/></xdr:twoCellAnchor>"
    )


def _chart(book: Snapshot, chart: AddChart) -> str:
    numbered = [(each, _series(book, chart, each, index)) for index, each in enumerate(chart.series)]
    body = _set(varyColors=0) + "".join(text for each, text in numbered if not each.is_area)
    axes = _set(axId=_X_AXIS) + _set(axId=_Y_AXIS)
    if chart.kind == "line":
        plot = _tag("lineChart", _set(grouping="standard"), body, _set(marker=1), axes)
    elif chart.kind == "scatter":
        plot = _tag("scatterChart", _set(scatterStyle="lineMarker"), body, axes)
    else:
        direction = _set(
            barDir="bar" if chart.kind == "bar" else "col",
            grouping="stacked" if chart.stacked else "clustered",
        )
        plot = _tag("barChart", direction, body, _set(gapWidth=chart.gap, overlap=100 * chart.stacked), axes)
    if bands := [text for each, text in numbered if each.is_area]:
        plot = _tag("areaChart", _set(grouping="stacked", varyColors=0), *bands, axes) + plot
    unkeyed = [
        _tag("legendEntry", _set(idx=at, delete=1))
        for at, each in enumerate(chart.series)
        if not each.is_keyed
    ]
    drawn = _tag(
        "chart",
        _title(chart.title, STYLE.title_size, bold=True),
        _set(autoTitleDeleted=int(not chart.title)),
        _tag("plotArea", "<c:layout/>", plot, _x_axis(chart), _y_axis(chart)),
        _tag("legend", _set(legendPos="b"), *unkeyed, _set(overlay=0), _labels()) if chart.legend else "",
        _set(plotVisOnly=0, dispBlanksAs="gap"),
    )
    settings = _set(date1904=int(book.date1904), roundedCorners=0)
    frame = _tag("spPr", _fill("FFFFFF"), _line(STYLE.grid))
    return f'<c:chartSpace {_CHART_NAMESPACES} xmlns:a="{_BASE}/main">{settings}{drawn}{frame}</c:chartSpace>'


def _series(book: Snapshot, chart: AddChart, series: Series, index: int) -> str:
    x_tag, y_tag = ("xVal", "yVal") if chart.kind == "scatter" else ("cat", "val")
    data = _tag(x_tag, _source(book, series.x, may_be_text=chart.kind != "scatter")) if series.x else ""
    data += _tag(y_tag, _source(book, series.y, may_be_text=False))
    data = _point_labels(chart, series) + data
    heading = _set(idx=index, order=index) + _tag("tx", _tag("v", content(series.name)))
    solid = _tag("spPr", _fill(series.color), _NO_LINE)
    if chart.kind in ("column", "bar"):
        return _tag("ser", heading, solid, _set(invertIfNegative=0), data)
    if series.is_area:
        shade = _fill(series.color, STYLE.band_opacity) if series.draw == "band" else "<a:noFill/>"
        return _tag("ser", heading, _tag("spPr", shade, _NO_LINE), data)
    points = LINE_POINTS.get(series.draw)
    line = _line(series.color, points, series.draw == "dashed") if points else _NO_LINE
    dot = _set(symbol="circle", size=min(max(series.marker_size, 2), 72)) + solid
    marker = _tag("marker", dot if series.draw in ("markers", "both") else _set(symbol="none"))
    return _tag("ser", heading, _tag("spPr", line), marker, data, _set(smooth=0))


def _point_labels(chart: AddChart, series: Series) -> str:
    if not series.label:
        return ""
    code = chart.y.number_format
    place = "t" if chart.kind in ("line", "scatter") else "ctr" if chart.stacked else "outEnd"
    is_value = series.label == "value"
    return _tag(
        "dLbls",
        f'<c:numFmt formatCode={_attribute(code or "General")} sourceLinked="{int(not code)}"/>',
        _tag("spPr", "<a:noFill/>", _NO_LINE),
        _labels(),
        _set(dLblPos=place, showLegendKey=0, showVal=int(is_value), showCatName=0),
        _set(showSerName=int(not is_value), showPercent=0, showBubbleSize=0),
    )


def _source(book: Snapshot, area: Area, may_be_text: bool) -> str:
    """A reference with a copy of its values, for viewers that do not read the cells."""
    cells = [cell for row in book.rows(book.trimmed(area)) for cell in row]
    if may_be_text and any(cell and type(cell) is str for cell in cells):
        kind, start = "str", ""
        points = {index: content(cell_text(cell)) for index, cell in enumerate(cells) if cell is not None}
    else:
        number_format = book.style(area.sheet, area.top, area.left).number_format
        kind, start = "num", _tag("formatCode", content(number_format))
        points = {index: repr(cell) for index, cell in enumerate(cells) if isinstance(cell, float)}
    listed = "".join(f'<c:pt idx="{index}"><c:v>{text}</c:v></c:pt>' for index, text in points.items())
    cache = _tag(kind + "Cache", start, _set(ptCount=len(cells)), listed)
    return _tag(kind + "Ref", _tag("f", content(area.reference())), cache)


def _x_axis(chart: AddChart) -> str:
    is_bar = chart.kind == "bar"
    common = _axis(chart.x, _X_AXIS, "l" if is_bar else "b", reverse=is_bar, gridlines=False)
    common += _set(crossAx=_Y_AXIS, crosses="min" if chart.kind == "scatter" else "autoZero")
    if chart.kind == "scatter":
        return _tag("valAx", common, _set(crossBetween="midCat"), _step(chart.x))
    if chart.x.dates:
        count, unit = chart.x.calendar_step
        step = _set(majorUnit=count, majorTimeUnit=TIME_UNITS[unit]) if count else ""
        return _tag("dateAx", common, _set(auto=0, lblOffset=100), step)
    every = round(chart.x.step or is_bar)
    skip = _set(tickLblSkip=every) if every else ""
    return _tag("catAx", common, _set(auto=0, lblAlgn="ctr", lblOffset=100), skip, _set(noMultiLvlLbl=1))


def _y_axis(chart: AddChart) -> str:
    is_bar = chart.kind == "bar"
    common = _axis(chart.y, _Y_AXIS, "b" if is_bar else "l", reverse=False, gridlines=chart.y.visible)
    # Listing the categories from the top would otherwise move this axis up there too.
    crosses = {"bar": "max", "scatter": "min"}.get(chart.kind, "autoZero")
    between = "midCat" if chart.kind == "scatter" else "between"
    return _tag("valAx", common, _set(crossAx=_X_AXIS, crosses=crosses, crossBetween=between), _step(chart.y))


def _step(axis: Axis) -> str:
    return _set(majorUnit=axis.step) if axis.step else ""


def _axis(axis: Axis, number: int, side: str, reverse: bool, gridlines: bool) -> str:
    limits = {
        tag: limit for tag, limit in (("max", axis.maximum), ("min", axis.minimum)) if limit is not None
    }
    code = _attribute(axis.number_format or "General")
    # Calc leaves out some of a bar chart's names unless it is told that they are level.
    turn = ' rot="0" vert="horz"' if reverse else ""
    return "".join(
        [
            _set(axId=number),
            _tag("scaling", _set(orientation="maxMin" if reverse else "minMax", **limits)),
            _set(delete=int(not axis.visible), axPos=side),
            _tag("majorGridlines", _tag("spPr", _line(STYLE.grid))) if gridlines else "",
            _title(axis.title, STYLE.label_size, upright=side == "l") if axis.visible else "",
            f'<c:numFmt formatCode={code} sourceLinked="{int(not axis.number_format)}"/>',
            _set(majorTickMark="none", minorTickMark="none"),
            _set(tickLblPos="low" if number == _X_AXIS else "nextTo"),
            _tag("spPr", _line(STYLE.axis)),
            _labels(turn),
        ]
    )


def _title(text: str, points: int, bold: bool = False, upright: bool = False) -> str:
    if not text:
        return ""
    body = '<a:bodyPr rot="-5400000" vert="horz"/>' if upright else "<a:bodyPr/>"
    run = f"<a:r>{_font('rPr', points, bold)}<a:t>{content(text)}</a:t></a:r>"
    paragraph = f"<a:p><a:pPr>{_font('defRPr', points, bold)}</a:pPr>{run}</a:p>"
    return _tag("title", _tag("tx", _tag("rich", body, "<a:lstStyle/>", paragraph)), _set(overlay=0))


def _labels(turn: str = "") -> str:
    paragraph = f"<a:p><a:pPr>{_font('defRPr', STYLE.label_size)}</a:pPr><a:endParaRPr/></a:p>"
    return _tag("txPr", f"<a:bodyPr{turn}/><a:lstStyle/>{paragraph}")


def _font(tag: str, points: int, bold: bool = False) -> str:
    return f'<a:{tag} sz="{points * 100}" b="{int(bold)}">{_fill(STYLE.text)}</a:{tag}>'


def _fill(color: str, opacity: int = 100) -> str:
    alpha = f'<a:alpha val="{opacity * 1000}"/>' if opacity < 100 else ""
    return f"<a:solidFill><a:srgbClr val={_attribute(color)}>{alpha}</a:srgbClr></a:solidFill>"


def _line(color: str, points: float = 0.75, dashed: bool = False) -> str:
    dash = f'<a:prstDash val="{"dash" if dashed else "solid"}"/>'
    return f'<a:ln w="{round(points * UNITS_IN_A_POINT)}">{_fill(color)}{dash}<a:round/></a:ln>'


def _tag(name: str, *children: str) -> str:
    return f"<c:{name}>{''.join(children)}</c:{name}>"


def _set(**values: object) -> str:
    return "".join(f'<c:{name} val="{value}"/>' for name, value in values.items())


def _attribute(text: str) -> str:
    return '"' + content(text).replace('"', "&quot;") + '"'
