"""Reads our own charts back from a saved sheet, as the edits that would draw them again."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lxml import etree

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.chart_style import LINE_POINTS, TIME_UNITS, UNITS_IN_A_POINT
from datasmart_xl.workbook.drawings import our_charts
from datasmart_xl.workbook.edits import DAYS_IN_A_UNIT, AddChart, Axis, ChartKind, Series
from datasmart_xl.workbook.package import is_true
from datasmart_xl.workbook.snapshot import Snapshot

_KINDS: dict[str, ChartKind] = {"barChart": "column", "lineChart": "line", "scatterChart": "scatter"}


def saved_charts(book: Snapshot, area: Area) -> Iterator[AddChart]:
    for drawing in book.package.related(book.sheet_parts[area.sheet], "drawing"):
        for _, place, part in our_charts(book.package, drawing, book.package.tree(drawing), area):
            try:
                chart = _chart(book, place, book.package.tree(part))
            except InputError:
                # Its cells have been deleted, so it shows nothing.
                continue
            if chart:
                yield chart


def _chart(book: Snapshot, place: Area, root: etree._Element) -> AddChart | None:
    plot = next((each for each in root.iter("{*}barChart", "{*}lineChart", "{*}scatterChart")), None)
    if plot is None:
        return None
    axes = {_value(axis, "axId"): axis for axis in root.iter("{*}catAx", "{*}dateAx", "{*}valAx")}
    x, y = (_axis(axes[each.get("val")]) for each in plot.findall("{*}axId")[:2])
    unkeyed = {_value(entry, "idx") for entry in root.iter("{*}legendEntry") if _value(entry, "delete")}
    series = [
        replace(_series(book, place.sheet, each), in_legend=str(at) not in unkeyed)
        for at, each in enumerate(root.iter("{*}ser"))
    ]
    return AddChart(
        place,
        "bar" if _value(plot, "barDir") == "bar" else _KINDS[etree.QName(plot).localname],
        _title(root.find("{*}chart")),
        series,
        x,
        y,
        root.find("{*}chart/{*}legend") is not None,
        _value(plot, "grouping") == "stacked",
        int(_value(plot, "gapWidth") or 0),
    )


def _series(book: Snapshot, sheet: str, element: etree._Element) -> Series:
    def cells(*tags: str) -> str:
        return "".join(element.findtext(f"{{*}}{tag}/*/{{*}}f", "") for tag in tags)

    colors = [*element.iterfind("{*}spPr//{*}srgbClr"), *element.iterfind("{*}marker//{*}srgbClr")]
    shown = {"value": "dLbls/showVal", "name": "dLbls/showSerName"}
    look: dict[str, Any] = {
        "draw": _drawn_as(element),
        "marker_size": int(_value(element, "marker/size") or 5),
        "label": next((label for label, path in shown.items() if is_true(_value(element, path))), None),
    }
    across = cells("cat", "xVal")
    return Series(
        element.findtext("{*}tx//{*}v", ""),
        book.resolve(cells("val", "yVal"), sheet),
        book.resolve(across, sheet) if across else None,
        colors[0].get("val").upper() if colors else Series.color,
        **look,
    )


def _drawn_as(series: etree._Element) -> str:
    if etree.QName(series.getparent()).localname == "areaChart":
        return "band" if series.find("{*}spPr/{*}solidFill") is not None else "base"
    if etree.QName(series.getparent()).localname == "barChart":
        return "line"
    line = series.find("{*}spPr/{*}ln")
    if line is None or line.find("{*}noFill") is not None:
        return "markers"
    if _value(series, "marker/symbol") == "circle":
        return "both"
    points = int(line.get("w", 0)) / UNITS_IN_A_POINT
    return min(LINE_POINTS, key=lambda draw: abs(LINE_POINTS[draw] - points))


def _axis(element: etree._Element) -> Axis:
    def number(path: str) -> float | None:
        return None if (text := _value(element, path)) is None else float(text)

    code, dates = element.find("{*}numFmt"), etree.QName(element).localname == "dateAx"
    step = number("majorUnit") or number("tickLblSkip")
    if step and dates:
        step *= DAYS_IN_A_UNIT[TIME_UNITS.index(_value(element, "majorTimeUnit") or "days")]
    return Axis(
        _title(element),
        None if code is None or is_true(code.get("sourceLinked")) else code.get("formatCode"),
        number("scaling/min"),
        number("scaling/max"),
        not is_true(_value(element, "delete")) and _value(element, "tickLblPos") != "none",
        step,
        dates,
    )


def _title(owner: etree._Element) -> str:
    return "".join(text.text or "" for text in owner.iterfind("{*}title//{*}t"))


def _value(element: etree._Element, path: str) -> str | None:
    found = element.find("/".join("{*}" + tag for tag in path.split("/")))
    return None if found is None else found.get("val")
