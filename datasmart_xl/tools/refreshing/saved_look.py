"""Reads back how a part of a saved sheet looks, as the edits that would make it look so again."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from lxml import etree

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.tools.refreshing.saved_charts import saved_charts
from datasmart_xl.workbook.edits import PRINT_AREA, ColorScale, Edit, Format, FreezeRows, SetPage
from datasmart_xl.workbook.package import is_true
from datasmart_xl.workbook.snapshot import Snapshot

_CELLS = re.compile(rb"<((?:[\w.-]+:)?sheetData)>.*</\1>", re.DOTALL)
_SIZED_ROW = re.compile(rb"""<(?:[\w.-]+:)?row\s[^>]*customHeight=["'](?:1|true)[^>]*>""")
_ATTRIBUTE = re.compile(rb"""(\w+)=["']([^"']*)""")
# A width in a file includes the cell's padding.
_PADDING = 0.71


def saved_look(book: Snapshot, area: Area) -> list[Edit]:
    """Whatever of its formats, colour scales and charts our edits can express."""
    part = book.sheet_parts[area.sheet]
    with book.package.reading():
        content = book.package.read(part)
        # The cells stay out of the tree, which for a large sheet would take gigabytes.
        root = etree.fromstring(_CELLS.sub(b"", content, 1), etree.XMLParser(resolve_entities=False))
        edits = [*_cell_formats(book, area), *_sizes(root, content, area), *_color_scales(root, area)]
        edits += [Format(each, merge=True) for each in book.sheet(area.sheet).merged if each.overlap(area)]
        return [*edits, *_page(book, root, area), *saved_charts(book, area)]


def rgb(element: etree._Element | None) -> str | None:
    """A colour that is given as such, and not by the workbook's theme."""
    return None if element is None else element.get("rgb", "")[-6:] or None


def _cell_formats(book: Snapshot, area: Area) -> Iterator[Edit]:
    """One edit for each rectangle of cells that share a format."""
    sheet, runs = book.sheet(area.sheet), dict[tuple[int, int, int], list[Area]]()
    for column in range(area.left, area.right + 1):
        top = area.top
        for style, rows in groupby(sheet.style(row, column) for row in range(area.top, area.bottom + 1)):
            height = sum(1 for _ in rows)
            same = runs.setdefault((style, top, height), [])
            if same and same[-1].right == column - 1:
                same[-1] = replace(same[-1], right=column)
            else:
                same.append(Area.at(area.sheet, top, column, height))
            top += height
    parts = book.package.related(book.workbook_part, "styles")
    styles = book.package.tree(parts[0]) if parts else None
    for (style, _, _), areas in runs.items():
        if styles is not None and 0 < style < len(book.styles):
            look = _look(styles, style)
            yield from (Format(each, book.styles[style].number_format, **look) for each in areas)


def _look(styles: etree._Element, index: int) -> dict[str, Any]:
    style = styles.findall("{*}cellXfs/{*}xf")[index]

    def inside(kind: str, path: str) -> etree._Element | None:
        return styles.find(f"{{*}}{kind}s/{{*}}{kind}[{int(style.get(kind + 'Id', 0)) + 1}]/{path}")

    def is_on(element: etree._Element | None) -> bool | None:
        return (element is not None and is_true(element.get("val", "1"))) or None

    size, found = inside("font", "{*}sz"), style.find("{*}alignment")
    placed = {} if found is None else found.attrib
    return {
        "bold": is_on(inside("font", "{*}b")),
        "italic": is_on(inside("font", "{*}i")),
        "font_size": None if size is None else float(size.get("val")),
        "color": rgb(inside("font", "{*}color")),
        "fill": rgb(inside("fill", "{*}patternFill[@patternType='solid']/{*}fgColor")),
        "rule": rgb(inside("border", "{*}bottom/{*}color")),
        "align": placed.get("horizontal")
        if placed.get("horizontal") in ("left", "center", "right")
        else None,
        "vertical": placed.get("vertical") if placed.get("vertical") in ("top", "center") else None,
        "indent": int(placed.get("indent", 0)) or None,
        "wrap": is_true(placed.get("wrapText")) or None,
    }


def _sizes(root: etree._Element, content: bytes, area: Area) -> Iterator[Edit]:
    for column in root.iterfind("{*}cols/{*}col"):
        span = Area(area.sheet, area.top, int(column.get("min")), area.top, int(column.get("max")))
        if own := span.overlap(area):
            width = max(round(float(column.get("width", 0)) - _PADDING, 1), 0) or None
            yield Format(own, width=width, hidden=is_true(column.get("hidden")))
    # Rows are sized for the page, which starts in the first column.
    for found in _SIZED_ROW.finditer(content) if area.left == 1 and b"customHeight" in content else ():
        row = dict(_ATTRIBUTE.findall(found[0]))
        if b"ht" in row and area.top <= int(row.get(b"r", 0)) <= area.bottom:
            yield Format(Area.at(area.sheet, int(row[b"r"]), 1), height=float(row[b"ht"]))


def _color_scales(root: etree._Element, area: Area) -> Iterator[Edit]:
    for formatting in root.iterfind("{*}conditionalFormatting"):
        colors = list(filter(None, map(rgb, formatting.iterfind("{*}cfRule/{*}colorScale/{*}color"))))
        for address in formatting.get("sqref", "").split() if colors else ():
            if own := Area.parse(address, area.sheet).overlap(area):
                yield ColorScale(own, colors[0], colors[-1])


def _page(book: Snapshot, root: etree._Element, area: Area) -> Iterator[Edit]:
    pane = root.find("{*}sheetViews/{*}sheetView/{*}pane[@state='frozen'][@ySplit]")
    if pane is not None and (rows := round(float(pane.get("ySplit")))):
        yield FreezeRows(area.part(height=rows))
    try:
        printed = book.resolve(PRINT_AREA, area.sheet)
    except InputError:
        return
    if printed.overlap(area) == printed:
        yield SetPage(printed)
